// The message of a job's commit. A forge acts on what a message says, so what a worker or a hook wrote is made harmless.
import { head, oneLine, printable } from "../../core/util/text.ts";
import type { Verification } from "../../core/verification.ts";
import { describeCauses } from "../follow-up/replies.ts";
import { firstTryOf, type Job, standing } from "../job.ts";
import { titleOf } from "./messages.ts";

/** It tells Gaffer's commits from people's. */
export const ISSUE_TRAILER = "Gaffer-Issue";

const WIDTH = 72;
const MAX_SUBJECT_CHARS = 200;
const MAX_BODY_CHARS = 3000;

/** The line of a report on which a worker gives the subject. It may be dressed in Markdown. */
const SUBJECT_LINE = /^[ \t*_`#>-]*COMMIT[*_`]*:[*_`]*[ \t]*(\S.*)$/gm;
/** git takes these lines for the end of a message. */
const DIVIDER = /^(---|diff -|Index: |.? ?-+ >8 -+)/;
const TRAILERS = /\n\n([\w-]+: .*(\n|$))+$/;
const ZERO_WIDTH_SPACE = "\u200b";

/** `text` is the subject and the body. Gaffer's trailers are added to it. */
export function commitMessage(job: Job, verification?: Verification, text = subjectOf(job, "", "")): string {
  const trailers = [
    `${ISSUE_TRAILER}: ${oneLine(printable(job.issue.url ?? job.issue.id), 300)}`,
    `Gaffer-Verdict: ${verification?.verdict ?? "unfinished"}`,
  ];
  const message = harmless(printable(text), job).trim() || titleOf(job);
  // git reads only the last paragraph as trailers, so ours join those that a hook added, such as Change-Id.
  return `${message}${TRAILERS.test(message) ? "\n" : "\n\n"}${trailers.join("\n")}\n`;
}

/** The subject and the body, from the worker's report. The repository's hooks judge this text. */
export function draftMessage(job: Job, claim: string): string {
  const reports = [firstTryOf(job)?.claim, claim].map((report) => printable(report ?? "").replace(SUBJECT_LINE, ""));
  const report = reports.join("\n\n").trim();
  const body = report.length > MAX_BODY_CHARS ? `${head(report, MAX_BODY_CHARS).replace(/\S{1,80}$/, "")}…` : report;
  const lines = (body || "The worker gave no report.").split("\n").map((line) => line.replace(/^#+\s+/, "").trimEnd());
  const wrapped = lines.flatMap(wrap).map((line) => (DIVIDER.test(line) ? ` ${line}` : line));
  const text = `${subjectOf(job, claim, report)}\n\n${wrapped.join("\n")}`.replace(/\n{3,}/g, "\n\n");
  // A forge credits whomever these lines name.
  const uncredited = text.replace(/^(\s*[\w-]+-by)(?=\s*:)/gim, `$1${ZERO_WIDTH_SPACE}`);
  return `${harmless(uncredited, job).trim()}\n`;
}

function subjectOf(job: Job, claim: string, report: string): string {
  const claims = [...standing(job.attempts).map(({ result }) => result?.claim ?? ""), claim];
  const given = [...printable(claims.join("\n")).matchAll(SUBJECT_LINE)].at(-1)?.[1];
  const chosen = oneLine(
    given?.replace(/^`([^`]*)`\s*$|^([^`]*)`\s*$|^(.*)\*\*\s*$/, "$1$2$3") ?? "",
    MAX_SUBJECT_CHARS,
  );
  if (chosen) return chosen;
  if (!job.followUp?.pullId) return titleOf(job);
  const opening = report.split("\n").find((line) => !/^\s*#/.test(line) && line.trim().split(/\s+/).length > 2);
  const sentence = opening?.replace(/^[\s*>-]+/, "").split(/[.!:](?:\s|$)/)[0] ?? "";
  return sentence.includes(" ") ? oneLine(sentence, WIDTH) : `Follow up on ${describeCauses(job.followUp.causes)}`;
}

/** A long line of a list goes on below its text. A word is never broken. */
function wrap(line: string): string[] {
  if (line.length <= WIDTH) return [line];
  const start = /^\s{0,8}([-*+] |\d{1,3}[.)] )?/.exec(line)?.[0] ?? "";
  const [first, ...words] = line.slice(start.length).trim().split(/\s+/);
  const lines = [`${start}${first}`];
  for (const word of words) {
    const last = lines.pop() ?? "";
    if (last.length + 1 + word.length <= WIDTH) lines.push(`${last} ${word}`);
    else lines.push(last, " ".repeat(start.length) + word);
  }
  return lines;
}

/** A zero-width space takes apart each mention, each reference to another issue, and each order to a forge. */
function harmless(text: string, { issue }: Job): string {
  const apart = `$&${ZERO_WIDTH_SPACE}`;
  const closesOrNamesOther = (before: string, number: string) =>
    number !== issue.id || /(\S|\b(clos|fix|resolv|reopen)\w*:?\s+)$/i.test(before.replace(/\($/, " "));
  return text
    .replace(/(?:[#!]|\bGH-|\/(?:issues|pulls?|merge_requests)\/)(?=(\d+))/gi, (mark, number, at) =>
      closesOrNamesOther(text.slice(Math.max(0, at - 40), at), number) ? mark + ZERO_WIDTH_SPACE : mark,
    )
    .replace(/(?<![\w.])@(?=\w)/g, apart)
    .replace(/\[(?=(skip|no)[ -](ci|actions)\]|(ci|actions)[ -]skip\])/gi, apart)
    .replace(/^[ \t]*(Gaffer|skip)(?=-[\w-]+\s*:)/gim, apart);
}
