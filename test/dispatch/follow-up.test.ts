import fc from "fast-check";
import { expect, test } from "vitest";
import { usefulPartOf } from "../../src/dispatch/follow-up/ci-log.ts";
import { decide } from "../../src/dispatch/follow-up/decide.ts";
import { requestIn } from "../../src/dispatch/follow-up/remarks.ts";
import { commitStatusOf } from "../../src/dispatch/follow-up/status.ts";
import { lifecycle } from "../../src/dispatch/lifecycle.ts";
import { newJob } from "../../src/dispatch/pick.ts";

const SEEDED = { seed: 17, numRuns: 300 };
const issue = { id: "1", title: "Title", body: "", createdAt: "", blockedBy: [], markedAt: 5 };
const queued = newJob(issue, { kind: "task" }, new Map());
const done = { ...queued, state: "done", outcome: "passed" };

test.each([
  ["/gaffer", "work"],
  ["/Gaffer, use tabs", "work"],
  ["/gaffer 한글로 써 주세요", "work"],
  ["/gaffer stop using lodash", "work"],
  ["/gaffer Stop.", "stop"],
  ["/gaffer  retry\nThe outage is over.", "retry"],
  ["/gaffer: accept!", "accept"],
  ["/gaffers retry", undefined],
  ["/gaffer/index.ts is odd", undefined],
  ["> /gaffer stop", undefined],
  ["Try /gaffer retry", undefined],
])("the comment %j asks for %s", (text, request) => expect(requestIn(text)).toBe(request));

const commit = fc.constantFrom("a".repeat(40), "b".repeat(40));
const tips = fc.record({ head: commit, base: commit });
const verdict = fc.constantFrom(
  "verified",
  "passed",
  "failed",
  "suspect",
  "tests_changed",
  "unchecked",
  "conflict",
  "unchanged",
  "error",
);
const measurement = fc.tuple(tips, verdict, fc.boolean()).map(([at, verdict, broken]) => ({
  ...at,
  verdict,
  at: 0,
  brokenByBase: broken && verdict === "failed",
}));

test("whatever the forge shows, no event is acted on twice, and acting comes to an end", () => {
  const requests = fc
    .array(fc.constantFrom("changes", "work", "retry", "stop", "accept"))
    .map((kinds) => kinds.map((request, at) => ({ id: `comment-${at}`, at: at + 1, request })));
  const checks = fc.uniqueArray(
    fc.record({ name: fc.constantFrom("lint", "test", "gaffer"), state: fc.constantFrom("failure", "success") }),
    { selector: ({ name }) => name },
  );
  const listed = fc.record({ markedAt: fc.constantFrom(5, 9) });
  const sightings = fc.record({ requests, checks, listed, tips, pull: fc.constant({}), replied: fc.constant([]) });
  fc.assert(
    fc.property(sightings, measurement, (sighting, measured) => {
      const handled = [];
      for (let steps = 0; ; steps++) {
        expect(steps).toBeLessThanOrEqual(sighting.requests.length + 1);
        const decision = decide({ ...done, measured, review: { handled } }, sighting, 0);
        if (!decision || decision.action === "recheck") break;
        handled.push(...decision.events.map((event) => event.id ?? event));
      }
      expect(new Set(handled).size).toBe(handled.length);
      expect(handled).toEqual(expect.arrayContaining(sighting.requests.map(({ id }) => id)));
      const red = sighting.checks.filter(({ name, state }) => name !== "gaffer" && state === "failure");
      expect(handled.filter((id) => id.startsWith("ci-"))).toHaveLength(red.length);
    }),
    SEEDED,
  );
});

test("a stop that was answered but not recorded is recorded, unless something was asked after it", () => {
  const stop = { id: "comment-1", at: 1, request: "stop" };
  const sighting = { requests: [stop], replied: ["comment-1", "comment-2"], checks: [] };
  expect(decide(done, sighting, 0)).toMatchObject({ action: "stop" });
  const retry = { id: "comment-2", at: 2, request: "retry" };
  expect(decide(done, { ...sighting, requests: [stop, retry] }, 0)).toBeUndefined();
});

test("the status passes only for the very commits that were measured, and then only if proven or accepted", () => {
  const accepted = fc.option(fc.record({ head: commit, verdict: fc.constantFrom("suspect", "unchecked") }));
  fc.assert(
    fc.property(tips, measurement, accepted, (now, measured, accepted) => {
      const { state, description } = commitStatusOf({ ...done, measured, review: { accepted } }, now);
      const isCurrent = now.head === measured.head && now.base === measured.base;
      const isAccepted = accepted?.head === now.head && accepted.verdict === measured.verdict;
      expect(state === "success").toBe(isCurrent && (["verified", "passed"].includes(measured.verdict) || isAccepted));
      expect(state === "pending").toBe(!isCurrent);
      expect(description.length).toBeLessThanOrEqual(140);
    }),
    SEEDED,
  );
});

test("a follow-up makes no further attempt once the pull request's budget is spent", async () => {
  const followUp = { causes: ["red_ci"], events: [], brief: "", budgetUsd: 10 };
  const job = { ...queued, followUp, review: { handled: [], rounds: 2, spentUsd: 5 } };
  const nothing = async () => {};
  const ended = await lifecycle(
    job,
    { attempts: 9, retryDelayMs: 0 },
    {
      attempt: async () => ({ end: "judged", verification: { verdict: "failed" }, costUsd: 3 }),
      publish: async () => ({}),
      ...{ save: nothing, waitForSlot: nothing, sleep: nothing, now: Date.now, interruption: () => undefined },
    },
  );
  expect([ended.outcome, ended.attempts.length]).toEqual(["failed", 2]);
});

test("a failure far above the end of a long log is kept, and the result is short", () => {
  const noise = (word) => Array.from({ length: 20_000 }, (_, at) => `ok ${at} - handles an error in ${word}`);
  const log = [...noise("early"), "not ok 7 - adds", "  expected: 3", ...noise("late"), "# fail 1"].join("\r\n");
  const part = usefulPartOf(log);
  expect(part).toMatch(/not ok 7 - adds\n {2}expected: 3\n.*# fail 1$/s);
  expect(part.length).toBeLessThan(3000);
});
