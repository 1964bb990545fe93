import fc from "fast-check";
import { expect, it } from "vitest";
import { figuresOf } from "../../src/dashboard/figures.ts";
import { rowOf } from "../../src/dashboard/rows.ts";
import { jobOf, judged } from "./jobs.mjs";

const NOW = +new Date(2026, 2, 30, 8, 30);
const HOUR = 3_600_000;
const rowsOf = (jobs) => jobs.map((job) => rowOf(job, { now: NOW, dispatching: true }));

it("counts work that only passed apart from verified work", () => {
  const rows = rowsOf(
    ["verified", "passed", "passed", "suspect"].map((one, id) => jobOf(`${id}`, [judged(one)], { at: NOW })),
  );
  expect(figuresOf(rows, "day", NOW).total).toMatchObject({ verified: 1, passed: 2, unproven: 1 });
  expect(rows.map(({ group }) => group)).toEqual(["review", "review", "review", "attention"]);
});

it("counts a false claim only where the gate refused finished work, before a retry too", () => {
  const earlier = jobOf("1", [judged("failed")], { at: NOW - HOUR }).attempts;
  const rows = rowsOf([
    jobOf("1", [judged("failed"), judged("verified")], { at: NOW, earlier }),
    jobOf("2", [{ end: "outage" }, judged("blocked", { costUsd: null })], { at: NOW }),
    jobOf("3", [judged("tests_changed")], { at: NOW }),
    jobOf("4", [undefined], { at: NOW, state: "working" }),
    jobOf("5", [judged("verified")], { at: NOW - 25 * HOUR }),
  ]);
  expect(figuresOf(rows, "day", NOW).total).toEqual({
    verified: 1,
    passed: 0,
    unproven: 2,
    cancelled: 0,
    claimsFalse: 2,
    claimsHeld: 1,
    costUsd: 1,
    unpriced: 1,
    attempts: 7,
    workMs: 6 * 300_000,
  });
  expect(figuresOf(rows, "month", NOW).total.verified).toBe(2);
});

it("counts an issue as finished only once its job is, whoever must act next", () => {
  const rows = rowsOf([
    jobOf("1", [judged("verified")], { at: NOW }),
    jobOf("2", [undefined], { at: NOW, state: "working", unattended: true }),
    jobOf("3", [judged("verified")], { at: NOW, pullUrl: "https://forge.invalid/3", review: { ended: "merged" } }),
  ]);
  expect(rows.map(({ group }) => group)).toEqual(["review", "attention", "settled"]);
  expect(figuresOf(rows, "day", NOW).total).toMatchObject({ verified: 2, passed: 0, unproven: 0, cancelled: 0 });
});

it("counts an attempt that was cancelled, and one of which version 0.1.0 recorded nothing as of unknown cost", () => {
  const [cancelled, old] = ["1", "2"].map((id) => jobOf(id, [undefined], { at: NOW, outcome: "cancelled" }));
  const [attempt] = cancelled.attempts;
  attempt.endedAt = attempt.startedAt + 20_000;
  attempt.progress = { at: attempt.endedAt, costUsd: 0.5, sentBack: 2 };
  const rows = rowsOf([cancelled, old]);
  expect(figuresOf(rows, "day", NOW).total).toMatchObject({
    costUsd: 0.5,
    unpriced: 1,
    claimsFalse: 2,
    workMs: 20_000,
  });
  expect(rows.map(({ costUsd }) => costUsd)).toEqual([0.5, null]);
});

it("puts each finished issue in the one bar of its day", () => {
  const daysAgo = fc.array(fc.tuple(fc.nat(40), fc.nat(8)), { maxLength: 30 });
  fc.assert(
    fc.property(daysAgo, (times) => {
      const jobs = times.map(([days, hour], id) =>
        jobOf(`${id}`, [judged("verified")], { at: +new Date(2026, 2, 30 - days, hour) }),
      );
      const expected = Array.from({ length: 30 }, (_, bar) => times.filter(([days]) => days === 29 - bar).length);
      expect(figuresOf(rowsOf(jobs), "month", NOW).buckets.map((bucket) => bucket.verified)).toEqual(expected);
    }),
  );
});
