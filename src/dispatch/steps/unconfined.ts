// Work that ran without a sandbox is marked as unconfined, and so is all work that builds on it.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Attempt, allAttempts, type Job } from "../job.ts";
import { commitIn } from "./content.ts";
import type { IssueWorkspace, Worktree } from "./worktree.ts";

/**
 * The mark is a file, since a cancelled or killed attempt has no result to hold it. Results carry it to other machines.
 */
const markerFile = (workspace: IssueWorkspace) => join(workspace.folder, "unconfined");

/** A worker that is a function runs in the dispatcher's own process, which no sandbox holds. */
const runsUnconfined = ({ context }: IssueWorkspace) =>
  context.sandbox === "off" || typeof context.worker === "function";

export const isUnconfined = (workspace: IssueWorkspace): boolean =>
  runsUnconfined(workspace) || existsSync(markerFile(workspace));

/** Call it before the worker starts. */
export function markConfinement(workspace: IssueWorkspace, job: Job, worktree: Worktree): void {
  const isMarked = ({ result }: Attempt) => result?.unconfined || result?.verification?.unconfined;
  const source = allAttempts(job).findLast(({ result }) => result?.commit);
  const inherits = commitIn(worktree) && (isUnconfined(workspace) || (source && isMarked(source)));
  if (runsUnconfined(workspace) || inherits || job.attempts.some(isMarked)) writeFileSync(markerFile(workspace), "");
  else rmSync(markerFile(workspace), { force: true });
}
