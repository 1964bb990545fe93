import fc from "fast-check";
import { expect, it } from "vitest";
import { pastEventsOf } from "../../src/dashboard/follow-ups.ts";
import { adviceOn } from "../../src/dashboard/page/advice.ts";
import { rowOf } from "../../src/dashboard/rows.ts";
import { decide } from "../../src/dispatch/follow-up/decide.ts";
import { commitStatusOf } from "../../src/dispatch/follow-up/status.ts";
import { VERDICTS } from "../../src/verification/verdicts.ts";
import { FORGE, jobOf, judged, pullJobOf, TIPS } from "./jobs.mjs";

const shown = (job, more = {}) => {
  const row = rowOf(job, { now: Date.now(), dispatching: true, ...more });
  return { ...row, place: `${row.group} ${row.status}`, advice: adviceOn(row, job) };
};

/** The job once a dispatcher has dealt with all that is wrong with its pull request, and mended nothing. */
function afterTrying(job) {
  const checks = (job.review.redChecks ?? []).map((name) => ({ name, state: "failure" }));
  const { events } = decide(job, { requests: [], replied: [], checks, tips: TIPS }, 0);
  return { ...job, review: { ...job.review, handled: events.map(({ id }) => id) } };
}

it.each([
  ["ci_red", { review: { redChecks: ["lint"] } }, "A CI check failed on `aaaaaaaa`"],
  ["conflict", { measured: { verdict: "conflict" } }, "The base came to conflict with `aaaaaaaa`"],
  ["broken", { measured: { verdict: "failed", brokenByBase: true } }, "The base broke the checks of `aaaaaaaa`"],
])("leaves %s to a worker first, and then asks a person", (stage, more, what) => {
  const job = pullJobOf("1", "verified", more);
  expect(shown(job)).toMatchObject({ place: `active ${stage}`, advice: undefined });
  expect(shown({ ...job, review: { ...job.review, stopped: true } }).place).toBe(`attention ${stage}`);
  expect(shown(job, { dispatching: false })).toMatchObject({
    group: "attention",
    advice: expect.stringContaining("gaffer dispatch"),
  });
  const tried = afterTrying(job);
  expect(shown(tried)).toMatchObject({ place: `attention ${stage}`, advice: expect.stringContaining("/gaffer retry") });
  expect(pastEventsOf(tried)).toMatchObject([{ what }]);
});

it("does not blame the base for a person's commit that fails", () => {
  const job = pullJobOf("1", "verified", { measured: { head: "c".repeat(40), verdict: "failed" } });
  expect(shown(job)).toMatchObject({ place: "attention failed", note: "The checks fail on its newest commit" });
});

it("asks for an acceptance, which holds for its own commit only", () => {
  const accepted = { head: TIPS.head, verdict: "suspect", by: "ana" };
  expect(shown(pullJobOf("1", "suspect")).advice).toContain("`/gaffer accept`");
  expect(shown(pullJobOf("1", "suspect", { review: { accepted } }))).toMatchObject({
    place: "review in_review",
    note: "Accepted by ana",
  });
  const pushed = pullJobOf("1", "suspect", { review: { accepted }, measured: { head: "c".repeat(40) } });
  expect(shown(pushed).place).toBe("attention suspect");
});

it("shows a follow-up that failed until someone pushes, although the pull request still passes", () => {
  const { attempts } = jobOf("1", [judged("failed", { commit: "d".repeat(40) })]);
  const failed = (measured) => pullJobOf("1", "verified", { attempts, outcome: "failed", measured });
  expect(shown(failed({})).place).toBe("attention failed");
  expect(shown(failed({ head: "c".repeat(40), headSince: Date.now() })).place).toBe("review in_review");
});

it("names a comment as the way to answer only where a dispatcher reads comments", () => {
  const advice = (board) => shown(jobOf("1", [judged("blocked")], { board })).advice;
  expect(advice(FORGE)).toContain("`/gaffer <answer>` on the issue");
  for (const board of [{ ...FORGE, label: "" }, { kind: "folder", path: "/issues" }, { kind: "task" }])
    expect(advice(board)).toMatch(/^[^/]+then retry\.$/);
});

it("puts a fault of the board under what needs a person", () => {
  const job = jobOf("1", [undefined], {
    board: FORGE,
    state: "working",
    fault: { why: "The key is refused.", probeAt: 1 },
  });
  expect(shown(job)).toMatchObject({
    place: "attention paused",
    note: "The key is refused.",
    advice: expect.stringContaining("by itself"),
  });
});

it("keeps following a pull request whose card has moved to another column", () => {
  const job = pullJobOf("1", "verified");
  expect(shown(job, { unlisted: "closed" }).group).toBe("settled");
  expect(shown({ ...job, board: { ...FORGE, column: "Ready" } }, { unlisted: "closed" }).group).toBe("review");
});

it("gives advice with all that needs a person, and calls nothing ready whose commit status does not pass", () => {
  const verdicts = Object.keys(VERDICTS);
  const maybe = (...values) => fc.constantFrom(undefined, ...values);
  const jobs = fc.record({
    outcome: fc.constantFrom(...verdicts, "error", "cancelled"),
    board: fc.constantFrom(FORGE, { ...FORGE, label: "" }, { kind: "folder", path: "/issues" }),
    pullUrl: maybe("https://forge.invalid/1"),
    measured: fc.record({ verdict: fc.constantFrom(...verdicts, "conflict", "error"), brokenByBase: maybe(true) }),
    review: fc.record({ ended: maybe("merged", "closed"), redChecks: maybe(["lint"]), stopped: maybe(true) }),
  });
  fc.assert(
    fc.property(jobs, (more) => {
      const job = pullJobOf("1", "verified", more);
      const { group, status, advice } = shown(job);
      if (group === "attention") expect(advice).toBeTruthy();
      if (job.pullUrl && job.review.ended) expect([group, status]).toEqual(["settled", job.review.ended]);
      if (job.pullUrl && group === "review")
        expect([commitStatusOf(job, TIPS).state, job.review.redChecks]).toEqual(["success", undefined]);
    }),
    { numRuns: 1000 },
  );
});
