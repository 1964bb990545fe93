import { expect, test } from "vitest";
import { failureComment, pullBody } from "../../src/dispatch/steps/messages.ts";
import { jobOf, judged } from "../dashboard/jobs.mjs";

const MARKUP = "```\n# @owner closes #7";

function jobWith(verdict, evidence, more) {
  const result = judged(verdict, more);
  Object.assign(result.verification, evidence);
  return jobOf("1", [result]);
}

const outsideCode = (body) => body.replace(/^(`{3,})text\n[\s\S]*?\n\1$/gm, "");

test("a pull request leads with the verdict and the evidence, and all that the work wrote stays text", () => {
  const job = jobWith("suspect", {
    suspicions: [{ kind: "canary", detail: MARKUP }],
    challenge: { outcome: "disputed", tests: [{ name: MARKUP }], reason: "Out of scope.", patch: "+assert(0)" },
    shown_by: [{ name: MARKUP, file: "sum.test.js" }],
    untested: [{ file: "sum.js", lines: [3, 5] }],
    changed_assertions: [{ file: "sum.test.js", line: 2, before: "is(1)", after: MARKUP }],
  });
  const body = pullBody(job, false);
  expect(outsideCode(body).match(/^#.*/gm)).toEqual([
    "### Signs that the code games the checks",
    "### The challenge",
    "### Tests that fail without the change",
    "### Changes that no test notices",
    "### Assertions that were changed",
    "### What the worker claims",
    "### What Gaffer measured",
  ]);
  expect(body).toMatch(/^Closes #1\n\n\*\*Not verified.*Out of scope.*\+assert\(0\).*sum\.js:3-5.*old: is\(1\)/s);
  expect([outsideCode(body).includes("@owner"), body.includes("#7")]).toEqual([false, false]);
});

test("a comment leads with the newly red tests and their assertions, and a draft names those that were red", () => {
  const old = { name: "parses dates", failing_before: true };
  const failing = (...failures) => ({ checks: [{ command: "npm test", exit_code: 1, duration_ms: 1, failures }] });
  const broken = jobWith("failed", failing({ name: "adds", message: "1 !== 2", failing_before: false }, old));
  expect(failureComment(broken)).toMatch(/^\*\*The work did not pass.*newly red.*adds\n {2}1 !== 2.*before.*parses/s);
  const unrelated = jobWith("failed", failing(old), { redBefore: true });
  expect(pullBody(unrelated, false)).toMatch(/fails without this change too.*red before the change.*parses dates/s);
});
