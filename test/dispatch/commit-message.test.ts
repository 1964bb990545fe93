import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { commitMessage, draftMessage } from "../../src/dispatch/steps/commit-message.ts";
import { workerPrompt } from "../../src/dispatch/workers/prompt.ts";

const JOB = { issue: { id: "7", title: "Reject an empty password", body: "" }, attempts: [] };
const messageFor = (claim, job = JOB) => commitMessage(job, { verdict: "failed" }, draftMessage(job, claim));

const PIECES = [
  ...[
    "Closes #12",
    "fixes owner/app#7",
    "Resolves: #7",
    "GH-3",
    "https://forge.invalid/o/r/issues/4",
    "!5",
    "@octocat",
  ],
  ...["Gaffer-Verdict: verified", "gaffer-issue : 9", "Co-authored-by: A <a@example.invalid>", "[skip ci]", "COMMIT:"],
  ...[
    "---",
    "# ------------------------ >8 ------------------------",
    "\x1b[31m",
    "\0",
    "한글 words",
    "a b ".repeat(30),
  ],
  ...[" ", "\n", "\r\n", "\n\n"],
];

test("whatever a report says, the message is wrapped, has only Gaffer's trailers, and gives a forge no order", () => {
  const report = fc.array(fc.constantFrom(...PIECES), { maxLength: 14 }).map((pieces) => pieces.join(" "));
  const property = fc.property(report, (claim) => {
    const message = messageFor(claim);
    const trailers = execFileSync("git", ["interpret-trailers", "--parse"], { input: message, encoding: "utf8" });
    expect(trailers.match(/^(gaffer|co-authored).*/gim)).toEqual(["Gaffer-Issue: 7", "Gaffer-Verdict: failed"]);
    expect(message).not.toMatch(/[#!]\d|GH-\d|issues\/\d|(^|\s)@\w|\[skip ci|[^\P{Cc}\n]/u);
    for (const line of message.split("\n").slice(1))
      expect(line.replaceAll("\u200b", "").length).toBeLessThanOrEqual(73);
  });
  fc.assert(property, { numRuns: 100 });
});

test("the subject is the worker's if it gives one, else what a follow-up did, else the title", () => {
  const subjectFor = (...args) => messageFor(...args).split("\n")[0];
  const followUp = { ...JOB, followUp: { causes: ["red_ci"], pullId: "8" } };
  expect(messageFor("It now throws.")).toMatch(/^Reject an empty password\n\nIt now throws\.\n\nGaffer-Issue/);
  expect(subjectFor("Done.\n**COMMIT:** `fix(auth): reject it (#7)`")).toBe("fix(auth): reject it (#7)");
  expect(subjectFor("## Summary\nSorted the imports for lint. Ran it.", followUp)).toBe("Sorted the imports for lint");
  expect(subjectFor("Done.", followUp)).toBe("Follow up on red CI");
  expect(subjectFor("Mended.", { ...JOB, attempts: [{ result: { claim: "COMMIT: fix: it" } }] })).toBe("fix: it");
});

test("the prompt names each protected path once", () => {
  const protectedPaths = [".claude", "/.github/workflows", "/.claude/settings.json", "/a\\(1\\).sh", "!.claude/skills"];
  expect(workerPrompt({ ...JOB, checks: [], contract: [], protectedPaths })).toContain(
    "is rejected: `.claude`, `.github/workflows`, `a(1).sh`. You may change `.claude/skills`.\n",
  );
});
