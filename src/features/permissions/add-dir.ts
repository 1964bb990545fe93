// /add-dir: one more folder that counts as the workspace.
import { resolve } from "node:path";
import { UsageError } from "../../core/errors.ts";
import type { Host } from "../../core/extension.ts";
import type { Services } from "../../core/services.ts";
import { isFolder, isInside } from "../../platform/files/files.ts";
import { realPath } from "../../platform/files/real-path.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { expandHome } from "../../platform/state/state.ts";
import { folderTopic, type Rulebook } from "./rulebook.ts";

interface AddDirContext {
  host: Host;
  rulebook: Rulebook;
  services: Services;
  env: Environment;
}

export async function addFolder(typed: string, { host, rulebook, services, env }: AddDirContext): Promise<string> {
  const { cwd, working } = rulebook.locations();
  if (typed === "") return `Working folders: ${working.join(", ")}\nTo add one, write /add-dir <path>.`;
  // A terminal quotes or escapes the name of a folder that is dragged into it.
  const spellings = [typed, typed.replace(/^(["'])(.*)\1$/s, "$2"), typed.replace(/\\(.)/g, "$1")];
  const paths = spellings.map((name) => realPath(resolve(cwd, expandHome(name, env))));
  const path = paths.find(isFolder);
  if (!path) throw new UsageError(`${paths[1]} is not a folder.`);
  const around = working.find((folder) => isInside(folder, path));
  if (around) return `${path} is in the working folder ${around} already.`;

  host.log.append(folderTopic.note({ path }));
  host.inbox.push({ source: "permissions", content: `The user added ${path} to the workspace.`, passive: true });
  await services.sandbox?.followLimits();
  return `${path} counts as the workspace in this session.`;
}
