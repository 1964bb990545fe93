// What a finished job leaves on this machine: its branch, its left-out files and its scratch files.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { entriesOf } from "../../platform/files/files.ts";
import { commitOf } from "../../platform/git/git.ts";
import { makePrivateDir, workspaceHome } from "../../platform/state/state.ts";
import { issueFolder, readStored, store, worktreePathOf } from "../folders.ts";
import { allAttempts, type Job } from "../job.ts";
import { type GcContext, underLock } from "./context.ts";
import { type Finding, keptFiles, measure, needlessFiles } from "./finding.ts";
import { type Merges, workOf } from "./merges.ts";
import { deleteBranch, keepCommitsOf, userOf } from "./refs.ts";

/** When the clean-up first found that this job's work was merged. */
interface MergeRecord {
  claim: string;
  seenAt: number;
}

const existingIn = (folder: string, names: string[]) => names.map((name) => join(folder, name)).filter(existsSync);

function remainsOf({ home, hostEnv }: GcContext, { issue }: Job) {
  const folder = issueFolder(home, issue.id);
  const worktree = worktreePathOf(home, issue.id);
  const attempts = entriesOf(folder).filter((entry) => existsSync(join(folder, entry.name, "started")));
  return {
    folder,
    worktree: [worktree].filter(existsSync),
    // `nested` holds the git folders of repositories that a worker made inside its worktree.
    leftOut: existingIn(folder, ["left-out", "nested"]),
    scratch: [
      ...existingIn(folder, ["trees-v1", "settings", "hooks"]),
      ...attempts.flatMap(({ name }) => existingIn(join(folder, name), ["given", "plugins"])),
    ],
    workersStore: existingIn(workspaceHome(hostEnv, worktree), ["trees-v1", "results"]),
  };
}

export async function* issueRemains(context: GcContext, merges: Merges, job: Job, hasBranch: boolean) {
  const { folder, ...paths } = remainsOf(context, job);
  if (!hasBranch && Object.values(paths).every((found) => found.length === 0)) return;
  const busy = { kind: "branch", name: job.branch, reason: "its issue is being worked on" } as const;
  yield* underLock(context, job, makePrivateDir(folder), busy, () => examine(context, merges, job));
}

async function* examine(context: GcContext, merges: Merges, job: Job): AsyncGenerator<Finding> {
  const { folder, worktree, leftOut, scratch, workersStore } = remainsOf(context, job);
  if (worktree[0]) {
    const reason = "it may hold uncommitted work. The next dispatcher or run removes it if it does not";
    return yield keptFiles("worktree", worktree[0], reason);
  }
  if (scratch.length > 0) yield needlessFiles("scratch", folder, "its job is finished", scratch);
  const tip = await commitOf(context.repository.git, `refs/heads/${job.branch}`);
  if (!tip && leftOut.length + workersStore.length === 0) return;

  const work = workOf(job);
  const workMerged = work && (await merges.howMerged(job, work));
  // In a fleet, the branch can be at an attempt that another machine went on from.
  const isAttempt = tip === work || allAttempts(job).some(({ result }) => result?.commit === tip);
  const tipMerged = tip && ((isAttempt && workMerged) || (tip !== work && (await merges.howMerged(job, tip))));
  if (tip && tipMerged) yield await mergedBranch(context, merges, job, tip, tipMerged);
  else if (tip) {
    const reason = workMerged ? "it has a commit that was not merged" : "it is not merged";
    yield { kind: "branch", name: job.branch, reason };
  }

  if (!workMerged || (tip && !tipMerged)) {
    for (const path of leftOut) yield keptFiles("left-out", path, "no commit holds it, and its issue is not merged");
    return;
  }
  for (const path of workersStore) yield needlessFiles("snapshots", path, "its issue is merged");
  for (const path of leftOut) yield await leftOutOfMerged(context, job, folder, path);
}

async function mergedBranch({ repository }: GcContext, merges: Merges, job: Job, tip: string, how: string) {
  const { git, withLock } = repository;
  const branch = { kind: "branch", name: job.branch } as const;
  const user = await withLock(() => userOf(git, job.branch));
  if (user) return { ...branch, reason: `it is checked out in ${user}` };
  const remove = async () => {
    await keepCommitsOf(git, job, tip, merges.trunks);
    await deleteBranch(repository, job.branch, tip);
  };
  return { ...branch, reason: how, remove };
}

/** The work was accepted without these files. Whoever then misses one has `keepMs` to fetch it. */
async function leftOutOfMerged({ keepMs, dryRun }: GcContext, { claim }: Job, folder: string, path: string) {
  const file = join(folder, "merged.json");
  const known = readStored<MergeRecord>(file);
  const record = known?.claim === claim ? known : { claim, seenAt: Date.now() };
  if (record !== known && !dryRun) store(file, record);
  let until = record.seenAt + keepMs;
  if (until <= Date.now()) until = Math.max(until, (await measure([path])).writtenAt + keepMs);
  if (until <= Date.now()) return needlessFiles("left-out", path, "its issue was merged without it");
  const day = new Date(until).toISOString().slice(0, 10);
  return keptFiles("left-out", path, `its issue is merged, and it stays until ${day}`);
}
