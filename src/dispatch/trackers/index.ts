// Where issues come from. The forges' code, and Octokit with it, is loaded only for a forge.
import { UsageError } from "../../core/errors.ts";
import { eachOnce } from "../../core/util/memoize.ts";
import type { Board, Issue } from "../job.ts";
import type { Tracker } from "../tracker.ts";
import type { TrackerContext } from "./context.ts";
import { folderTracker } from "./folder.ts";

export type { TrackerContext } from "./context.ts";
export { withoutForgeTokens } from "./tokens.ts";

/** Undefined for a one-off task, which has no tracker. It sends no request yet. */
export async function openTracker(board: Board, context: TrackerContext): Promise<Tracker | undefined> {
  const warn = eachOnce((text) => context.warn?.(text));
  if (board.kind === "task") return undefined;
  if (board.kind === "folder") return folderTracker(board.path, warn);
  if (board.kind === "gitea") return (await import("./gitea/index.ts")).giteaTracker(board, { ...context, warn });
  return (await import("./github/index.ts")).githubTracker(board, { ...context, warn });
}

/**
 * The issue that `text` is the address of, or undefined if it is not such an address. The user chose it, so it needs no
 * label: its board has the label "", which stands for any open issue.
 */
export async function issueFromUrl(
  text: string,
  context: TrackerContext,
): Promise<{ board: Board; issue: Issue } | undefined> {
  const [, repoUrl, number] = /^(https?:\/\/[^\s?#]+)\/issues\/(\d+)\/?(?:[?#]\S*)?$/i.exec(text.trim()) ?? [];
  if (!repoUrl || !number) return undefined;
  const board = await (await import("./issue-url.ts")).boardAt(repoUrl, context.processes.env);
  const issue = await (await openTracker(board, context))?.get(number);
  if (!issue) throw new UsageError(`${repoUrl} has no open issue ${number}.`);
  return { board, issue };
}
