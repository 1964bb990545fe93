// The agent's own settings, hooks and state, which it may change only with a person's approval.
import { existsSync } from "node:fs";
import { relative } from "node:path";
import type { PermissionDecision } from "../../../core/tools/call.ts";
import { isInside, isInsideAny } from "../../../platform/files/files.ts";
import type { Locations } from "../policy.ts";
import type { Target } from "../rules/path-rules.ts";

const OWN_NAME =
  /(^|\/)(\.claude(\/|$)|\.gaffer(\/|$)|\.mcp\.json$|\.git$|\.git\/((modules|worktrees)\/.*\/)?(hooks(\/|$)|(config|config\.worktree|commondir)$))/i;

/** With `whole`, a folder counts if it holds such a file. */
export async function isOwnFile({ named, real }: Target, locations: Locations, whole = false): Promise<boolean> {
  const own = await locations.own();
  const isOwn = (path: string) => {
    // A workspace can itself lie in such a folder, as the dispatcher's worktrees do.
    const workspaces = [locations.cwd, locations.checkouts().own].filter((folder) => isInside(folder, path));
    const roots = [...workspaces, ...locations.working.filter((folder) => isInside(folder, path))];
    const root = roots.sort((a, b) => b.length - a.length)[0];
    const exempt = (place: string) => workspaces.some((folder) => place !== folder && isInside(place, folder));
    if (own.some((place) => isInside(place, path) && !exempt(place))) return true;
    if (whole && own.some((place) => isInside(path, place) && existsSync(place))) return true;
    return OWN_NAME.test(root ? relative(root, path) : path);
  };
  if (!isOwn(real) && (named === real || !isOwn(named))) return false;
  return !isInsideAny(locations.scratch(), real);
}

export function changesOwnFile(name: string): PermissionDecision {
  const reason = `This may change ${name}, which holds the agent's own settings, hooks or state. That always needs a person's approval: no rule or mode allows it.`;
  return { decision: "ask", reason };
}
