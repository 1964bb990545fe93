// What a follow-up's worker is told of why it was started.
import { clip, oneLine, printable } from "../../core/util/text.ts";
import type { Job } from "../job.ts";
import type { CiCheck } from "../tracker.ts";
import { usefulPartOf } from "./ci-log.ts";
import type { Event } from "./decide.ts";
import type { Cause } from "./types.ts";

const MAX_CHECKS = 5;
const MAX_DESCRIPTION_CHARS = 2000;

const IN_REVIEW =
  "The work on this issue is in an open pull request, and in your worktree, merged with the newest base. " +
  "Keep what people have committed to it. Your report is posted as the reply, so say what you did about each point.";

export async function briefFor(
  job: Job,
  events: readonly Event[],
  logOf: (check: CiCheck) => Promise<string | undefined>,
): Promise<string> {
  const has = (cause: Cause) => events.some((event) => event.cause === cause);
  const checks = events.flatMap(({ check }) => check ?? []);
  const reports: string[] = [];
  for (const [at, check] of checks.entries())
    reports.push(describeCheck(check, at < MAX_CHECKS ? await logOf(check) : undefined));
  const question = job.outcome === "blocked" && job.reason;
  const sections = [
    job.pullUrl && !job.review?.ended && IN_REVIEW,
    question && `The last worker stopped, and said:\n${question}`,
    (has("request") || has("answer")) &&
      "A maintainer has written to you. Act on each comment that is marked as new. " +
        "If one only asks a question, answer it in your report.",
    has("retry") && "A maintainer has asked for another try.",
    has("conflict") && "The branch conflicts with its base. Resolve the conflicts so that both sides' changes hold.",
    has("broken") &&
      `The base has moved, and the work no longer passes once it is merged in:\n${job.measured?.evidence ?? ""}`,
    ...reports,
    checks.length > 0 && "Find the cause, and mend it. If this change is not the cause, leave the code and say so.",
  ];
  return sections.filter(Boolean).join("\n\n");
}

function describeCheck({ name, description, url }: CiCheck, log: string | undefined): string {
  const lines = [
    `The CI check "${oneLine(name, 200)}" fails on the pull request.`,
    description && `Its description: ${clip(description, MAX_DESCRIPTION_CHARS)}`,
    log ? `From its log:\n${usefulPartOf(log)}` : url && `Its log is not on the forge, but at ${url}`,
  ];
  return printable(lines.filter(Boolean).join("\n"));
}
