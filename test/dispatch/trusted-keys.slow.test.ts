// Whose attestations count, and that the key from a variable stays in Gaffer's own process.
import { generateKeyPairSync } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { workspace } from "../support/workspace.ts";
import { boardOf } from "./board.ts";

const LIST = ".gaffer/trusted-keys";

function newKey() {
  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  const pem = privateKey.export({ type: "pkcs8", format: "pem" });
  const publicPem = publicKey.export({ type: "spki", format: "pem" });
  return { pem, secret: pem.split("\n")[1], publicPem, line: publicPem.split("\n")[1] };
}

test("only a remote's branch can list a key: not the commit, the working tree, a local branch or a tag", async () => {
  const { pem, line, publicPem } = newKey();
  const space = workspace({ "app.txt": "one\n" });
  const status = async (...args) => (await gaffer(space, ["verify", "--json", ...args])).json().status;
  space.git("update-ref", "refs/remotes/origin/main", "HEAD");
  space.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main");
  space.write({ [LIST]: `${line}\n` });
  space.commit();
  const work = space.git("rev-parse", "HEAD");
  for (const name of ["origin/main", "origin/HEAD", "refs/remotes/origin/other"]) space.git("tag", name);
  await gaffer(space, ["verify", "--rerun", "--check", "true"], { env: { GAFFER_SIGNING_KEY: pem } });
  expect([await status(), await status(work), await status(work, "--keys-from", "origin/main")]).toEqual(
    Array(3).fill("invalid"),
  );
  for (const branch of ["HEAD", "main", "origin/other", "../heads/main"])
    expect(await gaffer(space, ["verify", work, "--keys-from", branch])).toMatchObject({ code: 2 });
  expect(await status(work, "--key", line)).toBe("fresh");

  const listOnBase = (text) => {
    space.write({ [LIST]: text });
    space.commit();
    space.git("update-ref", "refs/remotes/origin/main", "HEAD");
    return gaffer(space, ["verify", work]);
  };
  for (const text of [`\ufeff${line} 빌드 machine\r\n# Our keys\r\n`, `${newKey().line}\n\n${publicPem}`])
    expect(await listOnBase(text)).toMatchObject({ code: 0, stderr: "" });
  expect(await listOnBase(`typo\n${line}`)).toMatchObject({ code: 0, stderr: expect.stringContaining("Line 1 of") });
  expect(await listOnBase(`# ${line}\n`)).toMatchObject({ code: 3 });
});

test("the variable's key can be written in several ways, and a bad one is refused without being shown", async () => {
  const { pem, secret, line, publicPem } = newKey();
  const space = workspace();
  const withKey = (GAFFER_SIGNING_KEY, ...args) => gaffer(space, args, { env: { GAFFER_SIGNING_KEY } });
  for (const form of [pem, secret, pem.replaceAll("\n", "\\n"), pem.replaceAll("\n", "\r\n")])
    expect((await withKey(form, "verify", "--print-key")).stdout).toBe(`${line}\n`);
  const own = await withKey("", "verify", "--print-key");
  expect(space.read("../home/.gaffer/keys/attestation.pub").split("\n")[1]).toBe(own.stdout.trim());
  for (const bad of [secret.slice(0, -1), publicPem]) {
    const { code, stderr } = await withKey(bad, "run", "A task", "--worker", "true");
    expect([code, stderr.includes("GAFFER_SIGNING_KEY must"), /MC4C|MCow/.test(stderr)]).toEqual([2, true, false]);
  }
});

test("no worker, set-up, check or git filter gets the variable's key, even if allowed, and no file holds it", async () => {
  const { pem, secret, line } = newKey();
  const spy = (name) => `env > "$OUT/${name}.env"`;
  const board = boardOf({ a: `${spy("worker")}; touch new` }, { ".gitattributes": "new filter=spy\n" });
  board.git("config", "filter.spy.clean", `${spy("filter")}; cat`);
  board.env.GAFFER_SIGNING_KEY = pem;
  const settings = JSON.stringify({ dispatch: { workerEnv: ["GAFFER_SIGNING_KEY"] } });
  const run = await board.dispatch("--check", spy("check"), "--setup", spy("setup"), "--settings", settings);
  expect(run.a.outcome).toBe("passed");
  board.write({ "app.txt": "two\n" });
  const verified = await gaffer(board, ["verify", "--base", "HEAD", "--check", spy("verify")]);
  expect(verified.code).toBe(0);
  // A check that has found the key in some other way.
  board.write({ "../key": pem });
  const found = await gaffer(board, ["verify", "--rerun", "--check", "cat ../key; false"]);
  expect(found.stdout).toContain("[redacted:GAFFER_SIGNING_KEY]");

  for (const name of ["worker", "filter", "check", "setup", "verify"])
    expect(board.told(`${name}.env`)).toMatch(/PATH=/);
  const files = [board.out, board.home, board.cwd]
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .flatMap((entry) => (entry.isFile() ? [join(entry.parentPath, entry.name)] : []));
  expect(files.filter((file) => readFileSync(file, "latin1").includes(secret))).toEqual([]);
  expect(run.stdout + run.stderr + found.stdout + found.stderr).not.toContain(secret);
  const elsewhere = { env: { GAFFER_SIGNING_KEY: "", GAFFER_HOME: join(board.root, "other") } };
  expect(await gaffer(board, ["verify", "gaffer/a", "--key", line], elsewhere)).toMatchObject({ code: 0 });
});

test.each([
  ["add to the list", { [LIST]: "# Our keys\n" }, "failed"],
  ["start a list", {}, "passed"],
])("a worker cannot %s, even with no sandbox", async (_, files, outcome) => {
  const board = boardOf({ a: `touch new; mkdir -p .gaffer; echo ${newKey().line} >> ${LIST}` }, files);
  const { a } = await board.dispatch("--attempts", "1");
  expect(a.outcome).toBe(outcome);
  if (outcome === "failed") expect(a.reason).toContain(LIST);
  else expect(board.changedOn("gaffer/a")).toEqual(["new"]);
});
