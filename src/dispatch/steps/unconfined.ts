// Work that ran without a sandbox keeps that mark, and passes it on to all work that builds on it.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Attempt, Job } from "../job.ts";
import { commitIn } from "./content.ts";
import type { IssueWorkspace, Worktree } from "./worktree.ts";

/** A file, since an attempt that is cancelled or killed has no result. Results carry the mark to other machines. */
const markIn = (workspace: IssueWorkspace) => join(workspace.folder, "unconfined");

export const isUnconfined = (workspace: IssueWorkspace): boolean =>
  workspace.context.sandbox === "off" || existsSync(markIn(workspace));

/** Call it before the worker starts. */
export function markConfinement(workspace: IssueWorkspace, job: Job, worktree: Worktree): void {
  const isMarked = ({ result }: Attempt) => result?.unconfined || result?.verification?.unconfined;
  const source = [...job.earlier, ...job.attempts].findLast(({ result }) => result?.commit);
  const inherits = commitIn(worktree) && (isUnconfined(workspace) || (source && isMarked(source)));
  if (workspace.context.sandbox === "off" || inherits || job.attempts.some(isMarked))
    writeFileSync(markIn(workspace), "");
  else rmSync(markIn(workspace), { force: true });
}
