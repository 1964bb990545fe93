// What has started follow-ups on an issue. A job keeps the cause of its own only, and the ids of the events before it.
import type { Job } from "../dispatch/job.ts";

export interface PastEvent {
  id: string;
  what: string;
  /** A maintainer's own words. */
  text?: string;
}

/** By how the ids begin that `decide` gives to events. The second part of such an id is the pull request's head. */
const TROUBLES: Record<string, string> = {
  ci: "A CI check failed on",
  conflict: "The base came to conflict with",
  broken: "The base broke the checks of",
};

const REQUESTS = {
  changes: "requested changes",
  work: "wrote",
  retry: "asked for a retry",
  stop: "stopped the work",
  accept: "asked to accept the verdict",
};

/** Those that Gaffer has dealt with, oldest first. */
export function pastEventsOf({ review, followUp, issue }: Job): PastEvent[] {
  return [...new Set([...(review?.handled ?? []), ...(followUp?.events ?? [])])].map((id) => {
    const remark = issue.comments?.find((comment) => comment.id === id);
    if (remark) return { id, what: `${remark.author} ${REQUESTS[remark.request ?? "work"]}`, text: remark.text };
    const [kind = "", head = ""] = id.split("-");
    if (Object.hasOwn(TROUBLES, kind)) return { id, what: `${TROUBLES[kind]} \`${head.slice(0, 8)}\`` };
    return { id, what: kind === "marked" ? "The issue was marked again" : "A maintainer commented" };
  });
}
