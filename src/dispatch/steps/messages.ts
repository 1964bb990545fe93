// Pull requests and comments. What a worker or a check wrote is fenced, so it stays text.
import { clip, count, listOf, oneLine, printable } from "../../core/util/text.ts";
import { summaryOf } from "../../verification/index.ts";
import { findingsOf, otherRemarksOn } from "../findings.ts";
import { describeCauses } from "../follow-up/replies.ts";
import type { FollowUp } from "../follow-up/types.ts";
import { attemptsUsed, claimOf, firstTryOf, type Job, lastResult, latest, type Outcome, reportFor } from "../job.ts";

const MAX_QUOTE_CHARS = 6000;

const HEADLINES: Record<Outcome, string> = {
  verified: "**Verified.** Every check passed on exactly this tree, and a test fails without the change.",
  passed: "**Passed.** Every check passed on exactly this tree, but no test shows the change.",
  suspect: "**Not verified: the checks pass, but the code seems to game them.** A person should look.",
  tests_changed:
    "**Not verified: the checks pass, but not with the original tests.** A person should look at those changes.",
  unchecked: "**Not verified: no check ran,** so nothing is proven.",
  failed: "**The work did not pass.**",
  blocked: "**The worker says that it cannot do this.**",
  unchanged: "**Nothing was changed,** and no check fails.",
  error: "**The work could not be finished.**",
  cancelled: "**Cancelled.**",
};

const RED_BEFORE =
  "**Not verified: a check fails, and it fails without this change too.** Nothing is known to be newly red. " +
  "Gaffer looks for weakened tests only when the checks pass, so look at any change to the tests.";

const UNCONFINED =
  "**This work ran without a sandbox** (`--sandbox off`, or a worker that is a function). " +
  "The worker could read the files of its machine, among them the key that signs attestations.";

export function titleOf({ issue }: Job): string {
  return oneLine(printable(issue.title), 200) || `Issue ${oneLine(printable(issue.id), 100)}`;
}

export function pullBody(job: Job, attested: boolean): string {
  const fetch = "git fetch origin refs/notes/gaffer:refs/notes/gaffer";
  return paragraphs([
    `Closes #${job.issue.id}`,
    headlineOf(job),
    confinementOf(job),
    ...job.after.map(
      ({ id, branch }) => `This builds on \`${branch}\` (#${id}), and holds its commit. Merge that first.`,
    ),
    ...claimAndEvidence(job, reportFor(job)),
    attested && `The commit carries a signed attestation. Check it with \`${fetch}\`, then \`gaffer verify <commit>\`.`,
  ]);
}

/** `place` says where the work is kept, if there is any. */
export function failureComment(job: Job, place: string | undefined): string {
  return paragraphs([
    job.followUp && `Nothing was pushed for ${describeCauses(job.followUp.causes)}.`,
    headlineOf(job),
    confinementOf(job),
    ...claimAndEvidence(job),
    place && `The work so far is kept. ${place}`,
    job.outcome === "blocked"
      ? "To answer, comment `/gaffer` and your answer. A fresh worker then goes on."
      : "To try again, comment `/gaffer retry`, or `/gaffer` and what to do.",
  ]);
}

/** The answer to a follow-up whose work is in the pull request. */
export function replyComment(job: Job, { causes }: FollowUp, pullUrl: string): string {
  const commit = latest(job, "commit");
  const done = commit === latest(job, "pushed") ? "Nothing new was pushed to" : `Gaffer pushed ${commit} to`;
  return paragraphs([
    `${done} ${pullUrl}, for ${describeCauses(causes)}.`,
    headlineOf(job),
    confinementOf(job),
    ...claimAndEvidence(job),
  ]);
}

function headlineOf(job: Job): string {
  return job.outcome === "failed" && lastResult(job)?.redBefore ? RED_BEFORE : HEADLINES[job.outcome ?? "error"];
}

function confinementOf(job: Job): string | undefined {
  const result = lastResult(job);
  return (result?.unconfined ?? result?.verification?.unconfined) && UNCONFINED;
}

/** `report` takes the place of what the job's own worker said. */
function claimAndEvidence(job: Job, report?: string): (string | false | undefined)[] {
  const { verification } = lastResult(job) ?? {};
  const claim = report ?? (firstTryOf(job) ? claimOf(job) : lastResult(job)?.claim);
  const findings = verification ? findingsOf(verification) : [];
  const commit = latest(job, "commit");
  const facts = [
    job.reason,
    ...(verification?.checks ?? []).flatMap((check) => [summaryOf(check), check.output]),
    verification?.changed_files.length && `Changed: ${listOf(verification.changed_files)}`,
    verification?.changed_tests && `Changed tests: ${listOf(verification.changed_tests)}`,
    ...(verification ? otherRemarksOn(verification) : []),
    setAsideIn(job),
    commit && `Commit ${commit}`,
    count(attemptsUsed(job), "attempt"),
  ];
  return [
    ...findings.map(({ title, items }) => `### ${title}\n\n${fenced(items.join("\n"))}`),
    claim && `### What the worker claims\n\n${fenced(claim)}`,
    `### What Gaffer measured\n\n${fenced(facts.filter(Boolean).join("\n"))}`,
  ];
}

function setAsideIn({ attempts }: Job): string | undefined {
  const result = attempts.find(({ setAside }) => setAside)?.result;
  if (!result) return undefined;
  const { end, verification, reason = verification?.reason } = result;
  const ending = verification?.verdict ?? end.replace("_", " ");
  // The reason for `blocked` is the worker's claim.
  const why = reason && ending !== "blocked" ? ` ${reason}` : "";
  return `A second try ended as ${ending}, and this commit holds none of its work.${why}`;
}

const paragraphs = (parts: (string | false | undefined)[]) => `${parts.filter(Boolean).join("\n\n")}\n`;

/** Some forges obey "closes #1" even in a code block, so a zero-width space takes the reference apart. */
function fenced(given: string): string {
  const text = clip(printable(given).trim(), MAX_QUOTE_CHARS).replace(/([#!]|\/issues\/)(?=\d)/g, "$1\u200b");
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence}text\n${text}\n${fence}`;
}
