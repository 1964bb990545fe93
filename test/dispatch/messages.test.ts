import fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import { failureComment, pullBody, replyComment } from "../../src/dispatch/steps/messages.ts";
import { findBlock, makeBlock } from "../../src/dispatch/trackers/markdown/block.ts";
import { fitBody } from "../../src/dispatch/trackers/markdown/text.ts";
import { jobOf, judged } from "../dashboard/jobs.mjs";
import { bodyWith, expectHarmless, expectReadable, hostileText, READABLE } from "./hostile-reports.ts";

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
  const body = pullBody(job);
  expect(outsideCode(body).match(/^#.*/gm)).toEqual([
    "### Signs that the code games the checks",
    "### The challenge",
    "### Tests that fail without the change",
    "### Changes that no test notices",
    "### Assertions that were changed",
    "### What Gaffer measured",
    "### What the worker claims",
  ]);
  expect(body).toMatch(/^\*\*Not verified.*\n\nCloses #1\n\n.*Out of scope.*\+assert\(0\).*sum\.js:3-5.*old: is\(1\)/s);
  expect([outsideCode(body).includes("@owner"), body.includes("#7")]).toEqual([false, false]);
});

test("a comment leads with the newly red tests and their assertions, and a draft names those that were red", () => {
  const old = { name: "parses dates", failing_before: true };
  const failing = (...failures) => ({ checks: [{ command: "npm test", exit_code: 1, duration_ms: 1, failures }] });
  const broken = jobWith("failed", failing({ name: "adds", message: "1 !== 2", failing_before: false }, old));
  expect(failureComment(broken)).toMatch(/^\*\*The work did not pass.*newly red.*adds\n {2}1 !== 2.*before.*parses/s);
  const unrelated = jobWith("failed", failing(old), { redBefore: true });
  expect(pullBody(unrelated)).toMatch(/fails without this change too.*red before the change.*parses dates/s);
});

test("whatever a worker writes, it is quoted, and can link, mention, close, hide and forge nothing", () => {
  fc.assert(
    fc.property(hostileText("http://127.0.0.1/owner/app"), (text) => {
      const body = bodyWith(text);
      expectHarmless(marked.parse(body));
      // A forge reads the raw text too, as the message of a merge commit.
      const raw = body.replace("\nCloses #1\n", "");
      expect(raw).not.toMatch(
        /[#!]\d|gh-\d|\/(issues|pulls?)\/\d|\W@\w|[\s>]\/gaffer|<!-- gaffer:|[\u202e\u{e0041}]/iu,
      );
      expect(findBlock(makeBlock("report", body))).toMatchObject({ before: "", text: `\n${body}`, after: "" });
    }),
    { numRuns: 400 },
  );
});

test("a report's lists, emphasis, code and tables are rendered", () => {
  expectReadable(marked.parse(bodyWith(READABLE)));
});

test.each([
  ["a cell with no column", "| a |\n|---|\n| b | SHOWN |"],
  ["a comment", "<!-- SHOWN -->"],
  ["a link's definition", "[x]: SHOWN"],
  ["a link's title", '[x](y "SHOWN")'],
  ["an image's description", "![SHOWN](y)"],
  ["deep nesting", `${"> ".repeat(2000)}SHOWN`],
])("text in %s is shown", (_, claim) => {
  const page = marked.parse(pullBody(jobWith("passed", {}, { claim })));
  expect(page.replace(/<[^>]*>/g, "")).toContain("SHOWN");
});

test("a description of any size is shortened inside its quotes, so that the forge's limit cuts nothing", () => {
  const long = "한#1\n\n".repeat(20_000);
  const tests = [{ name: long }];
  const hunks = [{ file: long, lines: [1, 1] }];
  const evidence = { shown_by: tests, not_run: tests, untested: hunks, untried: hunks, suspicions: [{ detail: long }] };
  const body = pullBody(jobWith("suspect", evidence, { claim: long }));
  expect(fitBody(body)).toBe(body);
});

test("the figures cover every attempt at the issue, and say what is unknown", () => {
  const checks = [{ command: "npm test", exit_code: 0, duration_ms: 1, tests: { passed: 9, failed: 0, skipped: 1 } }];
  const job = jobWith("verified", { checks }, { model: "large", commit: "c".repeat(40), fetched: "b".repeat(40) });
  const after = (...results) => ({ ...job, earlier: jobOf("1", results).attempts });
  const body = pullBody(after(judged("failed", { model: "small" })), { size: { files: 2, added: 7, removed: 3 } });
  expect(body.split("\n")[0]).toMatch(/^\*\*Verified.*commit `ccccccc` on base `bbbbbbb`.*status `gaffer`/);
  expect(body.match(/^- \*\*.*/gm)).toEqual([
    "- **Tests:** 9 passed, 0 failed, 1 skipped",
    "- **Changed:** 2 files, +7 −3 lines",
    "- **Attempts:** 2",
    "- **Cost:** $0.50",
    "- **Model:** `small`, `large`",
  ]);
  const partly = after({ end: "lost" }, { end: "error" }, judged("failed", { costUsd: null }));
  expect(pullBody(partly)).toContain("**Cost:** at least $0.25");
  expect(pullBody(jobWith("passed", {}, { costUsd: null }))).toContain("**Cost:** unknown\n- **Model:** unknown");
});

test("a reply and a blocked worker's question are short, lead with the verdict, and quote the worker", () => {
  const claim = `Which **format**, @owner? ${"More. ".repeat(2000)}`;
  const reply = replyComment(jobWith("verified", {}, { claim }), { causes: ["request"] }, "the pull request");
  const question = failureComment({ ...jobWith("blocked", {}, { claim }), reason: "Closes #7" });
  for (const text of [reply, question]) {
    expect(text).toMatch(/^\*\*(Verified|The worker says).*\n> Which \*\*format\*\*, @\u200b+owner/s);
    expect(text.length).toBeLessThan(3000);
  }
  expect(question).toContain("\n> Closes #\u200b7");
});
