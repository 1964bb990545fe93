// npm, pnpm, Yarn and Bun.
import { hasAny } from "../../../platform/files/tool-folders.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import { isOnPath } from "../../../platform/program.ts";
import { type Command, commandIn, type Ecosystem, textIn, upTo } from "./ecosystem.ts";

export const NODE_FOLDERS = ["node_modules", ".pnp.cjs"];
const NPM_FLAGS = "--prefer-offline --no-audit --no-fund";
const NODE_MANAGERS = [
  {
    name: "pnpm",
    lockFiles: ["pnpm-lock.yaml"],
    locked: "install --frozen-lockfile --prefer-offline",
    unlocked: "install --no-lockfile --prefer-offline",
  },
  { name: "yarn", lockFiles: ["yarn.lock"], locked: "install --frozen-lockfile", unlocked: "install --no-lockfile" },
  {
    name: "bun",
    lockFiles: ["bun.lock", "bun.lockb"],
    locked: "install --frozen-lockfile",
    unlocked: "install --no-save",
  },
  {
    name: "npm",
    lockFiles: ["package-lock.json", "npm-shrinkwrap.json"],
    locked: `ci ${NPM_FLAGS}`,
    unlocked: `install --no-package-lock ${NPM_FLAGS}`,
  },
] as const;
/** Yarn 2 and later. */
const YARN_BERRY = { locked: "install --immutable", unlocked: "install --no-immutable" };
const NODE_LOCK_FILES = NODE_MANAGERS.flatMap(({ lockFiles }) => lockFiles);
/** In package.json: a list of packages that is not empty, or a script that an installation runs. */
const NODE_NEEDS = /"(workspaces|(pre|post)?install|prepare)"\s*:|[dD]ependencies"\s*:\s*\{\s*"/;

export const NODE: Ecosystem = {
  manifests: ["package.json"],
  lockFiles: NODE_LOCK_FILES,
  rootOf: nodeRoot,
  commands: (root, env) =>
    NODE_NEEDS.test(textIn(root, "package.json")) || isNodeWorkspace(root) ? [nodeCommand(root, env)] : [],
};

const isNodeWorkspace = (folder: string) =>
  hasAny(folder, ["pnpm-workspace.yaml"]) || /"workspaces"\s*:/.test(textIn(folder, "package.json"));

export function nodeRoot(top: string, folder: string): string {
  return hasAny(folder, NODE_LOCK_FILES) ? folder : (upTo(top, folder).find(isNodeWorkspace) ?? folder);
}

/** The manager that package.json names, else that of a lock file, and of several lock files one that is installed. */
export function nodeCommand(root: string, env: Environment): Command {
  const [pnpm, , , npm] = NODE_MANAGERS;
  const [, declared, version] = /"packageManager"\s*:\s*"(\w+)@(\d+)/.exec(textIn(root, "package.json")) ?? [];
  const withLockFile = NODE_MANAGERS.filter(({ lockFiles }) => hasAny(root, lockFiles));
  const manager =
    NODE_MANAGERS.find(({ name }) => name === declared) ??
    withLockFile.find(({ name }) => isOnPath(name, env)) ??
    withLockFile[0] ??
    (hasAny(root, ["pnpm-workspace.yaml"]) ? pnpm : npm);
  const isBerry = manager.name === "yarn" && (Number(version) > 1 || /^__metadata:/m.test(textIn(root, "yarn.lock")));
  const { locked, unlocked } = isBerry ? YARN_BERRY : manager;
  return commandIn(root, `${manager.name} ${withLockFile.includes(manager) ? locked : unlocked}`);
}
