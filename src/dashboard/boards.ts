// What the jobs' boards list now. A board is read in the background, and only while a page is asking.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../core/errors.ts";
import type { DispatchClient } from "../dispatch/client.ts";
import { type Board, type Issue, isOneOff, type Job } from "../dispatch/job.ts";
import { readFolder } from "../dispatch/trackers/folder.ts";

/** A forge is listed less often, since it has a rate limit. */
const FOLDER_EVERY_MS = 5000;
const FORGE_EVERY_MS = 60_000;
/** How long the first answer waits for a board. A slow one shows up in a later answer. */
const FIRST_WAIT_MS = 1500;

/** Why a board no longer lists an issue as ready. */
export type Unlisted = "closed" | "draft" | "unreadable";

interface Listing {
  /** When it was asked for. */
  at: number;
  issues: ReadonlyMap<string, Issue>;
  withheld: ReadonlyMap<string, Unlisted>;
  /** What is wrong with a folder's files at present. */
  warnings: string[];
}

interface Watch {
  nextAt: number;
  last?: Listing;
  failure?: string;
}

export type Boards = ReturnType<typeof watchBoards>;

export function watchBoards({ trackerFor, processes: { redactor } }: DispatchClient) {
  const watches = new Map<string, Watch>();
  const watchOf = (board: Board) => watches.get(JSON.stringify(board));

  async function list(board: Board): Promise<Listing> {
    const at = Date.now();
    const warnings: string[] = [];
    const { issues = [], withheld } =
      board.kind === "folder"
        ? await readFolder(board.path, (text) => warnings.push(redactor.redact(text)))
        : { issues: await (await trackerFor(board))?.ready(), withheld: new Map() };
    return { at, withheld, warnings, issues: new Map(issues.map((issue) => [issue.id, redactor.redact(issue)])) };
  }

  async function read(board: Board, watch: Watch): Promise<void> {
    watch.nextAt = Number.POSITIVE_INFINITY;
    try {
      watch.last = await list(board);
      watch.failure = undefined;
    } catch (error) {
      watch.failure = `The board could not be read, so new and closed issues may not show. ${messageOf(error)}`;
    }
    watch.nextAt = Date.now() + (board.kind === "folder" ? FOLDER_EVERY_MS : FORGE_EVERY_MS);
  }

  async function refresh(board: Board): Promise<void> {
    const known = watchOf(board);
    if (known) {
      if (known.nextAt <= Date.now()) void read(board, known);
      return;
    }
    const watch = { nextAt: 0 };
    watches.set(JSON.stringify(board), watch);
    await Promise.race([read(board, watch), sleep(FIRST_WAIT_MS, undefined, { ref: false })]);
  }

  return {
    /** Refreshes the boards of all these jobs, and returns that of the newest. Its issues are the ones up next. */
    async current(jobs: readonly Job[]) {
      const boards = jobs.map((job) => job.board).filter((board) => !isOneOff(board) && board.kind !== "custom");
      await Promise.all(boards.map(refresh));
      const newest = boards.at(-1);
      const { last, failure } = (newest && watchOf(newest)) ?? {};
      return {
        issues: last?.issues ?? new Map<string, Issue>(),
        warnings: failure ? [failure] : (last?.warnings ?? []),
      };
    },
    /** Undefined if the issue is listed, or if that is not known. */
    whyUnlisted({ board, issue, claimedAt }: Job): Unlisted | undefined {
      const last = watchOf(board)?.last;
      // If the job was queued after the listing, its issue may just be newer than the list.
      if (!last || last.at <= claimedAt || last.issues.has(issue.id)) return undefined;
      return last.withheld.get(issue.id) ?? "closed";
    },
  };
}
