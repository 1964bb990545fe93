// The dispatcher's own git. It runs no hook, since a worker could have edited the script behind it.
import { accessSync, constants } from "node:fs";
import { messageOf, UsageError } from "../../core/errors.ts";
import { type Git, gitIn, OWN_IDENTITY } from "../../platform/git/git.ts";
import { type MainCheckout, mainCheckout } from "../../platform/git/worktree.ts";
import { createProcesses, type Environment, type Processes } from "../../platform/process/spawn.ts";
import { gafferHome } from "../../platform/state/state.ts";

/** Its `git` runs in the user's checkout, and only reads the files, the index and HEAD there. */
export interface DispatchRepository extends MainCheckout {
  root: string;
  processes: Processes;
  /** The environment for a commit: the user's identity, or ours on a machine that has none. */
  identity(): Promise<Environment>;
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

export async function contains(git: Git, commit: string, ancestor: string): Promise<boolean> {
  return commit === ancestor || (await git.attempt(["merge-base", "--is-ancestor", ancestor, commit])).code === 0;
}

/** Whether a .gitattributes file in one of the commits names a filter that matches this POSIX expression. */
export async function namesFilter(git: Git, filter: string, commits: string[]): Promise<boolean> {
  const search = ["grep", "-q", "-i", "-E", `filter=(${filter})`, ...commits, "--", ":(top,glob)**/.gitattributes"];
  return (await git.attempt(search)).code === 0;
}

async function identityIn(git: Git): Promise<Environment> {
  const { code } = await git.attempt(["-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"]);
  return code === 0 ? {} : OWN_IDENTITY;
}

/** A setting as the user's own git has it, without the dispatcher's overrides. Undefined if it is not set. */
export async function userSetting(
  { repository, hostEnv }: { repository: DispatchRepository; hostEnv: Environment },
  key: string,
  type: "bool" | "path",
): Promise<string | undefined> {
  const env = { GIT_CONFIG_PARAMETERS: hostEnv.GIT_CONFIG_PARAMETERS };
  const { code, stdout } = await repository.git.attempt(["config", `--type=${type}`, key], { env });
  return code === 0 ? stdout.replace(/\n$/, "") : undefined;
}
