// Finds a skill of the contract that was loaded only after the work. The files' own times say when the work was done,
// so it does not matter whether an edit tool, a shell command or a subagent did it.
import { lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { skillForWork } from "../contract.ts";
import type { WorkerReport } from "../worker.ts";
import { contentOf } from "./content.ts";
import type { IssueWorkspace, Worktree } from "./worktree.ts";

/** A file's time comes from a clock that may lag by one tick of the kernel. */
const CLOCK_TICK_MS = 10;
const SECOND_MS = 1000;

/** Marks such a skill in `skillsUsed`, so that it no longer meets the contract. Earlier attempts' work is left aside. */
export async function withLateSkillMarked(
  workspace: IssueWorkspace,
  worktree: Worktree,
  contract: readonly string[],
  report: WorkerReport,
): Promise<WorkerReport> {
  const { skillsUsed = [], skillTimes = [] } = report;
  const skill = skillForWork(contract);
  if (report.end !== "finished" || !skill || !skillsUsed.includes(skill)) return report;
  const content = await contentOf(workspace, worktree);
  const changes = await content.changes(worktree.tree, await content.snapshot());
  if (changes.length === 0) return report;
  const lastChange = changes.reduce((newest, { path }) => Math.max(newest, changedBy(join(workspace.path, path))), 0);
  const isLate = (name: string, position: number) => name === skill && (skillTimes[position] ?? 0) > lastChange;
  const marked = skillsUsed.map((name, position) => (isLate(name, position) ? `${name} only after the work` : name));
  return { ...report, skillsUsed: marked };
}

/** The latest time at which it may have been changed. A deletion shows in the time of the folder. */
function changedBy(path: string): number {
  // Unlike the time of modification, this one is not carried over by a copy or an archive.
  const time = orUndefined(() => lstatSync(path).ctimeMs);
  if (time === undefined) return changedBy(dirname(path));
  // Some file systems keep only whole seconds, or every other one.
  return time + (time % SECOND_MS === 0 ? 2 * SECOND_MS : CLOCK_TICK_MS);
}
