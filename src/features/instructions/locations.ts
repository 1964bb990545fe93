// Where instruction files are looked for, in the order in which they load.
import { existsSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { claudeHome, findProject, inMainCheckout, isInForce, type Project } from "../../config/locations.ts";
import type { Config, Problem } from "../../config/types.ts";
import { userErrorMessage } from "../../core/errors.ts";
import { isFolder, isInside, withParents } from "../../platform/files/files.ts";
import { realIfPresent } from "../../platform/files/real-path.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { gafferHome, userHome } from "../../platform/state/state.ts";

export interface InstructionLocation {
  path: string;
  scope: "managed" | "user" | "project" | "local";
  /** The folder that the file applies to. A rule's `paths` are relative to it. */
  root: string;
  isRule?: boolean;
}

export function managedLocations(
  { managedFolder, projectDir: root }: Config,
  problems: Problem[],
): InstructionLocation[] {
  if (!managedFolder) return [];
  const rules = rulesIn(join(managedFolder, ".claude", "rules"), problems);
  return [
    { path: join(managedFolder, "CLAUDE.md"), scope: "managed", root },
    ...rules.map((path): InstructionLocation => ({ path, scope: "managed", root, isRule: true })),
  ];
}

export function userLocations(config: Config, env: Environment, problems: Problem[]): InstructionLocation[] {
  if (!config.sources.includes("user")) return [];
  const shared = { scope: "user", root: config.projectDir } as const;
  return [claudeHome(env), gafferHome(env)].flatMap((folder) => [
    ...mainFiles(["CLAUDE.md"], (name) => join(folder, name)).map((path) => ({ ...shared, path })),
    ...rulesIn(join(folder, "rules"), problems).map((path) => ({ ...shared, path, isRule: true })),
  ]);
}

/** From the root of the file system down to the folder. A worktree inside its main checkout skips that checkout. */
export function foldersDownTo(folder: string, { main, root }: Project): string[] {
  const isInMain = (one: string) => main && isInside(main, one) && !isInside(root, one);
  return withParents(folder)
    .filter((one) => !isInMain(one))
    .reverse();
}

export function locationsIn(
  folder: string,
  config: Config,
  env: Environment,
  problems: Problem[],
): InstructionLocation[] {
  // Untracked files exist only in the main checkout of a linked worktree.
  const project = findProject(config.projectDir, env);
  const copies = [folder, ...(isInside(project.root, folder) ? inMainCheckout(project, folder) : [])];
  const locate = (name: string) =>
    copies.map((copy) => join(copy, name)).find((path) => isInForce(project, path)) ?? join(folder, name);
  // The home folder's `.claude` is the user's, never a project's.
  const isHome = folder === realIfPresent(userHome(env));
  const main = mainFiles(isHome ? ["CLAUDE.md"] : ["CLAUDE.md", ".claude/CLAUDE.md"], locate);
  const ruleNames = (isHome ? [] : [".claude/rules", ".gaffer/rules"]).flatMap((rules) =>
    copies.flatMap((copy) => rulesIn(join(copy, rules), problems).map((path) => relative(copy, path))),
  );
  const locations: Omit<InstructionLocation, "root">[] = [
    ...main.map((path) => ({ path, scope: "project" as const })),
    ...[...new Set(ruleNames)].map((name) => ({ path: locate(name), scope: "project" as const, isRule: true })),
    { path: locate("CLAUDE.local.md"), scope: "local" },
  ];
  return locations
    .filter(({ scope }) => config.sources.some((source) => source === scope))
    .map((location) => ({ ...location, root: folder }));
}

/** AGENTS.md is used where a folder has no CLAUDE.md. */
function mainFiles(names: string[], locate: (name: string) => string): string[] {
  const found = names.map(locate).filter(existsSync);
  return found.length > 0 ? found : [locate("AGENTS.md")];
}

function rulesIn(folder: string, problems: Problem[], visited = new Set<string>()): string[] {
  if (!existsSync(folder) || visited.has(realIfPresent(folder))) return [];
  visited.add(realIfPresent(folder));
  try {
    const paths = readdirSync(folder)
      .filter((name) => !name.startsWith("."))
      .sort()
      .map((name) => join(folder, name));
    return paths.flatMap((path) => {
      if (isFolder(path)) return rulesIn(path, problems, visited);
      return /\.md$/i.test(path) ? [path] : [];
    });
  } catch (error) {
    problems.push({
      path: folder,
      message: `Its rules are not loaded: ${userErrorMessage(error)}.`,
      fix: "Make it a readable folder.",
    });
    return [];
  }
}
