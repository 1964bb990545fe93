// Which dispatchers run, and under what budget, so that other processes can say why the board stands still.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { newId } from "../core/log/log.ts";
import { markIsAlive, processMark } from "../platform/files/lock.ts";
import { makePrivateDir } from "../platform/state/state.ts";
import { readStored, store } from "./folders.ts";

export interface Dispatcher {
  isRunning: boolean;
  dailyBudgetUsd?: number;
}

interface Announcement {
  /** That of its process. Absent once it has stopped. */
  mark?: string;
  dailyBudgetUsd?: number;
}

const folderIn = (home: string) => join(home, "dispatchers");

/** Returns the function to call when it stops. Its record stays until the next dispatcher starts. */
export function announceDispatcher(home: string, dailyBudgetUsd: number | undefined): () => void {
  for (const { path, isRunning } of localDispatchers(home)) if (!isRunning) rmSync(path, { force: true });
  const path = join(makePrivateDir(folderIn(home)), `${newId()}.json`);
  store<Announcement>(path, { mark: processMark(), dailyBudgetUsd });
  return () => void store<Announcement>(path, { dailyBudgetUsd });
}

export function localDispatchers(home: string): (Dispatcher & { path: string })[] {
  const folder = folderIn(home);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
  return names.flatMap((name) => {
    const path = join(folder, name);
    const record = readStored<Announcement>(path);
    if (!record) return [];
    return { path, isRunning: !!record.mark && markIsAlive(record.mark), dailyBudgetUsd: record.dailyBudgetUsd };
  });
}

/** Work goes on while any dispatcher has money left. With none running, the budget of the last one explains the board. */
export function budgetInForce(dispatchers: readonly Dispatcher[], ofSettings: number | undefined): number | undefined {
  const running = dispatchers.filter(({ isRunning }) => isRunning);
  if (running.length === 0) return dispatchers.at(-1)?.dailyBudgetUsd ?? ofSettings;
  return Math.max(...running.map(({ dailyBudgetUsd = Number.POSITIVE_INFINITY }) => dailyBudgetUsd));
}
