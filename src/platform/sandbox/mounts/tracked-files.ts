// To git, a tracked file that the sandbox hides or cleans looks damaged, and one in a hidden folder looks deleted.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { isInside, writeAtomically } from "../../files/files.ts";
import { fields, gitIn, joined } from "../../git/git.ts";
import type { GitLayout } from "../../git/layout.ts";
import type { Processes } from "../../process/spawn.ts";
import { type AccessRule, accessAt } from "../policy/access-rules.ts";
import type { SandboxLimits } from "../request.ts";

export interface TrackedFileMasks {
  /** Files to mask inside hidden folders. */
  masks: AccessRule[];
  /** Words that go before each command, inside the sandbox. */
  prefix: string[];
}

export const NO_MASKS: TrackedFileMasks = { masks: [], prefix: [] };

/** Turns off git's hooks and file monitor, whose scripts a sandboxed command could have written. */
const SAFELY = ["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"];
const MARK = [...SAFELY, "update-index", "--assume-unchanged", "-z", "--stdin"];

/**
 * In a worker's worktree, git is told to take those files as unchanged. The user's own index is left alone: there one
 * file in each hidden folder is masked, which stops `git add -A` before it stages the folder as deleted.
 */
export async function maskTrackedFiles(
  { top, own, shared, standIns }: GitLayout,
  rules: readonly AccessRule[],
  processes: Processes,
  { unattended, resetsIndex }: SandboxLimits,
): Promise<TrackedFileMasks> {
  const isWorkers = unattended && own !== shared;
  const hidden = rules.filter(
    ({ path, access, source, standIn }) => isInside(top, path) && (standIn ? isWorkers : access === "none" && source),
  );
  if (hidden.length === 0) return NO_MASKS;
  const git = gitIn(processes, top);
  const tracked = fields((await git.attempt([...SAFELY, "ls-files", "-z"])).stdout);
  const isHidden = (path: string) =>
    hidden.some((rule) =>
      rule.standIn ? path === rule.path : path.startsWith(rule.path) && accessAt(rules, path) === "none",
    );
  const names = tracked.filter((name) => isHidden(join(top, name)));
  if (names.length === 0) return NO_MASKS;

  if (isWorkers && resetsIndex) {
    const list = join(standIns, "hidden-files");
    mkdirSync(standIns, { recursive: true });
    writeAtomically(list, joined(names));
    const script = `git -C "$1" ${MARK.join(" ")} < "$2" 2>/dev/null; shift 2; exec "$@"`;
    return { masks: [], prefix: ["/bin/sh", "-c", script, "sh", top, list] };
  }
  if (isWorkers && (await git.attempt(MARK, { input: joined(names) })).code === 0) return NO_MASKS;
  const paths = names.map((name) => join(top, name));
  const masks = hidden.flatMap((rule) => {
    const path = paths.find((one) => isInside(rule.path, one) && existsSync(one));
    return path ? [{ ...rule, path }] : [];
  });
  return { masks, prefix: [] };
}
