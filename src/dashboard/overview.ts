// The engine's jobs, joined with what their boards and git say now. Nothing is read unless a page is asking.
import { basename } from "node:path";
import { messageOf } from "../core/errors.ts";
import type { DispatchClient } from "../dispatch/client.ts";
import { byId, isOneOff, type Job } from "../dispatch/job.ts";
import { describeCycle, pick } from "../dispatch/pick.ts";
import type { Traces } from "../dispatch/traces/index.ts";
import type { Boards } from "./boards.ts";
import { pendingRow, rowOf } from "./rows.ts";
import type { Overview } from "./types.ts";

const MAX_WARNINGS = 3;
/** Nothing says when the cause of such a warning is over, so it is shown for this long. */
const WARNING_MS = 15 * 60_000;

/** Something that the engine or a forge has warned of. */
export interface Warning {
  at: number;
  text: string;
}

export function watchOverview(client: DispatchClient, boards: Boards, traces: Traces, given: readonly Warning[]) {
  return async (): Promise<Overview> => {
    const jobs = await client.engine.jobs();
    const board = await boards.current(jobs);
    const { ready, blocked, cycles } = pick([...board.issues.values()], byId(jobs));
    const warnings = [...board.warnings, ...cycles.map(describeCycle)];
    const branches = await traces.branches(jobs).catch((error) => {
      warnings.unshift(`git could not be read, so merged and changed branches may not show. ${messageOf(error)}`);
    });
    const outage = client.engine.outage?.();
    // During an outage nothing can be asked of the engine, and the page says that it is not live.
    const [dispatching, pause] = outage ? [true] : await Promise.all([client.hasDispatcher(), client.pause()]);
    const worktrees = traces.unsavedWorktrees(jobs);
    const now = Date.now();
    const rows = jobs.map((job) =>
      rowOf(job, {
        now,
        dispatching,
        paused: pause !== undefined,
        worktree: worktrees.get(job.issue.id),
        unlisted: boards.whyUnlisted(job),
        branch: branches?.get(job.issue.id),
      }),
    );
    const needsWatching = ({ board, state, pullUrl }: Job, at: number) =>
      !isOneOff(board) && (state !== "done" || (pullUrl !== undefined && rows[at]?.group !== "settled"));
    const recent = given.filter(({ at, text }) => now - at < WARNING_MS && !warnings.includes(text));
    return {
      project: basename(client.root),
      rows: [
        ...rows.toSorted((a, b) => (b.since ?? 0) - (a.since ?? 0)),
        ...ready.map((issue) => pendingRow(issue, [])),
        ...blocked.map(({ issue, waitingFor }) => pendingRow(issue, waitingFor)),
      ],
      pause,
      lacksDispatcher: !dispatching && (ready.length > 0 || jobs.some(needsWatching)),
      outage,
      warnings: [
        ...recent.slice(-MAX_WARNINGS).map(({ at, text }) => `${new Date(at).toLocaleString()}: ${text}`),
        ...warnings,
      ],
    };
  };
}
