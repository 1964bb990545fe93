// The name under which a process polls Temporal. The server lists its pollers, so any machine can tell who is at work.
import { hostname } from "node:os";
import { markIsAlive, processMark } from "../../../platform/files/lock.ts";
import type { Dispatcher } from "../../dispatchers.ts";
import type { WorkOptions } from "../../engine.ts";
import type { Server } from "./connection.ts";

/** A poll lasts a minute, so a living process is seen at least this often. The server lists a dead one for longer. */
const POLLS_WITHIN_MS = 90_000;
const WORKFLOW_QUEUE = 1;
const IDENTITY = /^(?<mark>\d+-\d+)@(?<host>\S+)(?<task> task)?(?: budget=(?<budget>\S+))?$/;

export function identityFor({ only, dailyBudgetUsd }: WorkOptions): string {
  const budget = dailyBudgetUsd === undefined ? "" : ` budget=${dailyBudgetUsd}`;
  return `${processMark()}@${hostname()}${only === undefined ? "" : " task"}${budget}`;
}

/** Only a process of this machine can be known to be dead. */
export function isKnownDead(identity: string | null | undefined): boolean {
  const { mark, host } = IDENTITY.exec(identity ?? "")?.groups ?? {};
  return mark !== undefined && host === hostname() && !markIsAlive(mark);
}

export async function dispatchersOf({ client, namespace, withTimeout }: Server, fleet: string): Promise<Dispatcher[]> {
  const { pollers } = await withTimeout(() =>
    client.workflowService.describeTaskQueue({ namespace, taskQueue: { name: fleet }, taskQueueType: WORKFLOW_QUEUE }),
  );
  return pollers.flatMap(({ identity, lastAccessTime }) => {
    const { task, budget } = IDENTITY.exec(identity ?? "")?.groups ?? {};
    const isSilent = Date.now() - Number(lastAccessTime?.seconds) * 1000 > POLLS_WITHIN_MS;
    if (task || isSilent || isKnownDead(identity)) return [];
    return { isRunning: true, dailyBudgetUsd: budget === undefined ? undefined : Number(budget) };
  });
}
