// Opens the tracker of a board. A forge's code, and Octokit with it, is loaded only when that forge is used.
import { UsageError } from "../../core/errors.ts";
import { eachOnce } from "../../core/util/memoize.ts";
import { FORGE_KINDS, FORGES, type ForgeKind } from "../../platform/forges.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import type { Board, Issue } from "../job.ts";
import { redactingTracker } from "../redacting.ts";
import type { Tracker } from "../tracker.ts";
import type { ForgeModule, TrackerContext } from "./context.ts";
import { folderTracker } from "./folder.ts";

export { withoutForgeTokens } from "./tokens.ts";

const FORGE_MODULES: Record<ForgeKind, () => Promise<ForgeModule>> = {
  github: async () => (await import("./github/index.ts")).github,
  gitea: async () => (await import("./gitea/index.ts")).gitea,
};

/** Undefined for a one-off task, which has no tracker. It sends no request yet. */
export async function openTracker(board: Board, context: TrackerContext): Promise<Tracker | undefined> {
  const warn = eachOnce((text) => context.warn?.(text));
  if (board.kind === "task") return undefined;
  if (board.kind === "folder") return folderTracker(board.path, warn);
  const tracker =
    board.kind === "custom"
      ? (await import("./custom.ts")).customTracker(board.name, context.customTracker, warn)
      : await (await FORGE_MODULES[board.kind]()).openTracker(board, { ...context, warn });
  return redactingTracker(tracker, context.processes.redactor);
}

/** The issue at this address, or undefined if `text` is not an issue's address. It need not be marked as ready. */
export async function issueFromUrl(
  text: string,
  context: TrackerContext,
): Promise<{ board: Board; issue: Issue } | undefined> {
  const [, repoUrl, number] = /^(https?:\/\/[^\s?#]+)\/issues\/(\d+)\/?(?:[?#]\S*)?$/i.exec(text.trim()) ?? [];
  if (!repoUrl || !number) return undefined;
  const board = await boardAt(repoUrl, context.processes.env);
  const issue = await (await openTracker(board, context))?.get(number);
  if (!issue) throw new UsageError(`${repoUrl} has no open issue ${number}.`);
  return { board, issue };
}

async function boardAt(repoUrl: string, env: Environment): Promise<Board> {
  const rank = (kind: ForgeKind) => Number(FORGES[kind].acceptsAnyHost);
  for (const kind of FORGE_KINDS.toSorted((a, b) => rank(a) - rank(b))) {
    const board = await (await FORGE_MODULES[kind]()).boardAt(repoUrl, env);
    if (board) return board;
  }
  const names = FORGE_KINDS.map((kind) => FORGES[kind].name).join(", ");
  throw new UsageError(`${repoUrl} is not a repository on ${names}. Give the task as text instead.`);
}
