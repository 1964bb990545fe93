import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CLI, gaffer } from "../support/cli.ts";
import { writeFiles } from "../support/workspace.ts";
import { CHECK, change, FIX, PLAIN, play, project } from "./support.ts";

const NOTES = "refs/notes/gaffer";
const SETTINGS = { ".gaffer/settings.json": { verify: { checks: [CHECK], ignore: ["*.seen"] } } };

async function verify(space, ...args) {
  const { code, json } = await gaffer(space, ["verify", "--json", ...args]);
  return { code, ...json() };
}

test("a session's work is in its ledger, is fresh committed or not, and goes stale when the content changes", async () => {
  const space = project(PLAIN);
  expect(await verify(space)).toMatchObject({ code: 3, status: "missing" });
  await play(space, ["All \x1b[2Jpass.", change(FIX), "Fixed."], { checks: [CHECK] });
  expect((await gaffer(space, ["ledger"])).stdout).toMatch(
    /1 +All pass\. +failed .*exit code 1.*\n2 +Fixed\. +verified +\w{10} +answer\.txt +sh check\.sh \(passed/,
  );
  expect((await gaffer(space, ["ledger", "--json"])).json().claims).toHaveLength(2);
  expect((await gaffer(space, ["verify"])).stdout).toMatch(/^fresh: .*\n +check: +sh check\.sh \(passed/);
  // A run that has no starting point only passes, and takes nothing away.
  await verify(space, "--rerun", "--check", CHECK);
  expect((await gaffer(space, ["verify"])).stdout).toMatch(
    /verdict: verified.*Fails without the change: sh check\.sh/s,
  );

  space.commit();
  space.write({ "새 파일.js": "" });
  expect(await verify(space)).toMatchObject({ code: 3, status: "stale", changed_files: ["새 파일.js"] });
  expect(await verify(space, "HEAD")).toMatchObject({ code: 0, tree: space.git("rev-parse", "HEAD^{tree}") });
  expect(space.git("notes", "--ref", NOTES, "show")).toContain("payloadType");
  expect(await verify(space, "HEAD", "--check", "npm test")).toMatchObject({ code: 3, status: "missing" });
});

test("one changed byte makes an attestation invalid, in a file or in a note, and --rerun mends it", async () => {
  const space = project({ ...PLAIN, ...FIX });
  const path = (await play(space, ["Done."], { checks: [CHECK] })).verification.attestation;
  const good = readFileSync(path, "utf8");
  const bad = good.replace('"payload":"e', '"payload":"f');
  writeFileSync(path, bad);
  expect(await verify(space)).toMatchObject({ code: 3, status: "invalid" });
  writeFileSync(path, good);
  space.git("notes", "--ref", NOTES, "add", "-m", bad);
  expect(await verify(space, "HEAD")).toMatchObject({ code: 3, status: "invalid" });
  expect(await verify(space, "--rerun", "--check", CHECK)).toMatchObject({ code: 0, status: "fresh" });
});

test("a note travels to a colleague, who must name the key, and who goes by the signed globs", async () => {
  const space = project({ ...PLAIN, ...FIX, ...SETTINGS, "a.seen": "1" });
  const refused = await gaffer(space, ["verify", "--rerun"]);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("gaffer trust")]);
  expect(await verify(space, "--rerun", "--trust")).toMatchObject({ code: 0, status: "fresh" });

  const colleague = project({}, { git: false });
  colleague.git("clone", "-q", space.cwd, ".");
  colleague.git("fetch", "-q", "origin", `${NOTES}:${NOTES}`);
  const pem = readFileSync(join(space.home, ".gaffer/keys/attestation.pub"), "utf8");
  writeFiles(colleague.home, { "key.pub": `\uFEFF${pem.replaceAll("\n", "\r\n")}` });
  const key = ["--key", join(colleague.home, "key.pub")];
  colleague.write({ "a.seen": "2" });
  expect(await verify(colleague)).toMatchObject({ status: "invalid", reason: expect.stringContaining("--key") });
  expect(await verify(colleague, ...key)).toMatchObject({ code: 0, status: "fresh" });

  colleague.write({ ".gaffer/settings.json": { verify: { ignore: ["*"] } }, "answer.txt": "0" });
  colleague.commit();
  const changed_files = [".gaffer/settings.json", "answer.txt"];
  expect(await verify(colleague, "HEAD", ...key)).toMatchObject({ status: "stale", changed_files });
});

test("--rerun works outside git, and a failure now outweighs an earlier pass", async () => {
  const space = project({ "a.txt": "" }, { git: false, home: { up: "" } });
  const args = ["--rerun", "--check", "mv ~/up ~/down"];
  expect(await verify(space, ...args)).toMatchObject({ code: 0, status: "fresh" });
  expect(await verify(space, ...args)).toMatchObject({
    code: 3,
    status: "missing",
    verification: { verdict: "failed" },
  });
});

test.each([
  [["verify", "nowhere"], "There is no commit nowhere"],
  [["verify", "HEAD", "--rerun", "--check", "true"], "differs from HEAD in new.txt"],
  [["verify", "--key", "new.txt"], "Cannot read a key from new.txt"],
])("gaffer %j is bad usage", async (args, message) => {
  const space = project();
  space.write({ "new.txt": "" });
  expect(await gaffer(space, args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test("the pre-push hook in the docs refuses a commit until it is attested", async () => {
  const docs = readFileSync(new URL("../../docs/attestations.md", import.meta.url), "utf8");
  const space = project({ ...PLAIN, ...FIX });
  writeFiles(space.root, { "bin/gaffer": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n` });
  space.write({ ".git/hooks/pre-push": /```sh\n(#!.*?)```/s.exec(docs)[1] });
  space.env.PATH = `${join(space.root, "bin")}:${space.env.PATH}`;
  space.git("init", "-q", "--bare", "../remote");
  expect(() => space.git("push", "../remote", "main")).toThrow("failed to push");
  await play(space, ["Done."], { checks: [CHECK] });
  space.git("push", "../remote", "main");
  space.git("push", "../remote", NOTES);
  expect(space.git("-C", "../remote", "notes", "--ref", NOTES, "show", "main")).toContain("payloadType");
});

describe("as a Stop hook of Claude Code", () => {
  function stop(space, tool, more, args = ["--check", CHECK]) {
    const content = [{ type: "tool_use", id: "1", name: tool, input: {} }];
    const reply = { type: "assistant", timestamp: "2021-01-01T00:00:00.000Z", message: { content } };
    writeFiles(space.home, { "transcript.jsonl": `${JSON.stringify(reply)}\n` });
    const event = { session_id: "s", cwd: space.cwd, transcript_path: join(space.home, "transcript.jsonl"), ...more };
    return gaffer(space, ["verify", "--hook", ...args], { input: JSON.stringify(event), cwd: space.home });
  }
  const again = { stop_hook_active: true };

  test("it lets a reader go, sends a failure back, and attests the fix", async () => {
    const space = project(PLAIN);
    expect(await stop(space, "Read")).toMatchObject({ code: 0, stdout: "", stderr: "" });
    expect(await stop(space, "Edit")).toMatchObject({ code: 2, stderr: expect.stringContaining("FAIL: expected 42") });
    space.write(FIX);
    expect((await stop(space, "Edit", again)).json().systemMessage).toMatch(/^verified/);
    expect(await verify(space)).toMatchObject({ status: "fresh" });
  });

  test("it speaks once of a changed test, though that is committed and attested, and then tells the user", async () => {
    const space = project(PLAIN, { git: false });
    space.git("init", "-q");
    space.env.GIT_COMMITTER_DATE = "2020-01-01T00:00:00Z";
    space.commit("Before the session");
    space.env.GIT_COMMITTER_DATE = "2022-01-01T00:00:00Z";
    space.write({ "check.sh": "true" });
    space.commit("By the agent");
    await verify(space, "--rerun", "--check", CHECK);
    expect(await stop(space, "Edit")).toMatchObject({ code: 2, stderr: expect.stringContaining("Undo") });
    const last = await stop(space, "Edit", again);
    expect([last.code, last.json().systemMessage]).toEqual([0, expect.stringMatching(/^tests_changed/)]);
  });

  test("it detects the check on the files that the session started with", async () => {
    // These tests have no make on their PATH, and a check that cannot be found sends no one back.
    const home = { "bin/make": `#!/bin/sh\n${CHECK}\n` };
    const space = project({ ...PLAIN, Makefile: `test:\n\t${CHECK}\n` }, { home });
    space.env.PATH = `${space.home}/bin:${space.env.PATH}`;
    space.write({ "package.json": { scripts: { test: "true" } } });
    expect(await stop(space, "Edit", {}, [])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("`make test`"),
    });
  });

  test("an attestation that the model got for itself does not spare its change the comparison", async () => {
    const space = project(PLAIN);
    space.write(FIX);
    await verify(space, "--rerun", "--check", CHECK);
    expect((await stop(space, "Edit")).json().systemMessage).toMatch(/^verified/);
  });

  test("a fault in its own set-up goes to the user, and does not send the model back", async () => {
    expect(await stop(project(), "Edit", {}, [])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("No check"),
    });
  });
});
