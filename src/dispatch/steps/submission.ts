import type { Job } from "../job.ts";
import type { WorkerReport } from "../worker.ts";
import type { WorktreeContent } from "./content.ts";
import type { IssueWorkspace, Worktree } from "./worktree.ts";

/** The work that the gate judges. */
export interface Submission {
  workspace: IssueWorkspace;
  job: Job;
  worktree: Worktree;
  content: WorktreeContent;
  report: WorkerReport;
  /** No worker ran: only the verdict is wanted, and whether the base fails alone. */
  isRecheck?: true;
}
