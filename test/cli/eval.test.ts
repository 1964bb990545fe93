// The Python tasks are in test/interop/eval.test.ts.
import { expect, test } from "vitest";
import { evaluate } from "../../eval/evaluate.mjs";
import TASKS from "../../eval/javascript.mjs";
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
