import { execFileSync } from "node:child_process";
import fc from "fast-check";
import Database from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { sleep } from "../../src/core/util/abort.ts";
import { localEngine } from "../../src/dispatch/engines/local/engine.ts";
import { newJob, safeName } from "../../src/dispatch/pick.ts";
import { poll } from "../../src/dispatch/poll.ts";
import { EditedIssueError } from "../../src/dispatch/tracker.ts";
import { eventually } from "../support/processes.ts";
import { workspace } from "../support/workspace.ts";
import { engineContract, issue, judged, startWork } from "./engine-contract.ts";

function newStore() {
  const path = workspace({}, { git: false }).path("queue.db");
  return () => {
    const engine = localEngine(path);
    onTestFinished(() => engine.close());
    return engine;
  };
}

engineContract(newStore);

function dispatch(issues, attempt, more = {}) {
  const engine = newStore()();
  const shift = startWork(engine, attempt, { concurrency: 1, ...more });
  const tracker = { ready: async () => issues, get: async (id) => issues.find((one) => one.id === id) };
  const warnings = [];
  const policy = { attempts: 2, retryDelayMs: 1, bigContext: false };
  const board = { kind: "folder", path: "/board" };
  const options = { engine, tracker, board, policy, intervalMs: 20, once: true, signal: shift.drain.signal, ...more };
  const polled = poll({ ...options, warn: (text) => warnings.push(text) });
  return { ...shift, engine, warnings, polled, order: () => shift.attempts.map((job) => job.issue.id) };
}

test("issues go by priority, then age, and a dependent starts from its blocker's verified work", async () => {
  const issues = [
    issue("new", { createdAt: "2026-03-01" }),
    issue("old"),
    issue("dependent", { priority: 0, blockedBy: ["new"] }),
    issue("urgent", { priority: 1, createdAt: "2026-04-01" }),
  ];
  const { polled, order, attempts } = dispatch(issues, () => judged("verified"));
  await polled;
  expect(order()).toEqual(["urgent", "old", "new", "dependent"]);
  expect(attempts[3].after).toEqual([{ id: "new", branch: "gaffer/new", commit: "c" }]);
});

test("a dispatcher neither cancels, takes over nor waits for what gaffer run began on its repository", async () => {
  const board = { kind: "gitea", url: "https://forge.test/a/b", label: "gaffer" };
  const engine = newStore()();
  const policy = { attempts: 1, retryDelayMs: 1, bigContext: false };
  await engine.enqueue(newJob(issue("7"), { ...board, label: "" }, new Map()), policy);
  const { drain, attempts } = startWork(engine, () => judged("verified"), { board });
  const tracker = { ready: async () => [], get: async () => undefined };
  await poll({ engine, tracker, board, policy, intervalMs: 20, once: true, signal: drain.signal, warn() {} });
  expect([(await engine.job("7")).state, attempts]).toEqual(["queued", []]);
});

test("a cycle is reported, and an issue whose blocker failed does not start", async () => {
  const issues = [
    issue("a", { blockedBy: ["b"] }),
    issue("b", { blockedBy: ["a"] }),
    issue("c"),
    issue("d", { blockedBy: ["c"] }),
  ];
  const { polled, order, warnings } = dispatch(issues, () => judged("failed"));
  await polled;
  expect(order()).toEqual(["c", "c"]);
  expect(warnings).toEqual([expect.stringContaining("a → b")]);
});

test("an issue that leaves the board stops its worker", async () => {
  const issues = [issue("a")];
  const { polled, engine } = dispatch(issues, (_, signal) => issues.pop() && sleep(60_000, signal));
  await polled;
  expect((await engine.job("a")).outcome).toBe("cancelled");
});

test("an issue that is edited during its work is finished with the text that was claimed", async () => {
  const issues = [issue("a")];
  let refusals = 0;
  const get = async () => {
    if (issues[0]) return issues[0];
    refusals++;
    throw new EditedIssueError("It was edited.", 0);
  };
  const attempt = async () => {
    issues.pop();
    await eventually(() => refusals > 1);
    return judged("verified");
  };
  const { polled, engine, warnings } = dispatch(issues, attempt, { tracker: { ready: async () => issues, get } });
  await polled;
  expect([(await engine.job("a")).outcome, warnings]).toEqual(["verified", []]);
});

test("the daily budget stops new work", async () => {
  const costly = () => ({ ...judged("verified"), costUsd: 3 });
  const { polled, order, warnings } = dispatch(
    ["a", "b", "c"].map((id) => issue(id)),
    costly,
    { dailyBudgetUsd: 5 },
  );
  await polled;
  expect(order()).toEqual(["a", "b"]);
  expect(warnings).toEqual([expect.stringContaining("$6.00 of the daily $5")]);
});

test("a usage limit pauses the whole board", async () => {
  const limited = () => ({ end: "usage_limit", resetsAt: Date.now() + 600_000 });
  const { polled, order, warnings, drain } = dispatch([issue("a"), issue("b")], limited);
  await eventually(() => warnings.length > 0);
  drain.abort();
  await polled;
  expect(order()).toEqual(["a"]);
});

test("draining lets the attempt in progress finish and publish, and starts no other", async () => {
  const { ended, engine, drain } = dispatch([issue("a"), issue("b")], async () => {
    drain.abort();
    await sleep(50);
    return judged("verified");
  });
  await ended;
  expect((await engine.jobs()).map((job) => [job.issue.id, job.outcome])).toEqual([["a", "verified"]]);
});

test("any id gives a name that git takes, and that stays one part of a path", () => {
  const pieces = fc.constantFrom("..", ".", "/", "-", ".lock", "@{", "한글", " ", "$(x)", "a", "\n");
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 5 }), (parts) => {
      const name = safeName(parts.join(""));
      expect(name).toMatch(/^[^/.-][^/]*$/);
      execFileSync("git", ["check-ref-format", `refs/heads/gaffer/${name}`]);
    }),
  );
});

test("a write that SQLite gives up by itself, as on a full disk, is reported with its own cause", async () => {
  const path = workspace({}, { git: false }).path("queue.db");
  const engine = localEngine(path);
  onTestFinished(() => engine.close());
  const other = new Database(path);
  other.exec("create trigger no_room before insert on jobs begin select raise(rollback, 'the disk is full'); end");
  other.close();
  const claimed = async () => engine.enqueue(newJob(issue("a"), { kind: "task" }, new Map()), { attempts: 1 });
  await expect(claimed()).rejects.toThrow(`Cannot write the queue ${path}: the disk is full.`);
});
