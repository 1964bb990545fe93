import { oneLine, printable } from "../../core/util/text.ts";
import type { Verification } from "../../core/verification.ts";
import type { Job } from "../job.ts";
import { titleOf } from "./messages.ts";

export function commitMessage(job: Job, verification?: Verification): string {
  const trailers = [
    `Gaffer-Issue: ${oneLine(printable(job.issue.url ?? job.issue.id), 300)}`,
    `Gaffer-Verdict: ${verification?.verdict ?? "unfinished"}`,
  ];
  return `${titleOf(job)}\n\n${trailers.join("\n")}\n`;
}
