// What every engine must do. `openEngine()` gives a new engine on one shared, empty store.
import { expect, onTestFinished, test } from "vitest";
import { sleep } from "../../src/core/util/abort.ts";
import { newJob } from "../../src/dispatch/pick.ts";
import { reportOf } from "../../src/dispatch/report.ts";
import { retry } from "../../src/dispatch/retry.ts";
import { eventually } from "../support/processes.ts";

const board = { kind: "folder", path: "/board" };
const POLICY = { attempts: 3, retryDelayMs: 1, bigContext: false };

export const issue = (id, more) => ({ id, title: id, body: "", createdAt: "2026-01-01", blockedBy: [], ...more });
export const judged = (verdict) => ({
  end: "judged",
  commit: "c",
  verification: { verdict, tree: "t", changed_files: [], checks: [] },
});

/** Sets an engine to work with steps that play the given results, and records what they were asked. */
export function startWork(engine, attempt, { publish = () => ({}), ...more } = {}) {
  const drain = new AbortController();
  const stop = new AbortController();
  const calls = { attempts: [], published: [] };
  const steps = {
    attempt: async (job, signal) => calls.attempts.push(job) && attempt(job, signal),
    publish: async (job) => calls.published.push(job) && publish(job),
  };
  const ended = engine.work({ board, steps, concurrency: 2, drain: drain.signal, stop: stop.signal, ...more });
  onTestFinished(() => {
    stop.abort();
    return ended;
  });
  return { ...calls, drain, stop, ended };
}

export function engineContract(newStore) {
  const inTurn = (results) => (job) => results[job.attempts.length - 1];
  const claim = (engine, id, policy) => engine.enqueue(newJob(issue(id), board, new Map()), { ...POLICY, ...policy });
  const finished = (engine, id) => eventually(async () => (await engine.job(id))?.state === "done" && engine.job(id));

  async function play(results, policy, options) {
    const engine = await (await newStore())();
    const shift = startWork(engine, typeof results === "function" ? results : inTurn(results), options);
    await claim(engine, "a", policy);
    const job = await finished(engine, "a");
    return { ...shift, engine, job, report: reportOf(job) };
  }

  test("an issue can be claimed once, whichever engine asks", async () => {
    const openEngine = await newStore();
    const engines = [await openEngine(), await openEngine()];
    const won = await Promise.all(engines.map((engine) => claim(engine, "한글 $(x)")));
    expect(won.sort()).toEqual([false, true]);
    await eventually(async () => (await engines[0].jobs()).length === 1);
  });

  test("a failure gets a fresh attempt that can see the last, and the result is published once", async () => {
    const { report, attempts, published } = await play([
      { ...judged("failed"), evidence: "1 != 2" },
      judged("verified"),
    ]);
    expect(report).toMatchObject({ outcome: "verified", attempts: 2, commit: "c" });
    expect(attempts[1].attempts[0].result.evidence).toBe("1 != 2");
    expect(published).toHaveLength(1);
  });

  test("attempts are capped, and a step that throws is a failed attempt with its cause", async () => {
    const { report } = await play(() => Promise.reject(new Error("No such base")), { attempts: 2 });
    expect(report).toMatchObject({ outcome: "error", attempts: 2, reason: expect.stringContaining("No such base") });
  });

  const asking = (verdict) => ({ ...judged(verdict), commit: "first", wantsSecondTry: true });

  test.each([
    ["passed", judged("verified"), "verified", "c"],
    ["passed", { ...asking("passed"), commit: "c" }, "passed", "c"],
    ["passed", judged("failed"), "passed", "first"],
    ["passed", { end: "usage_limit", commit: "c" }, "passed", "first"],
    ["suspect", judged("blocked"), "suspect", "first"],
  ])(
    "%s work gets one second try, which stands only if it does no worse (%#)",
    async (first, second, outcome, commit) => {
      const { report, job } = await play([asking(first), second], { retryDelayMs: 600_000 });
      expect(report).toMatchObject({ outcome, commit, attempts: 2, verification: { verdict: outcome } });
      expect(job.attempts).toHaveLength(2);
    },
  );

  test("no second try is made without an attempt to spare, nor for a result that asks for none", async () => {
    expect((await play([asking("passed")], { attempts: 1 })).report).toMatchObject({ outcome: "passed", attempts: 1 });
    expect((await play([judged("passed")])).report).toMatchObject({ outcome: "passed", attempts: 1 });
  });

  test("blocked is not retried", async () => {
    expect((await play([judged("blocked")])).report).toMatchObject({ outcome: "blocked", attempts: 1 });
  });

  test("an overflow moves to the big model, and neither that nor an outage uses up an attempt", async () => {
    const { job, report } = await play([{ end: "overflow" }, { end: "outage" }, judged("verified")], {
      attempts: 1,
      bigContext: true,
    });
    expect(job.attempts.map((attempt) => attempt.bigContext)).toEqual([false, true, true]);
    expect(report).toMatchObject({ outcome: "verified", attempts: 1 });
  });

  test("an outage without end is bounded", async () => {
    const { job } = await play(() => ({ end: "outage", reason: "529" }), { attempts: 1 });
    expect([job.outcome, job.attempts.length]).toEqual(["error", 6]);
  });

  test("publishing is tried again without a new attempt", async () => {
    let tries = 0;
    const publish = () => (++tries < 3 ? Promise.reject(new Error("502")) : { pullUrl: "pull" });
    expect((await play([judged("verified")], {}, { publish })).report).toMatchObject({
      pull_request: "pull",
      attempts: 1,
    });
  });

  test("cancel stops the worker, and retry takes the issue afresh", async () => {
    const openEngine = await newStore();
    const engine = await openEngine();
    const other = await openEngine();
    const { attempts } = startWork(engine, (job, signal) =>
      job.earlier.length > 0 ? judged("verified") : sleep(60_000, signal),
    );
    await claim(engine, "a");
    await eventually(() => attempts.length > 0);
    await expect(retry(other, undefined, await other.job("a"), POLICY)).rejects.toThrow("still being worked on");
    expect(await other.cancel("a")).toBe(true);
    const cancelled = await finished(other, "a");
    expect(cancelled.outcome).toBe("cancelled");
    expect(await other.cancel("a")).toBe(false);
    await retry(other, undefined, cancelled, POLICY);
    expect(reportOf(await finished(other, "a"))).toMatchObject({ outcome: "verified", attempts: 2 });
  });

  test("a job in back-off holds no slot", async () => {
    const engine = await (await newStore())();
    startWork(engine, (job) => judged(job.issue.id === "a" ? "failed" : "verified"), { concurrency: 1 });
    await claim(engine, "a", { retryDelayMs: 600_000 });
    await claim(engine, "b");
    expect((await finished(engine, "b")).outcome).toBe("verified");
    await eventually(async () => (await engine.job("a")).state === "waiting");
  });

  test("a job that nobody works on can be cancelled, and one that does not exist cannot", async () => {
    const engine = await (await newStore())();
    await claim(engine, "a");
    expect([await engine.cancel("a"), await engine.cancel("b")]).toEqual([true, false]);
    expect(await engine.jobs()).toMatchObject([{ state: "done", outcome: "cancelled" }]);
    expect(await claim(engine, "a")).toBe(false);
  });

  test("a job that is done when it is claimed runs no step, and can be retried", async () => {
    const engine = await (await newStore())();
    const adopted = { ...newJob(issue("a"), board, new Map()), state: "done", outcome: "unchanged" };
    await engine.enqueue(adopted, POLICY);
    expect(await engine.job("a")).toEqual(adopted);
    await retry(engine, undefined, adopted, POLICY);
    const { published } = startWork(engine, () => judged("verified"));
    await finished(engine, "a");
    expect(published.map((job) => job.outcome)).toEqual(["verified"]);
  });

  test("a drain lets the attempt in progress publish, and leaves the other jobs", async () => {
    const engine = await (await newStore())();
    await claim(engine, "a");
    await claim(engine, "b");
    const attempt = async (_, signal) => {
      shift.drain.abort();
      await sleep(300, signal);
      return judged("verified");
    };
    const shift = startWork(engine, (job, signal) => sleep(0).then(() => attempt(job, signal)), { concurrency: 1 });
    await shift.ended;
    const jobs = [await engine.job("a"), await engine.job("b")];
    expect(jobs.map((job) => job.state).sort()).toEqual(["done", "queued"]);
  });

  test("a stopped shift leaves its job to the next, and uses up no attempt", async () => {
    const openEngine = await newStore();
    const first = await openEngine();
    const second = await openEngine();
    const { attempts, published, stop, ended } = startWork(first, (_, signal) => sleep(600_000, signal));
    await claim(first, "a", { attempts: 1 });
    await eventually(() => attempts.length > 0);
    stop.abort();
    await ended;
    startWork(second, () => judged("verified"));
    expect(reportOf(await finished(second, "a"))).toMatchObject({ outcome: "verified", attempts: 1 });
    expect(published).toEqual([]);
  });

  test("a usage limit holds back the other jobs until it lifts", async () => {
    const engine = await (await newStore())();
    await claim(engine, "a");
    await claim(engine, "b");
    let resetsAt = 0;
    const starts = [];
    const attempt = () => {
      if (resetsAt) return starts.push(Date.now()) && judged("verified");
      resetsAt = Date.now() + 1500;
      return { end: "usage_limit", resetsAt };
    };
    startWork(engine, attempt, { concurrency: 1 });
    await finished(engine, "a");
    await finished(engine, "b");
    expect(starts.map((time) => time >= resetsAt)).toEqual([true, true]);
  });
}
