import fc from "fast-check";
import { expect, test } from "vitest";
import { attemptCount, costOf, DAY_MS, spentToday } from "../../src/dispatch/accounts.ts";
import { forgeRefusalIn } from "../../src/dispatch/forge-refusal.ts";
import { attemptsUsed, reviewAfter } from "../../src/dispatch/job.ts";
import { lifecycle } from "../../src/dispatch/lifecycle.ts";
import { newJob } from "../../src/dispatch/pick.ts";
import { issue, judged } from "./engine-contract.ts";

const POLICY = { attempts: 2, retryDelayMs: 1, bigContext: false };
const queued = (more) => ({ ...newJob(issue("a"), { kind: "task" }, new Map()), ...more });

/** Each attempt meets `faults` faults before its result, and so does the publishing. */
function play(results, faults) {
  const met = new Map();
  const isFaulty = (step) => met.set(step, (met.get(step) ?? 0) + 1).get(step) <= faults;
  return lifecycle(queued(), POLICY, {
    attempt: async ({ attempts }) => (isFaulty(attempts.length) ? { end: "fault" } : results[attempts.length - 1]),
    publish: async () => (isFaulty("publish") ? { fault: { why: "401", since: 1 } } : { pullUrl: "u" }),
    save: async () => {},
    waitForSlot: async () => {},
    sleep: async () => {},
    now: () => 1,
    interruption: () => undefined,
  });
}

test("however many faults a job meets, also in a second try, it ends as it would have without them", async () => {
  const asksAgain = { ...judged("passed"), wantsSecondTry: true };
  const result = fc.constantFrom(judged("failed"), judged("verified"), asksAgain, { end: "error" });
  const essence = (job) => [job.outcome, job.pullUrl, job.fault, attemptsUsed(job), job.attempts.map((a) => a.result)];
  const holds = async (results, faults) =>
    void expect(essence(await play(results, faults))).toEqual(essence(await play(results, 0)));
  await fc.assert(fc.asyncProperty(fc.tuple(result, result), fc.integer({ min: 1, max: 12 }), holds), { seed: 1 });
});

test("attempts without a result count towards the issue's cost, the round's budget and the day that they spent in", () => {
  const now = 10 * DAY_MS + 5000;
  const overnight = { key: "1", endedAt: now, progress: { at: now, costUsd: 4, earlierDaysUsd: 3 } };
  const yesterday = { key: "2", endedAt: now - DAY_MS, result: { end: "error", costUsd: 8 } };
  const running = { key: "3", progress: { at: now, costUsd: 2 } };
  const job = queued({
    state: "working",
    earlier: [yesterday, overnight],
    attempts: [running],
    followUp: { budgetUsd: 50 },
  });
  expect([costOf(job), attemptCount(job), spentToday([job], now), reviewAfter(job).spentUsd]).toEqual([14, 3, 3, 2]);
});

test.each([
  [true, "git push failed in /a: fatal: Authentication failed for 'https://example.com/a.git/'"],
  [true, "git push failed in /a: fatal: unable to access 'https://a/': The requested URL returned error: 403"],
  [false, "git push failed in /a: ! [rejected] gaffer/a (non-fast-forward)"],
  [false, "The set-up failed: Authentication failed"],
])("it is %s that this is a refused token: %s", async (isRefusal, message) => {
  expect((await forgeRefusalIn(new Error(message))) !== undefined).toBe(isRefusal);
});
