// Makes a job's worktree ready for a worker, or reuses that of the previous attempt.
import { listOf } from "../../core/util/text.ts";
import { commitOf, fields, joined } from "../../platform/git/git.ts";
import { addWorktree } from "../../platform/git/worktree.ts";
import { detectCheck } from "../../verification/index.ts";
import { secretsAdded } from "../committed-secrets.ts";
import { type Job, latest } from "../job.ts";
import { listRemovedIn, useBaseSettings } from "./base-settings.ts";
import { cleanUp } from "./clean-up.ts";
import { commitIn, contentOf, keepCommit } from "./content.ts";
import { NonRetryableError } from "./context.ts";
import { editedCopies, keepLeftovers } from "./leftovers.ts";
import { agentConfigPaths, copyLocalFiles } from "./local-files.ts";
import { fillSubmodules } from "./nested.ts";
import { restoreProtected } from "./protection.ts";
import { describePrepared } from "./rebuild.ts";
import { throwIfLoginIsNeeded, withholdsLogins } from "./registry-logins.ts";
import { contains } from "./repository.ts";
import { runPreparation, setUpOf, writtenSince } from "./set-up.ts";
import { sparseCheckoutOf, widenTo } from "./sparse.ts";
import { startingPointOf } from "./starting-point.ts";
import {
  deleteBranchIfEmpty,
  type IssueWorkspace,
  removeWorktree,
  resetGitFiles,
  saveIndex,
  setSparseCheckout,
  updateRecord,
  type Worktree,
  workingDirOf,
  worktreeOf,
} from "./worktree.ts";

export async function prepare(workspace: IssueWorkspace, job: Job, signal: AbortSignal): Promise<Worktree> {
  const from = latest(job, "commit");
  const found = worktreeOf(workspace);
  // Any other worktree is from an earlier job, or is behind an attempt that ran on another machine.
  if (found?.claim === job.claim && [found.from, commitIn(found)].includes(from)) {
    await useBaseSettings(workspace, found.fetched ?? found.base);
    keepLeftovers(workspace, found, editedCopies(workspace, found));
    await restoreProtected(workspace, found);
    listRemovedIn(workspace, found.gitDir);
    updateRecord(workspace, found, { from, installed: await copyLocalFiles(workspace, found.installed) });
    return found;
  }
  const obstacle = await cleanUp(workspace, job, { saveAll: true });
  if (obstacle) throw new NonRetryableError(obstacle);
  try {
    return await create(workspace, job, signal);
  } catch (error) {
    await removeWorktree(workspace);
    throw error;
  }
}

async function create(workspace: IssueWorkspace, job: Job, signal: AbortSignal): Promise<Worktree> {
  const { git, context } = workspace;
  const { branch, claim } = job;
  const knownBase = latest(job, "base");
  const from = latest(job, "commit");
  const start = knownBase ? { base: knownBase, tips: [] } : await startingPointOf(context, job, signal);
  const fetched = latest(job, "fetched") ?? start.base;
  await useBaseSettings(workspace, fetched);
  const sparse = await sparseCheckoutOf(context);
  await refuseIfCheckedOutElsewhere(workspace, branch);
  await addWorktree(context.repository, workspace.path, start.base, { checkout: false });
  const gitDirs = await git.run(["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"]);
  const [gitDir = "", commonDir = ""] = gitDirs.split("\n");
  setSparseCheckout(gitDir, sparse);
  listRemovedIn(workspace, gitDir);
  await git.run(["reset", "-q", "--hard"], { signal });
  const base = knownBase ?? (await mergeBlockers(workspace, job, start.base));
  if (context.subfolder && workingDirOf(workspace) === workspace.path)
    context.warn(
      `The base has no folder ${context.subfolder}, so the work and the checks start at the top of the repository.`,
    );
  const onBase = detectCheck(workingDirOf(workspace));

  const parents = latest(job, "parents") ?? (await independent(workspace, [...start.tips, base]));
  const conflicts = await checkOut(workspace, from ? [from] : parents, base);
  const [head = "", tree = ""] = (await git.run(["rev-parse", "HEAD", "HEAD^{tree}"])).split("\n");
  if (sparse) {
    const earlierWork = fields(await git.run(["diff-tree", "-r", "-z", "--name-only", "--no-renames", base, head]));
    await widenTo(workspace, [...(await agentConfigPaths(workspace.context)), ...earlierWork]);
  }
  const submodules = await fillSubmodules(workspace, signal);
  saveIndex(workspace, { gitDir });
  const worktree: Worktree = {
    id: job.issue.id,
    claim,
    branch,
    gitDir,
    commonDir,
    base,
    fetched,
    sparse,
    parents,
    head,
    tree,
    from,
    conflicts,
    ...submodules,
    installed: {},
    generated: {},
    unsaved: false,
    readyAt: 0,
  };
  await moveBranch(workspace, worktree);
  if (head !== base) await restoreProtected(workspace, worktree);
  worktree.installed = await copyLocalFiles(workspace, {});
  // Only now are the secrets of the copied files known.
  if (!knownBase) worktree.parents = await independent(workspace, await beforeSecrets(workspace, worktree, parents));
  await setUp(workspace, worktree, signal).catch(async (error) => {
    await deleteBranchIfEmpty(workspace, worktree);
    throw error;
  });
  // Detect again: if the set-up made a virtual environment, the same command now has a prefix that runs it there.
  const now = detectCheck(workingDirOf(workspace));
  updateRecord(workspace, worktree, { detected: onBase && now?.endsWith(onBase) ? now : onBase, readyAt: Date.now() });
  return worktree;
}

async function setUp(workspace: IssueWorkspace, worktree: Worktree, signal: AbortSignal): Promise<void> {
  const preparation = setUpOf(workspace);
  if (!preparation) return;
  workspace.context.onActivity(worktree.id, `set-up: ${preparation.command}`);
  const { head, fetched = head } = worktree;
  // A set-up gets registry logins only without a worker's files, so earlier work is taken out while it runs. The gate
  // runs it again if that work needs it.
  const takenOut = withholdsLogins(workspace) ? await removableWork(workspace, fetched, head) : [];
  await restoreFiles(workspace, worktree, fetched, takenOut);
  const content = await contentOf(workspace, worktree);
  const before = await content.snapshot();
  const registries = head === fetched || takenOut.length > 0;
  const failure = await runPreparation(workspace, preparation, { signal, registries });
  if (failure && !registries) throwIfLoginIsNeeded(workspace, failure);
  if (failure && !commitIn(worktree)) throw new Error(failure);
  worktree.generated = await writtenSince(workspace, content, before);
  await content.snapshot();
  // If there is earlier work, it may be the cause, so the worker is told and can fix it.
  if (failure) worktree.setUpFailure = failure;
  else worktree.prepared = await describePrepared(workspace, worktree, content);
  await restoreFiles(workspace, worktree, head, takenOut);
  if (takenOut.length > 0) await restoreProtected(workspace, worktree);
}

/** The paths in which two commits differ. None if one is a submodule, whose files `git restore` would leave. */
async function removableWork({ git }: IssueWorkspace, fetched: string, head: string): Promise<string[]> {
  const entries = fields(await git.run(["diff-tree", "-r", "-z", "--no-renames", fetched, head]));
  if (entries.some((entry) => /^:(\d+ )?160000 /.test(entry))) return [];
  return entries.filter((_, at) => at % 2 === 1);
}

async function restoreFiles(
  workspace: IssueWorkspace,
  worktree: Worktree,
  commit: string,
  paths: string[],
): Promise<void> {
  if (paths.length === 0) return;
  resetGitFiles(workspace, worktree);
  const where = ["--staged", "--worktree", "--ignore-skip-worktree-bits"];
  await workspace.git.run(
    ["restore", `--source=${commit}`, ...where, "--pathspec-from-file=-", "--pathspec-file-nul"],
    {
      input: joined(paths.map((path) => `:(literal)${path}`)),
    },
  );
  saveIndex(workspace, worktree);
}

/** Replaces each commit whose history adds a secret with its parents, since it can never be pushed. Its files stay. */
async function beforeSecrets(
  workspace: IssueWorkspace,
  { base, branch }: Worktree,
  commits: string[],
): Promise<string[]> {
  const clean: string[] = [];
  const pending = new Set(commits);
  for (const commit of pending) {
    if ((await secretsAdded(workspace.git, workspace.context.redactor, base, commit)).length === 0) {
      clean.push(commit);
      continue;
    }
    if (commits.includes(commit)) await keepCommit(workspace, branch, commit);
    for (const parent of (await workspace.git.run(["rev-parse", `${commit}^@`])).split("\n")) pending.add(parent);
  }
  return [...clean, base];
}

async function refuseIfCheckedOutElsewhere({ context, path }: IssueWorkspace, branch: string): Promise<void> {
  const { git, withLock } = context.repository;
  const holder = await withLock(() => git.run(["for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`]));
  if (holder && holder !== path)
    throw new NonRetryableError(`${branch} is checked out in ${holder}. Switch to another branch there, and retry.`);
}

async function mergeBlockers(workspace: IssueWorkspace, { after }: Job, base: string): Promise<string> {
  for (const { id, branch, commit } of after) {
    const conflicts = await merge(workspace, commit, `Merge ${branch}`);
    if (conflicts.length === 0) continue;
    const way = `Merge ${branch} into the base, take it off this issue's blockers, and retry.`;
    throw new NonRetryableError(
      `The work on its blocker ${id} conflicts with the rest of its base in ${listOf(conflicts)}. ${way}`,
    );
  }
  return after.length > 0 ? workspace.git.run(["rev-parse", "HEAD"]) : base;
}

/** Those of the commits that no other one contains, in their order. */
async function independent({ git }: IssueWorkspace, commits: string[]): Promise<string[]> {
  const unique = [...new Set(commits)];
  if (unique.length === 1) return unique;
  const heads = await git.run(["merge-base", "--independent", ...unique]);
  return unique.filter((commit) => heads.includes(commit));
}

/** Returns the files that conflict. Their markers stay, for the worker to resolve. */
async function checkOut(workspace: IssueWorkspace, [first, ...others]: string[], base: string): Promise<string[]> {
  if (first && first !== base) await workspace.git.run(["reset", "-q", "--hard", first]);
  const conflicts: string[] = [];
  for (const commit of others) conflicts.push(...(await merge(workspace, commit, "Merge the base into earlier work")));
  return conflicts;
}

async function merge({ git, context }: IssueWorkspace, commit: string, message: string): Promise<string[]> {
  const env = await context.repository.identity();
  const { code, stderr } = await git.attempt(["merge", "-q", "--ff", "--no-edit", "-m", message, commit], { env });
  if (code === 0) return [];
  const conflicts = fields(await git.run(["diff", "-z", "--name-only", "--diff-filter=U"]));
  if (conflicts.length === 0) throw new Error(`git could not merge ${commit}: ${stderr.trim()}`);
  await git.run(["commit", "-q", "--all", "-m", message], { env });
  return conflicts;
}

async function moveBranch(workspace: IssueWorkspace, { branch, head }: Worktree): Promise<void> {
  const { git, context } = workspace;
  const ref = `refs/heads/${branch}`;
  const tip = await commitOf(git, ref);
  if (tip && !(await contains(git, head, tip))) await keepCommit(workspace, branch, tip);
  const env = await context.repository.identity();
  await git.run(["update-ref", "--create-reflog", "-m", "gaffer: prepare", ref, head], { env });
  await git.run(["symbolic-ref", "HEAD", ref]);
}
