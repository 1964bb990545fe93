// Pull requests and comments. The verdict comes first. What a worker or a check wrote is quoted, so it has no effect.
import { clip, listOf, oneLine, printable } from "../../core/util/text.ts";
import { summaryOf } from "../../verification/index.ts";
import { findingsOf, otherRemarksOn } from "../findings.ts";
import { describeCauses } from "../follow-up/replies.ts";
import { STATUS_NAME } from "../follow-up/status.ts";
import type { FollowUp } from "../follow-up/types.ts";
import { claimOf, firstTryOf, type Job, lastResult, latest, type Outcome, reportFor } from "../job.ts";
import { codeBlock, codeSpan } from "../trackers/markdown/literal.ts";
import { quoted } from "../trackers/markdown/quote.ts";
import { fitsInBody } from "../trackers/markdown/text.ts";
import { figuresOf, type Size } from "./figures.ts";
import { howToCheck, type Proof } from "./proof.ts";

type Part = string | false | undefined;

/** The most characters of each quoted text. */
const DESCRIPTION_QUOTE = 6000;
const COMMENT_QUOTE = 2000;
const SHORTEST_QUOTE = 100;

const CAPTION = "_The worker's own words, which Gaffer has not checked:_";
const CURRENT_WORD = `The status \`${STATUS_NAME}\` on the newest commit is the current word.`;

const HEADLINES: Record<Outcome, string> = {
  verified: "**Verified.** Every check passed on exactly this tree, and a test fails without the change.",
  passed: "**Passed.** Every check passed on exactly this tree, but no test shows the change.",
  suspect: "**Not verified: the checks pass, but the code seems to game them.** A person should look.",
  tests_changed:
    "**Not verified: the checks pass, but not with the original tests.** A person should look at those changes.",
  unchecked: "**Not verified: no check ran,** so nothing is proven.",
  failed: "**The work did not pass.**",
  blocked: "**The worker says that it cannot go on without an answer or help.**",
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

/** `proof` is absent if no attestation was pushed. */
export function pullBody(job: Job, { size, proof }: { size?: Size; proof?: Proof } = {}): string {
  const figures = figuresOf(job, size).map((figure) => `- ${figure}`);
  return fitted(DESCRIPTION_QUOTE, (limit) => {
    const claim = claimIn(job, reportFor(job), limit);
    return [
      `${headlineOf(job)} ${CURRENT_WORD}`,
      confinementOf(job),
      `Closes #${job.issue.id}`,
      ...job.after.map(
        ({ id, branch }) => `This builds on \`${branch}\` (#${id}), and holds its commit. Merge that first.`,
      ),
      ...findingsIn(job, limit),
      "### What Gaffer measured",
      figures.join("\n"),
      detailsOf(job, limit),
      claim && `### What the worker claims\n\n${claim}`,
      proof && howToCheck(proof),
    ];
  });
}

/** `place` says where the work is kept, if there is any. */
export function failureComment(job: Job, place: string | undefined): string {
  return fitted(COMMENT_QUOTE, (limit) => [
    headlineOf(job),
    job.followUp?.pullId && `Nothing was pushed for ${describeCauses(job.followUp.causes)}.`,
    confinementOf(job),
    ...findingsIn(job, limit),
    figuresOf(job).join(" · "),
    detailsOf(job, limit),
    claimIn(job, ownClaimOf(job), limit),
    place && `The work so far is kept. ${place}`,
    job.outcome === "blocked"
      ? "To answer, comment `/gaffer` and your answer. A fresh worker then goes on."
      : "To try again, comment `/gaffer retry`, or `/gaffer` and what to do.",
  ]);
}

/** The answer to a follow-up whose work is in the pull request. */
export function replyComment(job: Job, { causes }: FollowUp, pullUrl: string, size?: Size): string {
  const commit = latest(job, "commit");
  const isPushed = commit !== latest(job, "pushed");
  const done = isPushed ? `Gaffer pushed ${commit} to` : "Nothing new was pushed to";
  return fitted(COMMENT_QUOTE, (limit) => [
    headlineOf(job),
    `${done} ${pullUrl}, for ${describeCauses(causes)}. Its description has the evidence. ${CURRENT_WORD}`,
    isPushed && lastResult(job)?.untouched && "The worker changed no file, so that commit only merges the base.",
    confinementOf(job),
    claimIn(job, ownClaimOf(job), limit),
    `In all: ${figuresOf(job, size).join(" · ")}`,
  ]);
}

/** The answer to a request for which the worker changed nothing. */
export function answerComment(job: Job): string {
  return fitted(COMMENT_QUOTE, (limit) => [
    "**The worker changed no file,** so nothing was pushed.",
    claimIn(job, ownClaimOf(job), limit),
  ]);
}

/** Shortens the quoted texts until all fits. To cut the finished Markdown instead could set a quoted text free. */
function fitted(limit: number, partsWithin: (limit: number) => Part[]): string {
  const text = `${partsWithin(limit).filter(Boolean).join("\n\n")}\n`;
  return fitsInBody(text) || limit <= SHORTEST_QUOTE ? text : fitted(Math.floor(limit / 2), partsWithin);
}

/** One line: the verdict, and what it is about. */
function headlineOf(job: Job): string {
  const verdict =
    job.outcome === "failed" && lastResult(job)?.redBefore ? RED_BEFORE : HEADLINES[job.outcome ?? "error"];
  const commit = latest(job, "commit");
  const base = latest(job, "fetched") ?? latest(job, "base");
  if (!commit || !base || job.outcome === "blocked") return verdict;
  return `${verdict} This is about commit \`${commit.slice(0, 7)}\` on base \`${base.slice(0, 7)}\`.`;
}

function confinementOf(job: Job): string | undefined {
  const result = lastResult(job);
  return (result?.unconfined ?? result?.verification?.unconfined) && UNCONFINED;
}

function findingsIn(job: Job, limit: number): string[] {
  const { verification } = lastResult(job) ?? {};
  return (verification ? findingsOf(verification) : []).map(({ title, items }) => {
    const text = clip(items.join("\n"), limit);
    const list = text.split("\n").map((item) => `- ${codeSpan(item)}`);
    return `### ${title}\n\n${items.some((item) => item.includes("\n")) ? codeBlock(text) : list.join("\n")}`;
  });
}

function detailsOf(job: Job, limit: number): Part {
  const { verification } = lastResult(job) ?? {};
  const facts = [
    job.outcome !== "blocked" && job.reason,
    ...(verification?.checks ?? []).flatMap((check) => [summaryOf(check), check.output]),
    verification?.changed_files.length && `Changed: ${listOf(verification.changed_files)}`,
    verification?.changed_tests && `Changed tests: ${listOf(verification.changed_tests)}`,
    verification?.untested?.length === 0 && !verification.untried?.length && "No hunk was found that the tests miss.",
    ...(verification ? otherRemarksOn(verification) : []),
    setAsideIn(job),
  ];
  const text = facts.filter(Boolean).join("\n").trim();
  return text && codeBlock(clip(text, limit));
}

const ownClaimOf = (job: Job) => (firstTryOf(job) ? claimOf(job) : lastResult(job)?.claim);

/** The reason for `blocked` is the worker's claim too. */
function claimIn({ outcome, reason }: Job, given: string | undefined, limit: number): Part {
  const report = given ?? "";
  const whyBlocked = outcome === "blocked" && reason && !report.includes(reason) ? reason : "";
  const text = `${whyBlocked}\n\n${report}`.trim();
  return text && quoted(CAPTION, clip(text, limit));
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
