// An attempt runs under the settings of the base that was fetched. They are read from a copy that no worker can write.

import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { loadConfig } from "../../config/load.ts";
import { REMOVED_LIST } from "../../config/locations.ts";
import { problemText } from "../../config/problem.ts";
import type { Config } from "../../config/types.ts";
import { messageOf } from "../../core/errors.ts";
import { isFile, isInside, removeTree, writeAtomically } from "../../platform/files/files.ts";
import { realPath } from "../../platform/files/real-path.ts";
import { fields, joined } from "../../platform/git/git.ts";
import { INCLUDE_FILE } from "../../platform/git/worktree.ts";
import { type FileSource, NonRetryableError } from "./context.ts";
import { upTo } from "./installers/ecosystem.ts";
import { memoryVariables } from "./worker-memory.ts";
import type { IssueWorkspace } from "./worktree.ts";

const SETTINGS_FILES = [
  ".gaffer/settings.json",
  ".gaffer/settings.local.json",
  ".claude/settings.json",
  ".claude/settings.local.json",
  ".gaffer/mcp.json",
  ".mcp.json",
];

const PROJECT_FILE = /(^|\/)(\.(claude|gaffer)\/.+|\.mcp\.json|(CLAUDE|CLAUDE\.local|AGENTS)\.md)$/;

export const settingsCopy = (workspace: IssueWorkspace): string => join(workspace.folder, "settings");

/** A worktree uses the checkout's file where it lacks one, so it must be told which the base has removed. */
export function listRemovedIn(workspace: IssueWorkspace, gitDir: string): void {
  writeAtomically(join(gitDir, REMOVED_LIST), readFileSync(join(settingsCopy(workspace), ".git", REMOVED_LIST)));
}

/** From here on, `workspace.context` has the settings of `commit`, with the checkout's untracked and local ones. */
export async function useBaseSettings(workspace: IssueWorkspace, commit: string): Promise<void> {
  const { context } = workspace;
  const { root } = context.repository;
  const copy = settingsCopy(workspace);
  const { sourceOf, removed } = await compareWithCheckout(workspace, commit);
  await writeCopy(workspace, commit, sourceOf);
  writeFileSync(join(copy, ".git", REMOVED_LIST), removed.filter((path) => PROJECT_FILE.test(path)).join("\n"));
  const onBase = (text: string) => text.replaceAll(`${copy}/`, `${commit.slice(0, 12)}:`);
  const options = { ...context.options, copyOf: root };
  const loaded = await loadConfig(options, context.hostEnv, join(copy, context.subfolder)).catch((error) => {
    throw new NonRetryableError(onBase(messageOf(error)));
  });
  const known = new Set(context.config.problems.map(problemText));
  for (const text of loaded.problems.filter(({ path }) => path.startsWith(copy)).map(problemText)) {
    if (!known.has(text.replaceAll(copy, root))) context.warn(onBase(text));
  }
  const configured = context.withConfig(asIfInCheckout(loaded, copy, workspace));
  workspace.context = { ...configured, sourceOf, env: { ...configured.env, ...memoryVariables(workspace) } };
}

function asIfInCheckout(config: Config, copy: string, { context }: IssueWorkspace): Config {
  const moved = (path: string) => (isInside(copy, path) ? join(context.repository.root, relative(copy, path)) : path);
  // The copy lacks the plugins that lie in the project's own folders.
  const missing = context.config.plugins.filter(({ name }) => !config.plugins.some((plugin) => plugin.name === name));
  const theirHooks = context.config.hooks.filter(({ plugin }) => missing.some(({ root }) => root === plugin?.root));
  return {
    ...config,
    projectDir: moved(config.projectDir),
    projectDirs: [...new Set(config.projectDirs.map(moved))],
    layers: config.layers.map((layer) => ({ ...layer, path: moved(layer.path), root: moved(layer.root) })),
    plugins: [...config.plugins, ...missing],
    hooks: [...config.hooks, ...theirHooks],
  };
}

async function compareWithCheckout({ context }: IssueWorkspace, commit: string) {
  const { git, root } = context.repository;
  const differing = async (from: string, filter: string) => {
    const flags = ["-r", "-z", "--name-only", "--no-renames", `--diff-filter=${filter}`];
    // HEAD can be a branch with no commit yet.
    return new Set(fields((await git.attempt(["diff-tree", ...flags, from, commit, "--"])).stdout));
  };
  const fork = (await git.attempt(["merge-base", "HEAD", commit])).stdout.trim() || "HEAD";
  const statusFlags = ["--porcelain", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules"];
  const [listing, status, removed, changed, added] = await Promise.all([
    git.run(["ls-tree", "-r", "-z", "--name-only", commit]),
    git.run(["status", ...statusFlags]),
    differing(fork, "D"),
    differing("HEAD", "MT"),
    differing("HEAD", "A"),
  ]);
  const tracked = new Set(fields(listing));
  const edited = new Set(fields(status).map((line) => line.slice("XY ".length)));
  for (const path of edited) removed.delete(path);
  function sourceOf(path: string): FileSource {
    if (!tracked.has(path)) return removed.has(path) ? "removed" : "local";
    const isOwn = (edited.has(path) || added.has(path)) && existsSync(join(root, path));
    if (!isOwn) return "base";
    if (!changed.has(path) && !added.has(path)) return "edited";
    context.warn(`The base has a newer ${path}, which is used. Your uncommitted one counts again once you pull.`);
    return "base";
  }
  return { sourceOf, removed: [...removed] };
}

async function writeCopy(
  workspace: IssueWorkspace,
  commit: string,
  sourceOf: (path: string) => FileSource,
): Promise<void> {
  const { subfolder, repository } = workspace.context;
  const { git, root } = repository;
  const copy = settingsCopy(workspace);
  removeTree(copy);
  // The `.git` folder ends the search for a project's files.
  for (const folder of [".git", subfolder]) mkdirSync(join(copy, folder), { recursive: true });
  const paths = [
    INCLUDE_FILE,
    ...upTo(".", subfolder || ".").flatMap((level) => SETTINGS_FILES.map((name) => join(level, name))),
  ];
  const blobs = await blobsAt(workspace, commit, paths);
  const entries: string[] = [];
  for (const path of paths) {
    const original = join(root, path);
    const sources = [path, relative(root, realPath(original))].map(sourceOf);
    const blob = blobs.get(path);
    if (blob && !sources.includes("edited")) {
      entries.push(`100644 ${blob}\t${path}`);
    } else if (isFile(original) && !sources.includes("removed")) {
      mkdirSync(dirname(join(copy, path)), { recursive: true });
      copyFileSync(original, join(copy, path));
    }
  }
  if (entries.length === 0) return;
  const env = { GIT_INDEX_FILE: join(copy, ".git", "index") };
  await git.run(["update-index", "-z", "--index-info"], { env, input: joined(entries) });
  await git.run(["checkout-index", "--all", `--prefix=${copy}/`], { env });
}

/** The ids of the files that the commit has at these paths. Links within it are followed. */
async function blobsAt({ context }: IssueWorkspace, commit: string, paths: string[]): Promise<Map<string, string>> {
  const input = paths.map((path) => `${commit}:${path}\n`).join("");
  const output = await context.repository.git.run(["cat-file", "--batch-check", "--follow-symlinks"], { input });
  // The answer for a link that leads nowhere, or out of the repository, has a second line.
  const answers = output.replace(/^((?:symlink|dangling|loop|notdir) \d+)\n.*/gm, "$1").split("\n");
  const blobs = new Map<string, string>();
  for (const [at, path] of paths.entries()) {
    const id = /^(\w+) blob \d+$/.exec(answers[at] ?? "")?.[1];
    if (id) blobs.set(path, id);
  }
  return blobs;
}
