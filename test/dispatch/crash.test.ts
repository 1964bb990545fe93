import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { eventually, isRunning } from "../support/processes.ts";
import { writeFiles } from "../support/workspace.ts";
import { boardOf, withIssues } from "./board.ts";

/** Each names a moment around a git command, or in another step. What gets there first hangs until the kill. */
const POINTS = [
  "after worktree add",
  "after reset",
  "after update-ref",
  "the set-up",
  "the worker",
  "the check",
  "after commit-tree",
  "after update-ref",
  "after read-tree --reset",
  "before worktree remove",
  "after worktree remove",
  "after notes --ref refs/notes/gaffer add",
];
const trap = (text) => `case "${text}" in *"$POINT"*) echo $$ > "$OUT/$ROUND"; exec sleep 600;; esac`;

test("a dispatcher that is killed at every step in turn gives one result, and loses no work", async () => {
  const board = boardOf({ a: `echo line >> app.txt; ${trap("the worker")}` });
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  writeFiles(board.root, { "bin/git": `#!/bin/sh\n${trap("before $*")}\n${git} "$@" || exit\n${trap("after $*")}\n` });
  const flags = ["--once", "--setup", trap("the set-up"), "--check", trap("the check")];
  for (const [round, POINT] of POINTS.entries()) {
    const env = { POINT, ROUND: `round-${round}`, PATH: `${join(board.root, "bin")}:${board.env.PATH}` };
    const { child, done } = board.start(flags, { env });
    await eventually(() => board.told(env.ROUND) || child.exitCode !== null);
    child.kill("SIGKILL");
    expect([POINT, (await done).signal]).toEqual([POINT, "SIGKILL"]);
  }
  const { a } = withIssues(await board.start(flags, { env: { POINT: "none" } }).done);
  expect(a).toMatchObject({ outcome: "passed", attempts: 1 });
  // Only the worker that was killed is replaced, and its line is kept.
  expect([board.runs(), board.git("show", "gaffer/a:app.txt")]).toEqual([["a", "a"], "one\nline\nline"]);
  expect([board.git("log", "--format=%H", "main..gaffer/a"), board.worktrees()]).toEqual([a.commit, 0]);
  expect((await gaffer(board, ["verify", "gaffer/a", "--json"])).json().status).toBe("fresh");
  await eventually(() => POINTS.every((_, round) => !isRunning(Number(board.told(`round-${round}`)))));
}, 240_000);

test("two dispatchers share a board, and each issue is worked on once", async () => {
  // No worker ends before two have begun, and each dispatcher has one slot.
  const script = 'touch "$GAFFER_ISSUE_ID"; until [ "$(wc -l < "$OUT/runs")" -ge 2 ]; do sleep 0.05; done';
  const ids = ["a", "b", "c", "d"];
  const board = boardOf(Object.fromEntries(ids.map((id) => [id, script])));
  const both = await Promise.all([1, 2].map(() => board.dispatch("--concurrency", "1")));
  expect([both.map(({ code }) => code), board.runs().sort()]).toEqual([[0, 0], ids]);
  expect(ids.map((id) => board.changedOn(`gaffer/${id}`))).toEqual(ids.map((id) => [id]));
  expect(board.git("notes", "--ref", "gaffer", "list").split("\n")).toHaveLength(4);
});

test("the work of an issue that was cancelled while no dispatcher ran is saved, and the next leaves it be", async () => {
  const board = boardOf({ a: 'echo half > half; echo > "$OUT/reached"; sleep 600' });
  const { child, done } = board.start();
  await eventually(() => board.told("reached"));
  child.kill("SIGKILL");
  await done;
  expect((await gaffer(board, ["cancel", "a"])).code).toBe(0);
  expect((await board.dispatch()).a.outcome).toBe("cancelled");
  expect([board.git("show", "gaffer/a:half"), board.worktrees(), board.runs()]).toEqual(["half", 0, ["a"]]);
});
