// Makes a new worktree: the base, with the work so far merged in, the checkout's local files and the set-up.
import { listOf } from "../../core/util/text.ts";
import { commitOf, fields } from "../../platform/git/git.ts";
import { addWorktree } from "../../platform/git/worktree.ts";
import { detectCheck } from "../../verification/index.ts";
import { secretsAdded } from "../committed-secrets.ts";
import { type Job, latest } from "../job.ts";
import { listRemovedIn, useBaseSettings } from "./base-settings.ts";
import { throwIfCheckCannotStart } from "./check-faults.ts";
import { keepCommit } from "./content.ts";
import { forgeRemoteOf, NonRetryableError } from "./context.ts";
import { describeEncrypted } from "./encrypted-files.ts";
import { setUp } from "./first-set-up.ts";
import { agentConfigPaths, copyLocalFiles } from "./local-files.ts";
import { fillSubmodules } from "./nested.ts";
import { agentConfigAmong, protectedAmong, restoreProtected } from "./protection.ts";
import { usesLfs } from "./remote.ts";
import { contains } from "./repository.ts";
import { createCommit, lacksSignature, signsCommits } from "./signing.ts";
import { sparseCheckoutOf, widenTo } from "./sparse.ts";
import type { StartingPoint } from "./starting-point.ts";
import {
  copyEncryptionKeys,
  deleteBranchIfEmpty,
  type IssueWorkspace,
  saveIndex,
  setSparseCheckout,
  updateRecord,
  type Worktree,
  workingDirOf,
} from "./worktree.ts";

/** Conflicts stay in the files. The worktree has no record until `makeReady`. */
export async function checkOutWork(
  workspace: IssueWorkspace,
  job: Job,
  start: StartingPoint,
  signal: AbortSignal,
): Promise<Worktree> {
  const { git, context } = workspace;
  const { branch, claim } = job;
  const knownBase = latest(job, "base");
  const from = latest(job, "commit");
  const fetched = latest(job, "fetched") ?? start.base;
  await useBaseSettings(workspace, fetched);
  const sparse = await sparseCheckoutOf(context);
  await refuseIfCheckedOutElsewhere(workspace, branch);
  await addWorktree(context.repository, workspace.path, start.base, { checkout: false });
  const gitDirs = await git.run(["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"]);
  const [gitDir = "", commonDir = ""] = gitDirs.split("\n");
  setSparseCheckout(gitDir, sparse);
  listRemovedIn(workspace, gitDir);
  copyEncryptionKeys(workspace, gitDir);
  await fetchLargeFiles(workspace, job, [start.base, ...start.tips, ...job.after.map(({ commit }) => commit)], signal);
  await git.run(["reset", "-q", "--hard"], { signal });
  const base = knownBase ?? (await mergeBlockers(workspace, job, start.base));
  if (context.subfolder && workingDirOf(workspace) === workspace.path)
    context.warn(
      `The base has no folder ${context.subfolder}, so the work and the checks start at the top of the repository.`,
    );
  const detected = detectCheck(workingDirOf(workspace));

  const peoples = start.pushed ? await peoplesChanges(workspace, start.pushed, base) : undefined;
  const parents = latest(job, "parents") ?? (await independent(workspace, [...start.tips, base]));
  const conflicts = await checkOut(workspace, from ? [from] : parents, base);
  const [head = "", tree = ""] = (await git.run(["rev-parse", "HEAD", "HEAD^{tree}"])).split("\n");
  if (sparse) {
    const earlierWork = fields(await git.run(["diff-tree", "-r", "-z", "--name-only", "--no-renames", base, head]));
    await widenTo(workspace, [...(await agentConfigPaths(workspace.context)), ...earlierWork]);
  }
  const submodules = await fillSubmodules(workspace, signal);
  saveIndex(workspace, { gitDir });
  return {
    id: job.issue.id,
    claim,
    branch,
    gitDir,
    commonDir,
    base,
    fetched,
    pushed: start.pushed,
    peoples,
    detected,
    encrypted: await describeEncrypted(workspace, base),
    sparse,
    parents,
    head,
    tree,
    startTree: !from && start.pushed && parents.every((one) => one === start.pushed || one === base) ? tree : undefined,
    from,
    conflicts,
    ...submodules,
    installed: {},
    generated: {},
    unsaved: false,
    readyAt: 0,
  };
}

export async function makeReady(workspace: IssueWorkspace, job: Job, worktree: Worktree, signal: AbortSignal) {
  const { head, base, parents, detected: onBase } = worktree;
  await moveBranch(workspace, worktree);
  if (head !== base) await restoreProtected(workspace, worktree);
  worktree.installed = await copyLocalFiles(workspace, {});
  // Only now are the secrets of the copied files known.
  if (!latest(job, "base"))
    worktree.parents = await independent(workspace, await pushable(workspace, worktree, parents));
  try {
    await setUp(workspace, worktree, signal);
    await throwIfCheckCannotStart(workspace, worktree, signal);
  } catch (error) {
    await deleteBranchIfEmpty(workspace, worktree);
    throw error;
  }
  // Detect again: if the set-up made a virtual environment, the same command now has a prefix that runs it there.
  const now = detectCheck(workingDirOf(workspace));
  const isSame = onBase && now?.endsWith(onBase.replace(/^python3 /, "python "));
  updateRecord(workspace, worktree, { detected: isSame ? now : onBase, readyAt: Date.now() });
}

/** The forge's login is needed for these, and a checkout would ask for them without it. */
async function fetchLargeFiles({ context }: IssueWorkspace, job: Job, commits: string[], signal: AbortSignal) {
  if (await usesLfs(context.repository.git, commits))
    await (await forgeRemoteOf(context, job.board, signal))?.fetchLargeFiles(commits);
}

/** No worker's change to a protected path is ever pushed, so any on the forge's branch is a person's. */
async function peoplesChanges(workspace: IssueWorkspace, pushed: string, base: string): Promise<Worktree["peoples"]> {
  const { git, context } = workspace;
  const changed = await git.attempt(["diff", "-z", "--name-only", "--no-renames", `${base}...${pushed}`, "--"]);
  const files = fields(changed.stdout).map((path) => ({ path }));
  const paths = (await protectedAmong(context, files)).map(({ path }) => path);
  if (paths.length === 0) return undefined;
  await checkOut(workspace, [pushed, base], base);
  const commit = await git.run(["rev-parse", "HEAD"]);
  await git.run(["reset", "-q", "--hard", base]);
  return { commit, agentConfig: await agentConfigAmong(context, paths) };
}

/**
 * Replaces with its parents each commit that must not be pushed: one whose history adds a secret, and one of ours that
 * could not be signed. Its files stay.
 */
async function pushable(
  workspace: IssueWorkspace,
  { base, branch, pushed }: Worktree,
  commits: string[],
): Promise<string[]> {
  const { git, context } = workspace;
  const clean: string[] = [];
  const pending = new Set(commits);
  for (const commit of pending) {
    const addsSecret = (await secretsAdded(git, context.redactor, { base, pushed }, commit)).length > 0;
    const isUnsigned =
      !(await contains(git, pushed ?? base, commit)) && commit !== base && (await lacksSignature(context, commit));
    if (!addsSecret && !isUnsigned) {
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
    const conflicts = await signedMerge(workspace, commit, `Merge ${branch}`);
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

/** For a merge commit that is pushed. It is signed afterwards, as a signing program must not start in the worktree. */
async function signedMerge(workspace: IssueWorkspace, other: string, message: string): Promise<string[]> {
  const { git, context } = workspace;
  const before = await git.run(["rev-parse", "HEAD"]);
  const conflicts = await merge(workspace, other, message);
  if (conflicts.length > 0 || !(await signsCommits(context))) return conflicts;
  const [head, tree = ""] = (await git.run(["rev-parse", "HEAD", "HEAD^{tree}"])).split("\n");
  if (head === before || head === other) return [];
  const { commit, fault } = await createCommit(context, { tree, parents: [before, other], message, sign: true });
  if (fault) throw fault;
  await git.run(["reset", "-q", "--soft", commit], { env: await context.repository.identity() });
  return [];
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
