import type { Connection } from "./connection.ts";
import type { ForgePull } from "./schemas.ts";

/** The open pull request from a branch, or else the newest. A fork's branch of the same name is a stranger's. */
export async function pullFrom({ api, adapter }: Connection, branch: string): Promise<ForgePull | undefined> {
  const own = (await adapter.pullsFrom(api, branch)).filter(({ head, base }) => head.repo?.id === base.repo?.id);
  return own.find((pull) => pull.state === "open") ?? own[0];
}
