// The engine's jobs, joined with what their boards list now. Nothing is read unless a page is asking.
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { DispatchClient } from "../dispatch/client.ts";
import { type Board, byId, type Issue, isOneOff, type Job } from "../dispatch/job.ts";
import { pauseOf } from "../dispatch/pause.ts";
import { describeCycle, pick } from "../dispatch/pick.ts";
import { type Overview, pendingRow, rowOf } from "./rows.ts";

/** A forge is listed less often, since it has a rate limit. */
const FOLDER_EVERY_MS = 5000;
const FORGE_EVERY_MS = 60_000;
/** How long the first answer waits for a board. A slow one shows up in a later answer. */
const FIRST_WAIT_MS = 1500;
const MAX_WARNINGS = 3;

interface Listing {
  nextAt: number;
  /** The issues by id, and when they were asked for. */
  last?: { issues: Map<string, Issue>; at: number };
  failure?: string;
}

export function watchOverview(client: DispatchClient, warnings: string[]): () => Promise<Overview> {
  const listings = new Map<string, Listing>();
  const listingOf = (board: Board) => listings.get(JSON.stringify(board));

  async function read(board: Board, listing: Listing): Promise<void> {
    const at = Date.now();
    listing.nextAt = Number.POSITIVE_INFINITY;
    try {
      const issues = await (await client.trackerFor(board))?.ready();
      listing.last = { issues: new Map(issues?.map((issue) => [issue.id, issue])), at };
      listing.failure = undefined;
    } catch (error) {
      listing.failure = (error as Error).message;
    }
    listing.nextAt = Date.now() + (board.kind === "folder" ? FOLDER_EVERY_MS : FORGE_EVERY_MS);
  }

  async function refresh(board: Board): Promise<void> {
    const known = listingOf(board);
    if (known) {
      if (known.nextAt <= Date.now()) void read(board, known);
      return;
    }
    const listing = { nextAt: 0 };
    listings.set(JSON.stringify(board), listing);
    await Promise.race([read(board, listing), sleep(FIRST_WAIT_MS, undefined, { ref: false })]);
  }

  function isClosed({ board, issue, claimedAt }: Job): boolean {
    const last = listingOf(board)?.last;
    // If the job was queued after the listing, its issue may just be newer than the list.
    return last !== undefined && last.at > claimedAt && !last.issues.has(issue.id);
  }

  return async () => {
    const jobs = await client.engine.jobs();
    const boards = jobs.map((job) => job.board).filter((board) => !isOneOff(board) && board.kind !== "custom");
    await Promise.all(boards.map(refresh));
    // The issues that are up next come from the board of the newest job.
    const newest = boards.at(-1);
    const current = newest && listingOf(newest);
    const listed = [...(current?.last?.issues.values() ?? [])];
    const { ready, blocked, cycles } = pick(listed, byId(jobs));
    const now = Date.now();
    return {
      project: basename(client.root),
      rows: [
        ...jobs.map((job) => rowOf(job, isClosed(job), now)).sort((a, b) => (b.since ?? 0) - (a.since ?? 0)),
        ...ready.map((issue) => pendingRow(issue, [])),
        ...blocked.map(({ issue, waitingFor }) => pendingRow(issue, waitingFor)),
      ],
      pause: pauseOf(jobs, client.dailyBudgetUsd, now),
      outage: client.engine.outage?.(),
      warnings: [
        ...warnings.slice(-MAX_WARNINGS),
        ...(current?.failure
          ? [`The board could not be read, so new and closed issues may not show. ${current.failure}`]
          : []),
        ...cycles.map(describeCycle),
      ],
    };
  };
}
