// A command can make a repository whose settings name a filter, and git starts that filter when it reads the files
// there. So in the mode auto, the harness's git reads working files in a sandbox of its own. It cannot share that of
// the commands: it has to see the files that deny rules hide, and to write to the harness's store.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { isInside, onlyAbsolute, pathsIn } from "../files/files.ts";
import { scratchFolder } from "../files/scratch-folder.ts";
import { repositoryAt } from "../git/layout.ts";
import type { Child, Environment, Processes, Program } from "../process/spawn.ts";
import { secretLocations } from "../secrets/locations.ts";
import { gafferHome, userHome } from "../state/state.ts";
import { probeSandbox } from "./backend/probe.ts";
import { type AccessRule, byPrecedence, rulesOf } from "./policy/access-rules.ts";
import { temporaryFolders } from "./policy/writable-folders.ts";

/** The subcommands that can start a filter. Any that writes an index may read a file again. */
const STARTS_FILTERS = /^(add|checkout-index|diff|ls-files|read-tree|status|update-index|write-tree)$/;
/** The folders in `.git` to which the filters of Git LFS and git-annex write. */
const FILTER_STORES = ["lfs", "annex"];
const PREFIX = "--prefix=";

/** Returns a function that starts any of the harness's programs. `withheld` is laid over a confined git's variables. */
export async function confineHarnessGit(plain: Processes, cwd: string, withheld: Environment) {
  const { env } = plain;
  const repository = repositoryAt(cwd);
  const top = repository?.top ?? cwd;
  const common = [
    ...rulesOf("write", [...temporaryFolders(env), ...pathsIn(repository?.shared, FILTER_STORES)]),
    // These stay read-only even when they lie in a temporary folder.
    ...rulesOf("read", onlyAbsolute([userHome(env), gafferHome(env), scratchFolder(env), top, repository?.shared])),
    // A hidden file of the checkout would be recorded as deleted.
    ...rulesOf("none", secretLocations(env)).filter(({ path }) => !isInside(top, path)),
  ];
  const found = await probeSandbox(plain, byPrecedence(common), false);
  if (!("wrap" in found)) throw new Error(`${found.cause} ${found.remedy}`);

  return (program: Program): Child => {
    const { command } = program;
    if (typeof command === "string" || !mayStartFilter(command)) return plain.spawn(program);
    const prefix = found.wrap(byPrecedence([...common, ...outputsOf(command, program.env ?? {})]));
    return plain.spawn({ ...program, command: [...prefix, ...command], env: { ...program.env, ...withheld } });
  };
}

function mayStartFilter([program, ...args]: readonly string[]): boolean {
  const subcommand = args.find((arg, at) => !arg.startsWith("-") && !/^-[cC]$/.test(args[at - 1] ?? ""));
  return program === "git" && STARTS_FILTERS.test(subcommand ?? "");
}

/** Where the harness has told git to write: an object folder, an index of its own, and a folder to check out into. */
function outputsOf(command: readonly string[], { GIT_OBJECT_DIRECTORY, GIT_INDEX_FILE }: Environment): AccessRule[] {
  const destination = command.find((arg) => arg.startsWith(PREFIX))?.slice(PREFIX.length);
  // Only a folder that exists can be made writable.
  if (destination) mkdirSync(destination, { recursive: true });
  return rulesOf("write", onlyAbsolute([GIT_OBJECT_DIRECTORY, GIT_INDEX_FILE && dirname(GIT_INDEX_FILE), destination]));
}
