// How often the files are scanned between the model's last word and the end of its run, while a person waits.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test, vi } from "vitest";
import { notesOf } from "../../src/core/log/topic.ts";
import { topics } from "../../src/sdk/index.ts";
import { CHECK, heldProject, MENDED, write } from "../support/held-check.ts";
import { open } from "../support/session.ts";

const OPTIONS = { backgroundChecks: true, permissionMode: "bypassPermissions", approver: () => ({ allow: false }) };
const ONCE = { snapshots: 1, undoScans: 1 };

/** A session whose git logs its arguments. `counts` has the scans that followed each run's last word. */
async function counted(replies, options) {
  const space = heldProject();
  const log = join(space.home, "git-calls");
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  writeFileSync(join(space.home, "git"), `#!/bin/sh\necho "$*" >> '${log}'\nexec '${git}' "$@"\n`, { mode: 0o755 });
  const script = (_, index) => {
    writeFileSync(log, "");
    return replies[index];
  };
  const count = (words) => readFileSync(log, "utf8").split(words).length - 1;
  const counts: object[] = [];
  function onEvent({ type }) {
    if (type === "terminal") counts.push({ snapshots: count("ls-files -z -v -s"), undoScans: count("ls-files -z -t") });
  }
  const env = { ...space.env, PATH: `${space.home}${delimiter}${space.env.PATH}` };
  const { session, run } = await open(space, script, { ...OPTIONS, env, onEvent, ...options });
  const verdicts = () => notesOf(topics.verdict, session.entries).map(({ verification }) => verification);
  return { space, run, counts, verdict: () => vi.waitUntil(() => verdicts()[0], { timeout: 50_000 }) };
}

test.each([
  ["a named check", { checks: [CHECK] }, "verified"],
  ["no check", {}, "unchecked"],
])("with %s, an edit is followed by one scan for the gate and one for /undo", async (_, options, expected) => {
  const { space, run, counts, verdict } = await counted([write(MENDED), "Fixed."], options);
  space.release();
  await run();
  expect(counts).toEqual([ONCE]);
  expect(await verdict()).toMatchObject({ verdict: expected, changed_files: ["sum.sh"] });
});

test("a question while the checks run is followed by no scan", async () => {
  const { space, run, counts } = await counted([write(MENDED), "Fixed.", "It adds."], { checks: [CHECK] });
  await run();
  await space.started(1);
  await run();
  expect(counts).toEqual([ONCE, { snapshots: 0, undoScans: 0 }]);
});

test("a test that the user saves once the prompt is free is no part of the work, and /undo leaves it", async () => {
  const { space, run, verdict } = await counted([write(MENDED), "Fixed."], { checks: [CHECK] });
  await run();
  space.write({ "test/other.test.sh": "true\n" });
  space.release();
  expect(await verdict()).toMatchObject({ verdict: "verified", changed_files: ["sum.sh"] });
  await run("/undo");
  expect(space.git("status", "--porcelain")).toBe("?? test/other.test.sh");
});
