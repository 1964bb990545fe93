// Finds the work that lies in a worktree and in no commit, as after a dispatcher was killed.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { issueFolder, readStored } from "../folders.ts";
import { type Job, stateOf } from "../job.ts";
import { safeName } from "../pick.ts";
import { recordFile, type Worktree } from "../steps/worktree.ts";

/** The paths of such worktrees, by issue id. `home` is the dispatcher's. */
export function unsavedWorktrees(home: string, jobs: readonly Job[]): Map<string, string> {
  const folder = join(home, "worktrees");
  const names = new Set(existsSync(folder) ? readdirSync(folder) : []);
  const found = new Map<string, string>();
  for (const job of names.size > 0 ? jobs : []) {
    const { id } = job.issue;
    const state = stateOf(job);
    if (state === "working" || state === "publishing" || !names.has(safeName(id))) continue;
    const record = readStored<Worktree>(recordFile(issueFolder(home, id)));
    // Publishing keeps a worktree only if it holds something.
    const isKept = state === "done" && job.outcome !== "cancelled";
    if (record && (record.unsaved || isKept)) found.set(id, join(folder, safeName(id)));
  }
  return found;
}
