import { expect, test } from "vitest";
import { ago, dollars, duration } from "../../src/core/util/format.ts";

test("a duration changes its unit at a minute and at an hour, and is never negative", () => {
  const shown = [-5000, 59_999, 60_000, 3_599_999, 3_600_000, 90_300_000].map(duration);
  expect(shown).toEqual(["0s", "59s", "1m 00s", "59m 59s", "1h 00m", "25h 05m"]);
});

test("a past time is given in its largest unit", () => {
  const shown = [-1, 59_999, 60_000, 3_600_000, 86_400_000].map((elapsed) => ago(0, elapsed));
  expect(shown).toEqual(["just now", "just now", "1m ago", "1h ago", "1d ago"]);
});

test("a small or unknown cost does not read as free", () => {
  expect([0, 0.0004, 0.012, 1.5, null].map(dollars)).toEqual(["$0.00", "$0.0004", "$0.012", "$1.50", "$?"]);
});
