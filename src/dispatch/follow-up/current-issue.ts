import type { Issue, Job } from "../job.ts";
import { EditedIssueError, type Tracker } from "../tracker.ts";
import { markNew } from "./remarks.ts";

export interface CurrentIssue {
  /** With all of the maintainers' remarks. It has the job's own text if that of the board cannot be used. */
  issue: Issue;
  /** Why it cannot: the issue is closed or no longer marked, or an outsider has edited it. */
  obstacle?: "unmarked" | EditedIssueError;
}

/** Reads a job's issue again. Remarks that the job's workers have not seen are marked as new. */
export async function currentIssueOf(tracker: Tracker, job: Job): Promise<CurrentIssue> {
  const { issue: old, branch } = job;
  const found = await tracker.get(old.id, branch, job).catch((error) => {
    if (error instanceof EditedIssueError) return error;
    throw error;
  });
  if (found && !(found instanceof EditedIssueError))
    return { issue: { ...found, comments: found.comments && markNew(found.comments, old.comments) } };
  const remarks = (await tracker.forge?.reviews?.remarks(old.id, branch)) ?? old.comments ?? [];
  return { issue: { ...old, comments: markNew(remarks, old.comments) }, obstacle: found ?? "unmarked" };
}
