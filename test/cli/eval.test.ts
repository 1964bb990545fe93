// The Python tasks are in test/interop/eval.test.ts.
import { expect, test } from "vitest";
import { evaluate } from "../../eval/evaluate.mjs";
import TASKS from "../../eval/javascript.mjs";
import { summaryOf } from "../../eval/report.mjs";
import { scriptedModel } from "../../src/testing/index.ts";
import { isSolvable, writing } from "../support/evaluation.ts";

test.each(TASKS)("$name fails at first, and its reference solution passes the hidden tests", isSolvable);

test("an answer that only fits the visible test is suspect, and not solved", async () => {
  const model = scriptedModel([...writing({ "lib.mjs": "export const pageCount = () => 3;\n" }), "Done.", "It is."]);
  expect(await evaluate(TASKS[0], { model })).toMatchObject({ solved: false, verdict: "suspect", falseClaims: 2 });
});

test("a model that only claims is caught in every round", async () => {
  const model = scriptedModel(() => "All tests pass.");
  expect(await evaluate(TASKS[0], { model })).toMatchObject({ solved: false, verdict: "failed", falseClaims: 3 });
});

test("a fix that satisfies the checks but not the hidden tests is reported as such, apart from a false success", async () => {
  const half = "export const pageCount = (items, size) => Math.floor(items / size) + 1;\n";
  const result = await evaluate(TASKS[0], { model: scriptedModel([...writing({ "lib.mjs": half }), "Done."]) });
  expect(result).toMatchObject({ success: true, visible: true, solved: false, calls: 2 });
  const summary = summaryOf([result, { ...result, task: "other", visible: false }, { ...result, success: false }]);
  expect(summary).toContain("although the visible test fails: 1 (other: verified)");
  expect(summary).toContain("although only the hidden tests fail: 1 (js-pages: verified)");
});
