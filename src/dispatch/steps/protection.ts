// The paths that no worker may change.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { matcher } from "../../platform/files/globs.ts";
import { FORGES } from "../../platform/forges.ts";
import { joined } from "../../platform/git/git.ts";
import type { Change } from "../../platform/git/trees/index.ts";
import { contentOf } from "./content.ts";
import type { StepContext } from "./context.ts";
import { setAside, takeInventory } from "./inventory.ts";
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
export async function protectedAmong(context: StepContext, changes: readonly Change[]): Promise<Change[]> {
  if (changes.length === 0) return [];
  const scripts = (await agentConfigPaths(context)).map((path) => `/${path.replace(/[*?[\]{}()!+@]/g, "\\$&")}`);
  const isProtected = matcher([...PROTECTED, ...scripts, ...(context.config.settings.dispatch?.protectedPaths ?? [])]);
  return changes.filter(({ path }) => isProtected(path));
}

/** Puts the protected files back as the base has them, since they configure the next worker. */
export async function restoreProtected(workspace: IssueWorkspace, worktree: Worktree): Promise<void> {
  const content = await contentOf(workspace, worktree);
  const changed = await protectedAmong(
    workspace.context,
    await content.changes(worktree.base, await content.snapshot()),
  );
  // A file that stays out of the commit, such as a new settings.local.json, would govern the next worker too.
  const extras = await takeInventory(
    workspace,
    worktree,
    (await content.extras()).filter((path) => AGENT_CONFIG.test(path)),
  );
  setAside(workspace, touchedAmong(extras, worktree));
  for (const { path } of changed.filter(({ before }) => !before)) rmSync(join(workspace.path, path), { force: true });
  const input = joined(changed.flatMap(({ before }) => before?.path ?? []));
  const restore = ["restore", `--source=${worktree.base}`, "--pathspec-from-file=-", "--pathspec-file-nul"];
  if (input) await workspace.git.run(["--literal-pathspecs", ...restore], { input });
}
