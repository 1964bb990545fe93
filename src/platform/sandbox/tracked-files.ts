// To git, a tracked file that the sandbox hides or cleans looks damaged, and one in a hidden folder looks deleted.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { isInside, writeAtomically } from "../files.ts";
import { fields, gitIn, joined } from "../git/git.ts";
import type { Processes } from "../process/spawn.ts";
import type { GitLayout } from "./repository.ts";
import type { SandboxLimits } from "./request.ts";
import { accessAt, type Zone } from "./zones.ts";

export interface Shield {
  /** Files to mask inside hidden folders. */
  masks: Zone[];
  /** Words that go before each command, inside the sandbox. */
  prefix: string[];
}

export const NO_SHIELD: Shield = { masks: [], prefix: [] };

/** A command could have written the script behind a hook or a monitor. */
const SAFELY = ["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"];
const MARK = [...SAFELY, "update-index", "--assume-unchanged", "-z", "--stdin"];

/**
 * In a worker's worktree, git is told to take those files as unchanged. The user's own index is left alone: there one
 * file in each hidden folder is masked, which stops `git add -A` before it stages the folder as deleted.
 */
export async function shieldTrackedFiles(
  { top, own, shared, standIns }: GitLayout,
  zones: readonly Zone[],
  processes: Processes,
  { unattended, resetsIndex }: SandboxLimits,
): Promise<Shield> {
  const isWorkers = unattended && own !== shared;
  const hidden = zones.filter(
    ({ path, access, source, standIn }) => isInside(top, path) && (standIn ? isWorkers : access === "none" && source),
  );
  if (hidden.length === 0) return NO_SHIELD;
  const git = gitIn(processes, top);
  const tracked = fields((await git.attempt([...SAFELY, "ls-files", "-z"])).stdout);
  const isHidden = (path: string) =>
    hidden.some((zone) =>
      zone.standIn ? path === zone.path : path.startsWith(zone.path) && accessAt(zones, path) === "none",
    );
  const names = tracked.filter((name) => isHidden(join(top, name)));
  if (names.length === 0) return NO_SHIELD;

  if (isWorkers && resetsIndex) {
    const list = join(standIns, "hidden-files");
    mkdirSync(standIns, { recursive: true });
    writeAtomically(list, joined(names));
    const script = `git -C "$1" ${MARK.join(" ")} < "$2" 2>/dev/null; shift 2; exec "$@"`;
    return { masks: [], prefix: ["/bin/sh", "-c", script, "sh", top, list] };
  }
  if (isWorkers && (await git.attempt(MARK, { input: joined(names) })).code === 0) return NO_SHIELD;
  const paths = names.map((name) => join(top, name));
  const masks = hidden.flatMap((zone) => {
    const path = paths.find((one) => isInside(zone.path, one) && existsSync(one));
    return path ? [{ ...zone, path }] : [];
  });
  return { masks, prefix: [] };
}
