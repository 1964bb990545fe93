import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tryLock } from "../../src/platform/files/lock.ts";
import { workspaceHome } from "../../src/platform/state/state.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call } from "../support/session.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { age, gc } from "./support.ts";

async function session(space, script, ...args) {
  const { env } = await mock(script);
  const flags = ["--output-format", "json", "--permission-mode", "bypassPermissions", "--sandbox", "off"];
  const run = await gaffer(space, ["-p", ...args, ...flags], { env });
  return { ...run, ...run.json() };
}

const shell = (command) => call("Bash", { command });
const stateOf = (space) => workspaceHome(space.env, space.cwd);

test.each([true, false])("old sessions still resume, undo and verify (in git: %s)", async (git) => {
  const space = workspace({ "answer.txt": "41\n", "kept/same.txt": "same\n" }, { git });
  space.write({ "answer.txt": "40\n" });
  const check = ["--check", "grep 42 answer.txt"];
  const settled = await session(space, [shell("echo 42 > answer.txt"), "Done."], "Mend it", ...check);
  expect(settled.verification.verdict).toBe("verified");
  space.write({ "draft.txt": "uncommitted\n" });
  const script = [shell("echo changed > draft.txt"), ...Array(6).fill("Done.")];
  const unproven = await session(space, script, "Change it", "--check", "test -e ../mended");
  expect(unproven.verification.verdict).toBe("failed");
  const answers = async () => [
    (await gaffer(space, ["verify", "--json"])).json(),
    (await gaffer(space, ["ledger", settled.session_id])).stdout,
  ];
  const before = await answers();
  expect(before[0]).toMatchObject({ status: "stale", changed_files: ["draft.txt"] });
  expect((await gc(space)).removed).toEqual([]);

  age(join(space.home, ".gaffer"), 31);
  expect((await gc(space)).gone("snapshots")).toEqual([join(stateOf(space), "trees-v1")]);
  expect(await answers()).toEqual(before);
  writeFiles(space.root, { mended: "" });
  const resumed = await session(
    space,
    [shell("touch more.txt"), "Done."],
    "Go on",
    "--resume",
    unproven.session_id,
    "--check",
    "test -e ../mended",
  );
  expect(resumed.verification, resumed.stderr).toMatchObject({
    verdict: "passed",
    changed_files: ["draft.txt", "more.txt"],
  });
  await session(space, [], "/undo", "--resume", settled.session_id);
  expect(space.read("answer.txt")).toBe("40\n");
});

test("a store stays whole while a session is open, or if a log is of a newer format", async () => {
  const space = workspace({ "answer.txt": "41\n" });
  space.write({ "answer.txt": "40\n" });
  const { session_id } = await session(space, [shell("echo 42 > answer.txt"), "Done."], "Mend it", "--check", "true");
  age(join(space.home, ".gaffer"), 31);
  const objects = () => readdirSync(join(stateOf(space), "trees-v1", "objects"), { recursive: true });
  const before = objects();
  const lock = tryLock(join(stateOf(space), "sessions", session_id, "log.jsonl.lock"));
  expect((await gc(space)).why("trees-v1")).toBe("a session is open there");
  lock.release();
  writeFiles(stateOf(space), { "sessions/new/log.jsonl": '{"type":"session","version":99,"uuid":"u"}\n' });
  expect(await gaffer(space, ["gc"])).toMatchObject({ code: 1, stderr: expect.stringContaining("newer Gaffer") });
  expect(objects()).toEqual(before);
});
