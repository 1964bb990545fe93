// Which bash runs the model's commands. It is always bash, since permission rules read a command as bash does.
import { basename, delimiter, isAbsolute, join, resolve, sep } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { isFile, isInside } from "../files/files.ts";
import { isExecutable } from "../program.ts";
import { expandHome } from "../state/state.ts";
import type { Environment } from "./spawn.ts";

export interface ShellProgram {
  kind: "bash" | "zsh";
  path: string;
}

const SYSTEM_BASH = "/bin/bash";

/** The bash that CLAUDE_CODE_SHELL names, or else the one on the PATH. Throws if that variable is wrong. */
export function commandShell(env: Environment, workspace: string): string {
  const chosen = chosenShell(env, workspace);
  if (chosen?.kind === "bash") return chosen.path;
  // macOS ships version 3.2, so any other is newer.
  const isOld = (path: string) => process.platform === "darwin" && path === SYSTEM_BASH;
  return installed("bash", env, workspace).find((path) => !isOld(path)) ?? SYSTEM_BASH;
}

/** The shell whose start-up files hold the user's functions and aliases. */
export function userShell(env: Environment, workspace: string): ShellProgram {
  const login = shellNamed(env.SHELL ?? "", env, workspace);
  return chosenShell(env, workspace) ?? login ?? { kind: "bash", path: commandShell(env, workspace) };
}

/** The user's script that is sourced before each command. */
export function userEnvFile(env: Environment, workspace: string): string | undefined {
  const path = env.CLAUDE_ENV_FILE?.trim();
  return path ? resolve(workspace, expandHome(path, env)) : undefined;
}

/** The shell that CLAUDE_CODE_SHELL names, if it is set. Throws if that is no installed bash or zsh. */
export function chosenShell(env: Environment, workspace: string): ShellProgram | undefined {
  const name = env.CLAUDE_CODE_SHELL?.trim();
  if (!name) return undefined;
  const shell = shellNamed(expandHome(name, env), env, workspace);
  if (shell) return shell;
  throw new UsageError(`CLAUDE_CODE_SHELL must name an installed bash or zsh, such as /bin/bash, not "${name}".`);
}

function shellNamed(name: string, env: Environment, workspace: string): ShellProgram | undefined {
  const kind = (["bash", "zsh"] as const).find((one) => basename(name).startsWith(one));
  if (!kind) return undefined;
  const [path] = isAbsolute(name) ? [name].filter(isProgram) : installed(name, env, workspace);
  return path ? { kind, path } : undefined;
}

/** Every copy on the PATH, except where a project or its packages could have put one. */
function installed(name: string, env: Environment, workspace: string): string[] {
  return (env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !folder.split(sep).includes("node_modules"))
    .filter((folder) => workspace === sep || !isInside(workspace, folder))
    .map((folder) => join(folder, name))
    .filter(isProgram);
}

const isProgram = (path: string) => isFile(path) && isExecutable(path);
