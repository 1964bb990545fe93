// From a claim to a worktree that is ready for a worker.
import { dirname } from "node:path";
import { listOf } from "../../core/text.ts";
import { detectCheck } from "../../features/verify/index.ts";
import { commitOf, fields, joined } from "../../platform/git.ts";
import { makePrivateDir } from "../../platform/state.ts";
import { secretsAdded } from "../committed-secrets.ts";
import { type Job, latest } from "../job.ts";
import { listRemovedIn, useBaseSettings } from "./base-settings.ts";
import { bootstrap, governingPaths } from "./bootstrap.ts";
import { commitIn, contentOf, keepCommit } from "./content.ts";
import { editedCopies, keepLeftovers } from "./leftovers.ts";
import { fillSubmodules } from "./nested.ts";
import { originOf } from "./origin.ts";
import { restoreProtected } from "./protection.ts";
import { describePrepared } from "./rebuild.ts";
import { throwIfLoginIsNeeded, withholdsLogins } from "./registry-logins.ts";
import { contains } from "./repository.ts";
import { runPreparation, setUpOf, writtenSince } from "./set-up.ts";
import { sparsenessOf, widenTo } from "./sparse.ts";
import { clearAway } from "./tidy.ts";
import { Hopeless } from "./workshop.ts";
import {
  dropIfEmpty,
  keepIndex,
  reclaim,
  record,
  removeWorktree,
  type Site,
  setSparseness,
  startOf,
  type Worktree,
  worktreeOf,
} from "./worktree.ts";

export async function prepare(site: Site, job: Job, signal: AbortSignal): Promise<Worktree> {
  const from = latest(job, "commit");
  const found = worktreeOf(site);
  // Anything else is left from an earlier claim, or has been overtaken on another machine.
  if (found?.claim === job.claim && [found.from, commitIn(found)].includes(from)) {
    await useBaseSettings(site, found.fetched ?? found.base);
    keepLeftovers(site, found, editedCopies(site, found));
    await restoreProtected(site, found);
    listRemovedIn(site, found.gitDir);
    record(site, found, { from, installed: await bootstrap(site, found.installed) });
    return found;
  }
  const obstacle = await clearAway(site, job, { saveAll: true });
  if (obstacle) throw new Hopeless(obstacle);
  try {
    return await create(site, job, signal);
  } catch (error) {
    await removeWorktree(site);
    throw error;
  }
}

async function create(site: Site, job: Job, signal: AbortSignal): Promise<Worktree> {
  const { git, shop } = site;
  const { branch, claim } = job;
  const [known, from] = [latest(job, "base"), latest(job, "commit")];
  const origin = known ? { base: known, tips: [] } : await originOf(shop, job, signal);
  const fetched = latest(job, "fetched") ?? origin.base;
  await useBaseSettings(site, fetched);
  const sparse = await sparsenessOf(shop);
  await addWorktree(site, branch, origin.base);
  const places = await git.run(["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"]);
  const [gitDir = "", commonDir = ""] = places.split("\n");
  setSparseness(gitDir, sparse);
  listRemovedIn(site, gitDir);
  await git.run(["reset", "-q", "--hard"], { signal });
  const base = known ?? (await mergeBlockers(site, job, origin.base));
  if (shop.subfolder && startOf(site) === site.path)
    shop.warn(
      `The base has no folder ${shop.subfolder}, so the work and the checks start at the top of the repository.`,
    );
  const onBase = detectCheck(startOf(site));

  const parents = latest(job, "parents") ?? (await independent(site, [...origin.tips, base]));
  const conflicts = await checkOut(site, from ? [from] : parents, base);
  const [head = "", tree = ""] = (await git.run(["rev-parse", "HEAD", "HEAD^{tree}"])).split("\n");
  if (sparse) {
    const earlierWork = fields(await git.run(["diff-tree", "-r", "-z", "--name-only", "--no-renames", base, head]));
    await widenTo(site, [...(await governingPaths(site.shop)), ...earlierWork]);
  }
  const submodules = await fillSubmodules(site, signal);
  keepIndex(site, { gitDir });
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
  await moveBranch(site, worktree);
  if (head !== base) await restoreProtected(site, worktree);
  worktree.installed = await bootstrap(site, {});
  // Only now are the secrets of the copied files known.
  if (!known) worktree.parents = await independent(site, await beforeSecrets(site, worktree, parents));
  await setUp(site, worktree, signal).catch(async (error) => {
    await dropIfEmpty(site, worktree);
    throw error;
  });
  // The set-up may have made the virtual environment that the same command runs in.
  const now = detectCheck(startOf(site));
  record(site, worktree, { detected: onBase && now?.endsWith(onBase) ? now : onBase, readyAt: Date.now() });
  return worktree;
}

async function setUp(site: Site, worktree: Worktree, signal: AbortSignal): Promise<void> {
  const preparation = setUpOf(site);
  if (!preparation) return;
  site.shop.onActivity(worktree.id, `set-up: ${preparation.command}`);
  const { head, fetched = head } = worktree;
  // To have its logins, it runs with the work taken out. The gate runs it again if the work calls for that.
  const takenOut = withholdsLogins(site) ? await removableWork(site, fetched, head) : [];
  await restoreFiles(site, worktree, fetched, takenOut);
  const content = await contentOf(site, worktree);
  const before = await content.snapshot();
  const registries = head === fetched || takenOut.length > 0;
  const failure = await runPreparation(site, preparation, { signal, registries });
  if (failure && !registries) throwIfLoginIsNeeded(site, failure);
  if (failure && !commitIn(worktree)) throw new Error(failure);
  worktree.generated = await writtenSince(site, content, before);
  await content.snapshot();
  // Earlier work may be the cause, and only a worker can mend that.
  if (failure) worktree.setUpFailure = failure;
  else worktree.prepared = await describePrepared(site, worktree, content);
  await restoreFiles(site, worktree, head, takenOut);
  if (takenOut.length > 0) await restoreProtected(site, worktree);
}

/** The paths in which two commits differ. None if one is a submodule, whose files `git restore` would leave. */
async function removableWork({ git }: Site, fetched: string, head: string): Promise<string[]> {
  const entries = fields(await git.run(["diff-tree", "-r", "-z", "--no-renames", fetched, head]));
  if (entries.some((entry) => /^:(\d+ )?160000 /.test(entry))) return [];
  return entries.filter((_, at) => at % 2 === 1);
}

async function restoreFiles(site: Site, worktree: Worktree, commit: string, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  reclaim(site, worktree);
  const where = ["--staged", "--worktree", "--ignore-skip-worktree-bits"];
  await site.git.run(["restore", `--source=${commit}`, ...where, "--pathspec-from-file=-", "--pathspec-file-nul"], {
    input: joined(paths.map((path) => `:(literal)${path}`)),
  });
  keepIndex(site, worktree);
}

/** A commit whose history adds a secret can never be published, so its parents take its place. Its files stay. */
async function beforeSecrets(site: Site, { base, branch }: Worktree, commits: string[]): Promise<string[]> {
  const clean: string[] = [];
  const pending = new Set(commits);
  for (const commit of pending) {
    if ((await secretsAdded(site.git, site.shop.redactor, base, commit)).length === 0) {
      clean.push(commit);
      continue;
    }
    if (commits.includes(commit)) await keepCommit(site, branch, commit);
    for (const parent of (await site.git.run(["rev-parse", `${commit}^@`])).split("\n")) pending.add(parent);
  }
  return [...clean, base];
}

function addWorktree({ shop, path }: Site, branch: string, start: string): Promise<unknown> {
  const { git, inTurn } = shop.repository;
  makePrivateDir(dirname(path));
  return inTurn(async () => {
    const holder = await git.run(["for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`]);
    if (holder && holder !== path)
      throw new Hopeless(`${branch} is checked out in ${holder}. Switch to another branch there, and retry.`);
    // Twice, so that it takes the place of a record whose folder is gone.
    await git.run(["worktree", "add", "-q", "--force", "--force", "--detach", "--no-checkout", "--", path, start]);
  });
}

async function mergeBlockers(site: Site, { after }: Job, base: string): Promise<string> {
  for (const { id, branch, commit } of after) {
    const conflicts = await merge(site, commit, `Merge ${branch}`);
    if (conflicts.length === 0) continue;
    const way = `Merge ${branch} into the base, take it off this issue's blockers, and retry.`;
    throw new Hopeless(
      `The work on its blocker ${id} conflicts with the rest of its base in ${listOf(conflicts)}. ${way}`,
    );
  }
  return after.length > 0 ? site.git.run(["rev-parse", "HEAD"]) : base;
}

/** Those of the commits that no other one contains, in their order. */
async function independent({ git }: Site, commits: string[]): Promise<string[]> {
  const unique = [...new Set(commits)];
  if (unique.length === 1) return unique;
  const heads = await git.run(["merge-base", "--independent", ...unique]);
  return unique.filter((commit) => heads.includes(commit));
}

/** Returns the files that conflict. Their markers stay, for the worker to resolve. */
async function checkOut(site: Site, [first, ...others]: string[], base: string): Promise<string[]> {
  if (first && first !== base) await site.git.run(["reset", "-q", "--hard", first]);
  const conflicts: string[] = [];
  for (const commit of others) conflicts.push(...(await merge(site, commit, "Merge the base into earlier work")));
  return conflicts;
}

async function merge({ git, shop }: Site, commit: string, message: string): Promise<string[]> {
  const env = await shop.repository.identity();
  const { code, stderr } = await git.attempt(["merge", "-q", "--ff", "--no-edit", "-m", message, commit], { env });
  if (code === 0) return [];
  const conflicts = fields(await git.run(["diff", "-z", "--name-only", "--diff-filter=U"]));
  if (conflicts.length === 0) throw new Error(`git could not merge ${commit}: ${stderr.trim()}`);
  await git.run(["commit", "-q", "--all", "-m", message], { env });
  return conflicts;
}

async function moveBranch(site: Site, { branch, head }: Worktree): Promise<void> {
  const { git, shop } = site;
  const ref = `refs/heads/${branch}`;
  const tip = await commitOf(git, ref);
  if (tip && !(await contains(git, head, tip))) await keepCommit(site, branch, tip);
  const env = await shop.repository.identity();
  await git.run(["update-ref", "--create-reflog", "-m", "gaffer: prepare", ref, head], { env });
  await git.run(["symbolic-ref", "HEAD", ref]);
}
