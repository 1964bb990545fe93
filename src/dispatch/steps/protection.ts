// The paths that no worker may change.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { matcher } from "../../platform/files/globs.ts";
import { FORGES } from "../../platform/forges.ts";
import { joined } from "../../platform/git/git.ts";
import type { Change } from "../../platform/git/trees/index.ts";
import { contentOf } from "./content.ts";
import type { StepContext } from "./context.ts";
import { isWithin, setAside, takeInventory } from "./inventory.ts";
import { touchedAmong } from "./leftovers.ts";
import { agentConfigPaths } from "./local-files.ts";
import type { IssueWorkspace, Worktree } from "./worktree.ts";

/** These configure the next agent, or run with a forge's secrets as soon as they are pushed. */
const PROTECTED = [
  ".claude",
  ".gaffer",
  ".mcp.json",
  "/.gitmodules",
  ...Object.values(FORGES).flatMap((forge) => forge.ciPaths),
];

const AGENT_CONFIG = /(^|\/)(\.claude|\.gaffer|\.mcp\.json|CLAUDE\.local\.md)(\/|$)/;

/** The changes that no worker may make. A `!glob` in the settings lifts the protection. */
export async function protectedAmong<File extends { path: string }>(context: StepContext, changes: readonly File[]) {
  if (changes.length === 0) return [];
  const isProtected = matcher(await protectedGlobs(context));
  return changes.filter(({ path }) => isProtected(path));
}

export async function protectedGlobs(context: StepContext): Promise<string[]> {
  const scripts = (await agentConfigPaths(context)).map((path) => `/${path.replace(/[*?[\]{}()!+@]/g, "\\$&")}`);
  return [...PROTECTED, ...scripts, ...(context.config.settings.dispatch?.protectedPaths ?? [])];
}

/** Those of the paths that are an agent's settings or hook scripts. */
export async function agentConfigAmong(context: StepContext, paths: readonly string[]): Promise<string[]> {
  const isScript = isWithin(await agentConfigPaths(context));
  return paths.filter((path) => AGENT_CONFIG.test(path) || isScript(path));
}

/** The commit that has the protected files as they must stay. */
export const protectedSourceOf = ({ peoples, base }: Worktree): string => peoples?.commit ?? base;

/** Undoes a worker's changes to the protected files, since they configure the next worker. */
export async function restoreProtected(workspace: IssueWorkspace, worktree: Worktree): Promise<void> {
  const content = await contentOf(workspace, worktree);
  const { base, peoples } = worktree;
  const source = protectedSourceOf(worktree);
  const changed = await protectedAmong(workspace.context, await content.changes(source, await content.snapshot()));
  // A file that stays out of the commit, such as a new settings.local.json, would govern the next worker too.
  const extras = await takeInventory(
    workspace,
    worktree,
    (await content.extras()).filter((path) => AGENT_CONFIG.test(path)),
  );
  setAside(workspace, touchedAmong(extras, worktree));
  await undo(workspace, changed, source);
  if (!peoples) return;
  const config = (await content.changes(base, source)).filter(({ path }) => peoples.agentConfig.includes(path));
  await undo(workspace, config, base);
}

/** `changed` are changes since the commit `source`. */
async function undo(workspace: IssueWorkspace, changed: readonly Change[], source: string): Promise<void> {
  for (const { path } of changed.filter(({ before }) => !before)) rmSync(join(workspace.path, path), { force: true });
  const input = joined(changed.flatMap(({ before }) => before?.path ?? []));
  const restore = ["restore", `--source=${source}`, "--pathspec-from-file=-", "--pathspec-file-nul"];
  if (input) await workspace.git.run(["--literal-pathspecs", ...restore], { input });
}
