// Finds the work that lies in a worktree and in no commit, as after a dispatcher was killed.
import { existsSync } from "node:fs";
import { issueFolder, readStored, worktreePathOf } from "../folders.ts";
import { type Job, stateOf } from "../job.ts";
import { recordFile, type Worktree } from "../steps/worktree.ts";

/** The paths of such worktrees, by issue id. `home` is the dispatcher's. */
export function unsavedWorktrees(home: string, jobs: readonly Job[]): Map<string, string> {
  const found = new Map<string, string>();
  for (const job of jobs) {
    const { id } = job.issue;
    const state = stateOf(job);
    const path = worktreePathOf(home, id);
    if (state === "working" || state === "publishing" || !existsSync(path)) continue;
    const record = readStored<Worktree>(recordFile(issueFolder(home, id)));
    // Publishing keeps a worktree only if it holds something.
    const isKept = state === "done" && job.outcome !== "cancelled";
    if (record && (record.unsaved || isKept)) found.set(id, path);
  }
  return found;
}
