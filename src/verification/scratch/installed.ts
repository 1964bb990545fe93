// Gives a scratch copy what is installed or built of other people's code. That stays while the trees change.
import { mkdirSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { readText } from "../../platform/files/files.ts";
import { isVirtualenv } from "../../platform/files/tool-folders.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { INSTALL_COMMAND } from "../ignored-files/package-edits.ts";
import type { ResolvedRequest } from "../request.ts";
import { bringCargoBuild } from "./cargo.ts";
import { type Copying, copyEntry, repoint } from "./copy-entry.ts";
import { bringNodePackages, clearNodeCaches } from "./node-packages.ts";
import { bringVirtualenv } from "./virtualenv.ts";

export interface Installed {
  /** From the top of the copy. */
  folders: string[];
  /** Points the tools at those folders. */
  env: Environment;
  /** Removes what a trial has left in them of its tree. */
  forgetTree(): void;
}

export const PATH_VARIABLES = ["PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"];
/** Otherwise these install before they run a command, since the copy's folders are not as they left them. */
const NO_INSTALLING = { UV_NO_SYNC: "1", pnpm_config_verify_deps_before_run: "false" };

/** `paths` are the project's files, and `checkedAt` is when the checks began on the work. */
export async function bringInstalled(
  request: ResolvedRequest,
  copying: Copying,
  { packages, paths, checkedAt }: { packages: string[]; paths: string[]; checkedAt: number },
): Promise<Installed> {
  const { checkProcesses } = request;
  const { root, copy } = copying;
  const nodeFolders = packages.filter((folder) => basename(folder) === "node_modules");
  await bringNodePackages(copying, nodeFolders, { mayBeWritten: checksInstall(request), checkedAt });
  for (const folder of packages.filter((one) => !nodeFolders.includes(one))) {
    mkdirSync(dirname(join(copy, folder)), { recursive: true });
    // Other packages, such as Composer's, find the project by their own real path, so a link would not do.
    await (isVirtualenv(join(root, folder)) ? bringVirtualenv : copyEntry)(copying, folder);
  }
  const cargo = await bringCargoBuild(request, copy, paths);
  const target = cargo && join(copy, cargo.folder);
  const moved = (list?: string) => list?.split(delimiter).map((path) => repoint(path, root, copy));
  return {
    folders: cargo ? [...packages, cargo.folder] : packages,
    env: {
      ...Object.fromEntries(PATH_VARIABLES.map((name) => [name, moved(checkProcesses.env[name])?.join(delimiter)])),
      ...NO_INSTALLING,
      CARGO_TARGET_DIR: target,
      CARGO_BUILD_TARGET_DIR: target,
      CARGO_BUILD_BUILD_DIR: target,
    },
    forgetTree() {
      for (const folder of nodeFolders) clearNodeCaches(join(copy, folder));
      cargo?.forgetOwnCrates();
    },
  };
}

/** Whether a check, or a script of package.json that it leads to, installs packages or generates code among them. */
function checksInstall({ checks, cwd }: ResolvedRequest): boolean {
  const manifest = orUndefined(() => JSON.parse(readText(join(cwd, "package.json")) ?? "{}"));
  const commands = new Set(checks.map(({ command }) => command));
  // A Set's loop also visits the scripts that are added on the way.
  for (const command of commands) {
    if (INSTALL_COMMAND.test(command)) return true;
    const names = command.split(/[^\w:.-]+/).flatMap((word) => [word, `pre${word}`, `post${word}`]);
    for (const name of names) if (typeof manifest?.scripts?.[name] === "string") commands.add(manifest.scripts[name]);
  }
  return false;
}
