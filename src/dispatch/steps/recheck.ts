// Runs the gate on a pull request's head merged with its base. No worker runs, and nothing is kept or pushed.
import { messageOf } from "../../core/errors.ts";
import { listOf } from "../../core/util/text.ts";
import { passed } from "../../verification/index.ts";
import type { Tips } from "../follow-up/types.ts";
import type { AttemptResult, Job } from "../job.ts";
import { contentOf } from "./content.ts";
import { boardFaultIn, forgeRemoteOf } from "./context.ts";
import { checkOutWork, makeReady } from "./create-worktree.ts";
import { gate } from "./gate.ts";
import type { StartingPoint } from "./starting-point.ts";
import { type IssueWorkspace, removeWorktree } from "./worktree.ts";

/**
 * Names its workspace and its branch after the issue's, which may hold a person's changes. No issue's own branch has a
 * plus sign.
 */
export const recheckName = (name: string): string => `${name}+recheck`;

export async function recheck(
  workspace: IssueWorkspace,
  given: Job,
  { head, base }: Tips,
  signal: AbortSignal,
): Promise<AttemptResult> {
  const { context } = workspace;
  const branch = recheckName(given.branch);
  const job: Job = { ...given, branch, after: [], attempts: [], earlier: [] };
  const clear = async () => {
    await removeWorktree(workspace);
    await context.repository.git.attempt(["update-ref", "-d", `refs/heads/${branch}`]);
  };
  async function judge(start: StartingPoint): Promise<AttemptResult> {
    await clear();
    const worktree = await checkOutWork(workspace, job, start, signal);
    const { conflicts } = worktree;
    if (conflicts.length > 0)
      return { end: "judged", conflicts, reason: `It conflicts with the base in ${listOf(conflicts)}.` };
    await makeReady(workspace, job, worktree, signal);
    const content = await contentOf(workspace, worktree);
    const report = { end: "finished", claim: "" } as const;
    const findings = await gate({ workspace, job, worktree, content, report, isRecheck: true }, signal);
    signal.throwIfAborted();
    return { end: "judged", ...findings };
  }

  try {
    context.onActivity(job.issue.id, "checking the pull request with the newest base");
    await (await forgeRemoteOf(context, job.board, signal))?.fetchCommits([head, base]);
    const merged = await judge({ base, tips: [head], pushed: head });
    const isBaseRed = lacksComparison(merged) && (await judge({ base, tips: [] })).verification?.verdict === "failed";
    return isBaseRed ? { ...merged, redBefore: true } : merged;
  } catch (error) {
    signal.throwIfAborted();
    const fault = await boardFaultIn(error);
    if (fault) return { end: "fault", reason: fault };
    context.warn(`Its pull request could not be checked: ${messageOf(error)}`, job.issue.id);
    return { end: "error", reason: messageOf(error) };
  } finally {
    await clear();
  }
}

/** Whether a check fails that the gate could not try on the base, since that needs a set-up of its own. */
function lacksComparison({ verification }: AttemptResult): boolean {
  const failures = verification?.checks.filter((check) => !passed(check)) ?? [];
  return failures.some(({ failing_before }) => failing_before === undefined);
}
