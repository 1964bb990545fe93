// An active virtual environment puts a folder of the project on the PATH. A command could leave a `git` of its own there.
import { delimiter, isAbsolute, sep } from "node:path";
import { isInsideAny } from "../files/files.ts";
import { realPath } from "../files/real-path.ts";
import { repositoryAt } from "../git/layout.ts";
import type { Environment, Processes } from "../process/spawn.ts";
import { userHome } from "../state/state.ts";
import { otherCheckouts } from "./policy/repository.ts";

/** The folders on the PATH that lie in none of `writable`, and in no other checkout of their repositories. */
export function pathOutside(env: Environment, writable: readonly string[]): string[] {
  const { PATH = "" } = env;
  const checkouts = writable
    .flatMap((folder) => repositoryAt(folder) ?? [])
    .flatMap((repository) => [repository.top, ...otherCheckouts(repository)])
    // A repository of dotfiles lies around the user's own programs.
    .filter((folder) => folder !== userHome(env));
  const avoided = [...writable, ...checkouts].filter((folder) => folder !== sep);
  const isSafe = (folder: string) => !isInsideAny(avoided, folder) && !isInsideAny(avoided, realPath(folder));
  return PATH.split(delimiter).filter((folder) => isAbsolute(folder) && isSafe(folder));
}

/** For what runs outside the sandbox: git and shell scripts find no program in `writable`. */
export function withPathOutside(processes: Processes, writable: readonly string[]): Processes {
  // An empty PATH would mean the current folder.
  const PATH = pathOutside(processes.env, writable).join(delimiter) || "/dev/null";
  return {
    ...processes,
    spawn(program) {
      const searches = typeof program.command === "string" || program.command[0] === "git";
      return processes.spawn(searches ? { ...program, env: { ...program.env, PATH } } : program);
    },
  };
}
