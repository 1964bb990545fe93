// Gaffer's branches and refs in the user's repository. Removing one never leaves a job's commit without a ref.
import { join } from "node:path";
import { entriesOf, readText } from "../../platform/files/files.ts";
import { commitOf, type Git } from "../../platform/git/git.ts";
import { type Job, latest } from "../job.ts";
import { contains, type DispatchRepository } from "../steps/repository.ts";
import type { Finding } from "./finding.ts";

const SAVED = "refs/gaffer/saved";
/** Holds the commit of a merged branch that no local trunk contains, as after a squash. */
const MERGED = "refs/gaffer/merged";

/** The files in which git names the branch of a rebase or bisection, during which HEAD is detached. */
const IN_PROGRESS = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];

/** The commits of the refs below a prefix, by the refs' names. */
export async function refsBelow(git: Git, prefix: string, flags: string[] = []): Promise<Map<string, string>> {
  const listing = await git.run(["for-each-ref", "--format=%(refname) %(objectname)", ...flags, prefix]);
  return new Map([...listing.matchAll(/^(.+) (\w+)$/gm)].map(([, ref = "", commit = ""]) => [ref, commit]));
}

/** The worktree that has the branch checked out, or is rebasing or bisecting it. Hold the repository's lock. */
export async function userOf(git: Git, branch: string): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  const holder = await git.run(["for-each-ref", "--format=%(worktreepath)", ref]);
  if (holder) return holder;
  const common = await git.run(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  const linked = entriesOf(join(common, "worktrees")).map(({ name }) => join(common, "worktrees", name));
  const namesIt = (file: string) => [ref, branch].includes(readText(file)?.trim() ?? "");
  return [common, ...linked].find((gitDir) => IN_PROGRESS.some((name) => namesIt(join(gitDir, name))));
}

/** Throws if the branch is in use, or no longer at `tip`. */
export function deleteBranch({ git, withLock }: DispatchRepository, branch: string, tip: string): Promise<void> {
  return withLock(async () => {
    const user = await userOf(git, branch);
    if (user) throw new Error(`${branch} is checked out in ${user}.`);
    await git.run(["update-ref", "--no-deref", "-d", `refs/heads/${branch}`, tip]);
    await git.attempt(["config", "--remove-section", `branch.${branch}`]);
  });
}

/**
 * Gives the branch's commit, and the job's own, another ref unless a trunk has them. The dashboard's diff, the
 * attestation and the issues that this one blocks all name the job's commit.
 */
export async function keepCommitsOf(git: Git, job: Job, tip: string, trunks: readonly string[]): Promise<void> {
  async function keep(prefix: string, commit: string, holders: readonly string[]): Promise<void> {
    for (const holder of holders) if (await contains(git, holder, commit)) return;
    await git.run(["update-ref", `${prefix}/${job.branch}/${commit.slice(0, 12)}`, commit]);
  }
  await keep(MERGED, tip, trunks);
  for (const commit of new Set([latest(job, "commit"), job.saved])) {
    if (commit && (await commitOf(git, commit))) await keep(SAVED, commit, [tip, ...trunks]);
  }
}

export async function* savedRefs(git: Git, trunks: readonly string[]): AsyncGenerator<Finding> {
  const inTrunk = trunks.map((trunk) => `--merged=${trunk}`);
  for (const prefix of [SAVED, MERGED]) {
    const needless = trunks.length > 0 ? await refsBelow(git, prefix, inTrunk) : new Map<string, string>();
    for (const [name, commit] of needless) {
      const remove = () => git.run(["update-ref", "--no-deref", "-d", name, commit]);
      yield { kind: "ref", name, reason: "the base contains its commit", remove };
    }
    const others = [...(await refsBelow(git, prefix)).keys()].filter((name) => !needless.has(name));
    if (prefix === SAVED) {
      for (const name of others) yield { kind: "ref", name, reason: "it may be the only copy of its commit" };
    } else if (others.length > 0) {
      yield { kind: "ref", name: `${MERGED}/`, reason: "it holds the merged commits that the local base lacks" };
    }
  }
}
