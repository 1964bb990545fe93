// The dispatcher's own git. It runs no hook, since a worker could have edited the script behind it.
import { accessSync, constants, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";
import { isFolder } from "../../platform/files/files.ts";
import { commitOf, type Git, gitIn, OWN_IDENTITY } from "../../platform/git/git.ts";
import { type MainCheckout, mainCheckout } from "../../platform/git/worktree.ts";
import { createProcesses, type Environment, type Processes } from "../../platform/process/spawn.ts";
import { gafferHome } from "../../platform/state/state.ts";
import { NOTES_REF } from "../../verification/index.ts";

/** Its `git` runs in the user's checkout, and only reads the files, the index and HEAD there. */
export interface DispatchRepository extends MainCheckout {
  root: string;
  processes: Processes;
  /** The environment for a commit: the user's identity, or ours on a machine that has none. */
  identity(): Promise<Environment>;
}

export interface Remote {
  url: string;
  env?: Environment;
}

const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.splitIndex=false",
  "index.sparse=false",
  "submodule.recurse=false",
  "gc.auto=0",
  "maintenance.auto=false",
  "commit.gpgSign=false",
  "merge.verifySignatures=false",
  "rerere.enabled=false",
];
/** The shell's exit code for a program that it cannot find. */
const NOT_FOUND = 127;
const NETWORK_MS = 300_000;
const NOTE_PUSHES = 8;
export const PUSH = ["push", "-q", "--no-verify", "--no-follow-tags", "--no-recurse-submodules"];

/** `guard` puts the clean and smudge filters that git starts in the sandbox. */
export function openRepository(
  root: string,
  env: Environment,
  guard = (processes: Processes) => processes,
): DispatchRepository {
  // This is how git hands `-c` on to the commands that it starts.
  const given = [env.GIT_CONFIG_PARAMETERS, ...SETTINGS.map((setting) => `'${setting}'`)];
  const processes = guard(createProcesses({ ...env, GIT_CONFIG_PARAMETERS: given.filter(Boolean).join(" ") }));
  const git = gitIn(processes, root);
  let identity: Promise<Environment> | undefined;
  return {
    ...mainCheckout(git, gafferHome(env)),
    root,
    processes,
    identity: () => (identity ??= identityIn(git)),
  };
}

/** Throws a UsageError in git's own words if it refuses the repository, as it does one of another owner. */
export async function checkUsable({ git, root }: DispatchRepository): Promise<void> {
  const { code, stdout, stderr } = await git.attempt(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  if (code === NOT_FOUND) throw new UsageError("git is not installed, or not on the PATH.");
  if (code !== 0) throw new UsageError(`git cannot use the repository ${root}:\n${stderr.trim()}`);
  // An older git prints back the flag that it does not know.
  if (stdout.startsWith("--")) throw new UsageError("Unattended work needs git 2.31 or newer. Upgrade git.");
  try {
    accessSync(stdout.replace(/\n$/, ""), constants.W_OK);
  } catch (error) {
    throw new UsageError(`Work is handed back as a branch, and ${root} cannot take one: ${messageOf(error)}`);
  }
}

export const networkOptions = ({ env }: Remote, signal: AbortSignal) => ({ env, signal, timeoutMs: NETWORK_MS });

export async function contains(git: Git, commit: string, ancestor: string): Promise<boolean> {
  return commit === ancestor || (await git.attempt(["merge-base", "--is-ancestor", ancestor, commit])).code === 0;
}

/** Fetches those of the refs that the remote has, and returns their commits by name. It moves no local ref. */
export async function fetchRefs(repository: DispatchRepository, remote: Remote, refs: string[], signal: AbortSignal) {
  const { git } = repository;
  const options = networkOptions(remote, signal);
  const listing = await git.run(["ls-remote", "--", remote.url, ...refs], options);
  const tips = new Map<string, string>();
  const missing: string[] = [];
  for (const [commit = "", ref = ""] of listing.split("\n").map((line) => line.split("\t"))) {
    if (!refs.includes(ref)) continue;
    tips.set(ref, commit);
    if (!(await commitOf(git, commit))) missing.push(ref);
  }
  if (missing.length > 0) await fetchObjects(repository, remote, missing, signal);
  return tips;
}

/** `wanted` holds refs or commit ids. It moves no local ref. */
export function fetchObjects(
  { git, withLock }: DispatchRepository,
  remote: Remote,
  wanted: string[],
  signal: AbortSignal,
) {
  const flags = ["-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];
  const options = networkOptions(remote, signal);
  return withLock(() => git.run(["fetch", ...flags, "--", remote.url, ...wanted], options));
}

export async function push(
  { git }: DispatchRepository,
  remote: Remote,
  refspec: string,
  signal: AbortSignal,
): Promise<void> {
  const options = networkOptions(remote, signal);
  const commit = /^\+?([0-9a-f]+):/.exec(refspec)?.[1];
  // Git LFS uploads a commit's large files in a hook, and none runs here.
  if (commit && (await holdsLfsObjects(git))) await git.run(["lfs", "push", remote.url, commit], options);
  await git.run([...PUSH, "--", remote.url, refspec], options);
}

async function holdsLfsObjects(git: Git): Promise<boolean> {
  const { code } = await git.attempt(["config", "filter.lfs.clean"]);
  if (code !== 0) return false;
  const commonDir = await git.run(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  const storage = (await git.attempt(["config", "lfs.storage"])).stdout.trim() || "lfs";
  const objects = resolve(commonDir, storage, "objects");
  return isFolder(objects) && readdirSync(objects).length > 0;
}

/** All machines add to one ref, so a push that comes second merges and tries again. */
export async function pushNotes(repository: DispatchRepository, remote: Remote, signal: AbortSignal): Promise<void> {
  const { git, withLock, identity } = repository;
  for (let tries = 1; ; tries++) {
    const theirs = (await fetchRefs(repository, remote, [NOTES_REF], signal)).get(NOTES_REF);
    const merge = ["notes", "--ref", NOTES_REF, "merge", "-q", "--strategy=cat_sort_uniq"];
    try {
      return await withLock(async () => {
        if (theirs) await git.run([...merge, theirs], { env: await identity() });
        await push(repository, remote, `${NOTES_REF}:${NOTES_REF}`, signal);
      });
    } catch (error) {
      if (tries === NOTE_PUSHES || signal.aborted) throw error;
    }
  }
}

async function identityIn(git: Git): Promise<Environment> {
  const { code } = await git.attempt(["-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"]);
  return code === 0 ? {} : OWN_IDENTITY;
}
