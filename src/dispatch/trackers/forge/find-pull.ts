import type { Connection } from "./access.ts";
import type { ForgePull } from "./shapes.ts";

/** The open pull request from a branch, or else the newest. A fork's branch of the same name is a stranger's. */
export async function pullFrom({ api, dialect }: Connection, branch: string): Promise<ForgePull | undefined> {
  const own = (await dialect.pullsFrom(api, branch)).filter(({ head, base }) => head.repo?.id === base.repo?.id);
  return own.find((pull) => pull.state === "open") ?? own[0];
}
