// A sandboxed command can make a repository, or change a script that one names, and git starts what a repository names.
// So the harness's git starts no hook, monitor or transport. Filters have no such switch, so git reads and writes
// working files in a sandbox of its own. It cannot share that of the commands: it has to see the files that deny rules
// hide, and to write to the harness's store.
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { wordList } from "../../core/util/text.ts";
import { isInside, onlyAbsolute, pathsIn } from "../files/files.ts";
import { realPath } from "../files/real-path.ts";
import { scratchFolder } from "../files/scratch-folder.ts";
import { gitTopOf, repositoryAt } from "../git/layout.ts";
import type { Environment, Processes, Program } from "../process/spawn.ts";
import { isExecutable } from "../program.ts";
import { secretLocations } from "../secrets/locations.ts";
import { gafferHome, userHome } from "../state/state.ts";
import { probeSandbox } from "./backend/probe.ts";
import { type VariableConfig, withoutLoginVariables } from "./credentials/variables.ts";
import { type AccessRule, byPrecedence, rulesOf } from "./policy/access-rules.ts";
import { temporaryFolders } from "./policy/writable-folders.ts";
import { pathOutside, withPathOutside } from "./search-path.ts";

export interface HarnessPlace {
  cwd: string;
  /** The other folders that commands can write to. */
  working?: readonly string[];
  /** Names more variables to withhold from filters. */
  config?: VariableConfig;
  warn(text: string): void;
}

const NO_PROGRAMS = "'core.hooksPath=/dev/null' 'core.fsmonitor=false' 'log.showSignature=false'";
/** As the harness uses them, these start no filter. Every other subcommand is confined. */
const WITHOUT_FILTERS = wordList(`
  branch cat-file check-attr check-ignore config for-each-ref init ls-tree merge-base merge-file notes reflog rev-list
  rev-parse symbolic-ref update-ref`);
/** The folders in `.git` to which the filters of Git LFS and git-annex write. */
const FILTER_STORES = ["lfs", "annex"];
const PREFIX = "--prefix=";

/** Returns a function that starts any of the harness's programs. */
export async function guardHarness(plain: Processes, place: HarnessPlace): Promise<Processes["spawn"]> {
  const { env } = plain;
  const { cwd, working = [], config = { settings: {} } } = place;
  const top = gitTopOf(cwd) ?? cwd;
  const writable = [cwd, ...working];
  const outside = withPathOutside(plain, writable);
  // A confined git keeps the whole PATH, on which it looks for the user's filters.
  const git = pathOutside(env, writable)
    .map((folder) => join(folder, "git"))
    .find(isExecutable);
  const withheld = withoutLoginVariables(env, config);
  const common = [
    ...rulesOf("write", temporaryFolders(env)),
    // These stay read-only even when they lie in a temporary folder.
    ...rulesOf(
      "read",
      onlyAbsolute([userHome(env), gafferHome(env), scratchFolder(env), top, repositoryAt(cwd)?.shared]),
    ),
    // A hidden file of the checkout would be recorded as deleted.
    ...rulesOf("none", secretLocations(env)).filter(({ path }) => !isInside(top, path)),
  ];
  const found = await probeSandbox(plain, byPrecedence(common), false);
  if (!("wrap" in found)) {
    place.warn(`git's filters cannot be confined, and a sandboxed command may have set one in ${top}. ${found.cause}`);
  }

  return (program) => {
    const { command } = program;
    if (typeof command === "string" || command[0] !== "git") return outside.spawn(program);
    const args = command.slice(1);
    if (!git || !("wrap" in found) || !mayStartFilter(args)) return outside.spawn(withNoPrograms(program, env));
    const prefix = found.wrap(byPrecedence([...common, ...outputsOf(args, program)]));
    const confined = { ...program, command: [...prefix, git, ...args], env: { ...program.env, ...withheld } };
    return plain.spawn(withNoPrograms(confined, env));
  };
}

function withNoPrograms(program: Program, env: Environment): Program {
  const given = { ...env, ...program.env }.GIT_CONFIG_PARAMETERS;
  const settings = given ? `${given} ${NO_PROGRAMS}` : NO_PROGRAMS;
  // A partial clone fetches what it lacks, with a program that its settings can name.
  return { ...program, env: { ...program.env, GIT_CONFIG_PARAMETERS: settings, GIT_ALLOW_PROTOCOL: "" } };
}

/** The subcommand and its operands. */
function operandsOf(args: readonly string[]): string[] {
  return args.filter((arg, at) => !arg.startsWith("-") && !/^(-[cC]|--git-dir)$/.test(args[at - 1] ?? ""));
}

function mayStartFilter(args: readonly string[]): boolean {
  const [subcommand = "", action] = operandsOf(args);
  return subcommand === "worktree" ? action === "add" : !WITHOUT_FILTERS.includes(subcommand);
}

/** Where the harness has told git to write, and where filters keep their own files. */
function outputsOf(args: readonly string[], { cwd, env = {} }: Program): AccessRule[] {
  const [subcommand, , newWorktree] = operandsOf(args);
  const repository = repositoryAt(cwd);
  const addsWorktree = subcommand === "worktree";
  const destination = addsWorktree ? newWorktree : args.find((arg) => arg.startsWith(PREFIX))?.slice(PREFIX.length);
  const records = addsWorktree ? pathsIn(repository?.shared, ["worktrees"]) : [];
  // A command could have left a link in the git folder, which would make its target writable.
  const isNoLink = (path: string) => realPath(path) === path;
  // Only a folder that exists can be made writable.
  for (const folder of onlyAbsolute([destination, ...records.filter(isNoLink)])) mkdirSync(folder, { recursive: true });
  const inGitFolder = [...records, ...pathsIn(repository?.shared, FILTER_STORES)].filter(isNoLink);
  const switched = subcommand === "switch" ? [cwd, repository?.own] : [];
  const index = env.GIT_INDEX_FILE && dirname(env.GIT_INDEX_FILE);
  return rulesOf("write", onlyAbsolute([env.GIT_OBJECT_DIRECTORY, index, destination, ...inGitFolder, ...switched]));
}
