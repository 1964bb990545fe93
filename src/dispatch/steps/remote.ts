// Fetches from a git remote, and pushes to it. A fetch moves no local ref.
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { isFolder } from "../../platform/files/files.ts";
import { commitOf, type Git } from "../../platform/git/git.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { NOTES_REF } from "../../verification/index.ts";
import { type DispatchRepository, namesFilter } from "./repository.ts";

export interface RemoteAddress {
  url: string;
  /** The variables that git needs to log in. */
  env?: Environment;
}

export type Remote = ReturnType<typeof openRemote>;

const NETWORK_MS = 300_000;
const NOTE_PUSHES = 8;
const FETCH = ["fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];
const PUSH = ["push", "-q", "--no-verify", "--no-follow-tags", "--no-recurse-submodules"];

export function openRemote(
  { git, withLock, identity }: DispatchRepository,
  { url, env }: RemoteAddress,
  signal: AbortSignal,
) {
  const options = { env, signal, timeoutMs: NETWORK_MS };
  /** Runs a git command that takes the remote's address, and then refs or commit ids. */
  const run = (command: string[], refs: string[]) => git.run([...command, "--", url, ...refs], options);
  const fetchObjects = (wanted: string[]) => withLock(() => run(FETCH, wanted));

  /** Fetches those of the refs that the remote has, and returns their commits by name. */
  async function fetchRefs(refs: string[]) {
    const listing = await run(["ls-remote"], refs);
    const tips = new Map<string, string>();
    const missing: string[] = [];
    for (const [commit = "", ref = ""] of listing.split("\n").map((line) => line.split("\t"))) {
      if (!refs.includes(ref)) continue;
      tips.set(ref, commit);
      if (!(await commitOf(git, commit))) missing.push(ref);
    }
    if (missing.length > 0) await fetchObjects(missing);
    return tips;
  }

  /** Fetches those of the commits that this clone lacks. */
  async function fetchCommits(commits: (string | undefined)[]): Promise<void> {
    for (const commit of commits) {
      if (commit && !(await commitOf(git, commit))) await fetchObjects([commit]);
    }
  }

  /** Fetches the Git LFS objects of these commits. If that fails, the checkout asks the user's own remote, or says why not. */
  async function fetchLargeFiles(commits: string[]): Promise<void> {
    await git.attempt(["lfs", "fetch", url, ...commits], options);
  }

  /** The commits of the branches that match these patterns, by name. Nothing is fetched. */
  async function branches(patterns: string[]): Promise<Map<string, string>> {
    const listing = await run(["ls-remote", "--heads"], patterns);
    return new Map(
      [...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, commit = "", name = ""]) => [name, commit]),
    );
  }

  /** Fetches one ref, and returns its commit. Undefined if the remote lacks it. */
  const fetchRef = async (ref: string) => (await fetchRefs([ref])).get(ref);

  async function push(refspec: string): Promise<void> {
    const commit = /^\+?([0-9a-f]+):/.exec(refspec)?.[1];
    // Git LFS uploads a commit's large files in a hook, and none runs here.
    if (commit && (await holdsLfsObjects(git))) await git.run(["lfs", "push", url, commit], options);
    await run(PUSH, [refspec]);
  }

  /** Replaces a ref, but only while it is at the commit that `lease` names, as in `<ref>:<commit>`. */
  const forcePush = (lease: string, refspecs: string[]) => run([...PUSH, `--force-with-lease=${lease}`], refspecs);

  /** All machines add to one ref, so a push that comes second merges and tries again. */
  async function pushNotes(): Promise<void> {
    for (let tries = 1; ; tries++) {
      const theirs = await fetchRef(NOTES_REF);
      const merge = ["notes", "--ref", NOTES_REF, "merge", "-q", "--strategy=cat_sort_uniq"];
      try {
        return await withLock(async () => {
          if (theirs) await git.run([...merge, theirs], { env: await identity() });
          await push(`${NOTES_REF}:${NOTES_REF}`);
        });
      } catch (error) {
        if (tries === NOTE_PUSHES || signal.aborted) throw error;
      }
    }
  }

  return { branches, fetchCommits, fetchLargeFiles, fetchRefs, fetchRef, push, forcePush, pushNotes };
}

const hasLfs = async (git: Git) => (await git.attempt(["config", "filter.lfs.clean"])).code === 0;

/** Whether Git LFS is set up, and one of these commits keeps files in it. */
export async function usesLfs(git: Git, commits: string[]): Promise<boolean> {
  return (await hasLfs(git)) && (await namesFilter(git, "lfs", commits));
}

async function holdsLfsObjects(git: Git): Promise<boolean> {
  if (!(await hasLfs(git))) return false;
  const commonDir = await git.run(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  const storage = (await git.attempt(["config", "lfs.storage"])).stdout.trim() || "lfs";
  const objects = resolve(commonDir, storage, "objects");
  return isFolder(objects) && readdirSync(objects).length > 0;
}
