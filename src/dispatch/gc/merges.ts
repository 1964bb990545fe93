// Decides whether a commit of an issue has been merged.
import { commitOf, fields, type Git } from "../../platform/git/git.ts";
import { isForgeBoard, type Job, latest } from "../job.ts";
import type { StepContext } from "../steps/context.ts";
import { openRemote, type Remote } from "../steps/remote.ts";
import { contains } from "../steps/repository.ts";
import type { Forge } from "../tracker.ts";

export type MergeContext = Pick<StepContext, "repository" | "config" | "trackerFor">;

export type Merges = Awaited<ReturnType<typeof openMerges>>;

interface Base {
  name: string;
  commit: string;
  /** For a branch that is a base only because it is checked out: the commit at which it was created. */
  createdAt?: string;
}

const USUAL_TRUNKS = ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"];
const MAX_SQUASH_CANDIDATES = 50;

/** The commit that holds a finished job's work. Undefined if it changed nothing. */
export const workOf = (job: Job): string | undefined => job.saved ?? latest(job, "commit");

export async function openMerges({ repository, config, trackerFor }: MergeContext, signal: AbortSignal) {
  const { git } = repository;
  const named = config.settings.dispatch?.base;
  const trunks = await basesNamed(git, named ? [named] : USUAL_TRUNKS);
  const localBases = named ? trunks : [...trunks, ...(await checkedOutBases(git))];
  const forgeBases = new Map<Forge, Promise<{ remote: Remote; bases: Base[] }>>();

  async function fetchBase(forge: Forge) {
    const address = await forge.remote();
    const remote = openRemote(repository, address, signal);
    const name = named ?? address.defaultBranch;
    const commit = await remote.fetchRef(`refs/heads/${name}`);
    return { remote, bases: commit ? [{ name, commit }] : [] };
  }

  async function mergedInto(bases: readonly Base[], job: Job, commit: string): Promise<string | undefined> {
    for (const base of bases) {
      // Someone made this branch from the work, to try it.
      if (base.createdAt && (await contains(git, base.createdAt, commit))) continue;
      if (await contains(git, base.commit, commit)) return `${base.name} contains it`;
      if (commit === workOf(job) && (await isSquashedInto(git, base.commit, commit)))
        return `${base.name} has a commit with the same changes`;
    }
    return undefined;
  }

  return {
    /** The commits of the local branches that are meant to last. */
    trunks: trunks.map(({ commit }) => commit),
    /** Says how the commit was merged. Undefined if it was not. Throws if the job's forge cannot be asked. */
    async howMerged(job: Job, commit: string): Promise<string | undefined> {
      const forge = isForgeBoard(job.board) ? (await trackerFor(job.board))?.forge : undefined;
      if (!forge) return mergedInto(localBases, job, commit);
      const fetching = forgeBases.get(forge) ?? fetchBase(forge);
      forgeBases.set(forge, fetching);
      const { remote, bases } = await fetching;
      const url = await mergedPullOf(forge, job);
      // GitHub and Gitea leave this ref at the commit that they merged, even if the branch moves or is deleted.
      const head = url && (await remote.fetchRef(`refs/pull/${url.split("/").at(-1)}/head`));
      if (head && (await contains(git, head, commit))) return `${url} merged it`;
      return mergedInto(bases, job, commit);
    },
  };
}

async function mergedPullOf(forge: Forge, { review, pullUrl, branch }: Job): Promise<string | undefined> {
  if (review?.ended === "merged") return pullUrl;
  const pull = await forge.findPull(branch);
  return pull?.state === "merged" ? pull.url : undefined;
}

/** Those of the branches that exist, with their upstreams. None of Gaffer's own branches is a base. */
async function basesNamed(git: Git, names: readonly string[]): Promise<Base[]> {
  const bases: Base[] = [];
  for (const rev of names.flatMap((name) => [name, `${name.replace(/^refs\/heads\//, "")}@{upstream}`])) {
    const found = await git.attempt(["rev-parse", "-q", "--verify", "--symbolic-full-name", "--end-of-options", rev]);
    const ref = found.stdout.trim();
    const [, name] = /^refs\/(?:heads|remotes)\/(.+)$/.exec(ref) ?? [];
    if (!name || /^refs\/(heads|remotes\/[^/]+)\/gaffer\//.test(ref)) continue;
    const commit = await commitOf(git, ref);
    if (commit) bases.push({ name, commit });
  }
  return bases;
}

async function checkedOutBases(git: Git): Promise<Base[]> {
  const bases = await basesNamed(git, ["HEAD"]);
  for (const base of bases) {
    const { stdout } = await git.attempt(["rev-list", "--walk-reflogs", "--end-of-options", base.name, "--"]);
    base.createdAt = stdout.trim().split("\n").at(-1) || base.commit;
  }
  return bases;
}

/** Whether some commit of the base has every file that `commit` changes exactly as `commit` has it. */
async function isSquashedInto(git: Git, base: string, commit: string): Promise<boolean> {
  const differing = async (from: string) =>
    fields(await git.run(["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, commit]));
  const fork = (await git.attempt(["merge-base", base, commit])).stdout.trim();
  const changed = new Set(fork ? await differing(fork) : []);
  const [first] = changed;
  if (first === undefined) return false;
  const listing = await git.run(["--literal-pathspecs", "rev-list", "--reverse", base, `^${commit}`, "--", first]);
  const candidates = listing.split("\n").filter(Boolean).slice(0, MAX_SQUASH_CANDIDATES);
  for (const candidate of [base, ...candidates]) {
    if (!(await differing(candidate)).some((path) => changed.has(path))) return true;
  }
  return false;
}
