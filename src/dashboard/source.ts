import { basename } from "node:path";
import type { DispatchClient } from "../dispatch/client.ts";
import type { Engine } from "../dispatch/engine.ts";
import type { Board, Issue } from "../dispatch/job.ts";
import { type Traces, tracesIn } from "../dispatch/traces/index.ts";

/** All that the dashboard knows of a repository. */
export interface Source extends Pick<DispatchClient, "retry"> {
  /** The repository's name, for the page's title. */
  name: string;
  engine: Pick<Engine, "jobs" | "job" | "cancel" | "outage">;
  traces: Traces;
  dailyBudgetUsd?: number;
  /** What the engine and the trackers have warned of so far, oldest first. */
  warnings: readonly string[];
  /** The issues that a board marks as ready. */
  list(board: Board): Promise<Issue[]>;
}

/** `keys` are public keys to trust besides the user's own. */
export function sourceOf(client: DispatchClient, keys: readonly string[], warnings: readonly string[]): Source {
  const { root, engine, config, retry, trackerFor } = client;
  return {
    name: basename(root),
    engine,
    retry,
    warnings,
    traces: tracesIn(client, keys),
    dailyBudgetUsd: config.settings.dispatch?.dailyBudgetUsd,
    list: async (board) => (await (await trackerFor(board))?.ready()) ?? [],
  };
}
