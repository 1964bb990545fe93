// The one writer of users' files, in a process of its own that a full disk or a kill can strike.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test, vi } from "vitest";
import { replaceFile } from "../../src/platform/files/replace-file.ts";
import { workspace } from "../support/workspace.ts";

/** Not UTF-8, and full of what a shell would act on. */
const NAME = '-it\'s $(a) "b"\n\xe9\x81';
const pathIn = (space, name) => Buffer.concat([Buffer.from(`${space.cwd}/`), Buffer.from(name, "latin1")]);
const contentsOf = (space) =>
  Object.fromEntries(
    fs.readdirSync(space.cwd, "latin1").map((name) => [name, fs.readFileSync(pathIn(space, name), "utf8")]),
  );

/** Undoes a change to a hard-linked file. Files are limited to 8 blocks, which stands in for a full disk. */
function undoInProcess(oldText, newLength, prelude = "") {
  const space = workspace({ twin: oldText }, { git: false });
  fs.linkSync(space.path("twin"), pathIn(space, NAME));
  const contents = `
    import { nameFromBytes } from "../files/file-names.ts";
    import { statAt } from "./file-state.ts";
    import { writeVersions } from "./write.ts";
    const path = nameFromBytes(Buffer.from("${pathIn(space, NAME).toString("hex")}", "hex"));
    const current = statAt(path);
    writeVersions([{ path, current, version: current }], async () => Buffer.alloc(${newLength}, "n"))
      .then((failures) => console.log(...failures.values()));`;
  const outfile = join(space.root, "undo.cjs");
  const stdin = { contents, resolveDir: join(import.meta.dirname, "../../src/platform/checkpoints") };
  buildSync({ stdin, outfile, bundle: true, platform: "node", banner: { js: prelude }, logLevel: "error" });
  const args = ["-c", 'ulimit -f 8; exec "$@"', "sh", process.execPath, outfile];
  return { space, ...spawnSync("/bin/sh", args, { env: space.env, encoding: "utf8" }) };
}

test.each([
  ["the backup", "o".repeat(20_000), 10],
  ["the file", "old text", 20_000],
])("a disk that fills up during %s leaves the folder as it was", (_, oldText, newLength) => {
  const { space, stdout } = undoInProcess(oldText, newLength);
  expect(stdout).toContain("EFBIG");
  expect(contentsOf(space)).toEqual({ twin: oldText, [NAME]: oldText });
});

test("after a kill in the middle of an undo, the file is put back", async () => {
  const kill = `let count = 0;
    require("fs").ftruncateSync = () => ++count === 2 && process.kill(process.pid, "SIGKILL");`;
  const { space, signal } = undoInProcess("old text", 3, kill);
  expect(signal).toBe("SIGKILL");
  await vi.waitFor(() => expect(contentsOf(space)).toEqual({ twin: "old text", [NAME]: "old text" }), 30_000);
});

test("a file keeps its inode and mode, a new one gets the umask, and a link is not followed", () => {
  const large = "0123456789".repeat(300_000);
  const space = workspace({ f: "old text", large, plain: "" }, { git: false });
  const modeOf = (name) => fs.lstatSync(space.path(name)).mode;
  fs.chmodSync(space.path("f"), 0o4750);
  const { ino, mode } = fs.statSync(space.path("f"));
  replaceFile(space.path("f"), { source: space.path("large") });
  expect(space.read("f") === large).toBe(true);
  expect(fs.statSync(space.path("f"))).toMatchObject({ ino, mode });
  replaceFile(space.path("f"), Buffer.from("new"), 0o600);
  expect([space.read("f"), modeOf("f")]).toEqual(["new", 0o100600]);

  fs.symlinkSync("f", space.path("link"));
  for (const name of ["deep/er/new", "link"]) {
    replaceFile(space.path(name), Buffer.from("made"));
    expect([space.read(name), modeOf(name), space.read("f")]).toEqual(["made", modeOf("plain"), "new"]);
  }
  expect(fs.readdirSync(space.cwd)).toEqual(["deep", "f", "large", "link", "plain"]);
});
