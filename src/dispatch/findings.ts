// What a reviewer should read first. The pull request and the dashboard's page both show it, as plain text.
import type { Challenge, FailedTest, Verification } from "../core/verification.ts";
import { describeChallenge, describeHunk, describeTest, remarksOn } from "../verification/evidence/kinds.ts";

export interface Finding {
  /** Gaffer's own words. */
  title: string;
  /** These come from the work, so they must not be read as markup. */
  items: string[];
}

const MAX_MESSAGE_LINES = 8;

/** The most urgent comes first. */
export function findingsOf(verification: Verification): Finding[] {
  const { checks, not_run = [], suspicions = [], shown_by = [], changed_assertions = [] } = verification;
  const { untested = [], untried = [], challenge } = verification;
  const failures = checks.flatMap((check) => check.failures ?? []);
  const failing = (before: boolean | undefined) => failures.filter((test) => test.failing_before === before);
  return [
    { title: "Tests that are newly red", items: failing(false).map(describeFailure) },
    { title: "Tests that fail", items: failing(undefined).map(describeFailure) },
    { title: "Tests that were red before the change", items: failing(true).map(describeTest) },
    { title: "Tests that no longer run", items: not_run.map(describeTest) },
    { title: "Signs that the code games the checks", items: suspicions.map(({ detail }) => detail) },
    { title: "The challenge", items: challenge ? accountOf(challenge) : [] },
    { title: "Tests that fail without the change", items: shown_by.map(describeTest) },
    { title: "Changes that no test notices", items: untested.map(describeHunk) },
    { title: "Changes that were not tried against the tests", items: untried.map(describeHunk) },
    {
      title: "Assertions that were changed",
      items: changed_assertions.map(
        ({ file, line, before, after }) => `${file}:${line}\n  old: ${before}\n  new: ${after || "(removed)"}`,
      ),
    },
  ].filter(({ items }) => items.length > 0);
}

/** The remarks on the evidence that `findingsOf` leaves out. */
export function otherRemarksOn(verification: Verification): string[] {
  const { not_run, suspicions, shown_by, untested, untried, challenge, ...rest } = verification;
  return remarksOn(rest);
}

/** Tests that are no part of the work are shown in full, so that the reviewer can judge them. */
function accountOf(challenge: Challenge): string[] {
  const { tests, patch } = challenge;
  return [describeChallenge(challenge), ...(patch ? [...tests.map(describeFailure), patch] : [])];
}

function describeFailure(test: FailedTest): string {
  const lines = test.message?.trim().split("\n").slice(0, MAX_MESSAGE_LINES) ?? [];
  return [describeTest(test), ...lines].join("\n  ");
}
