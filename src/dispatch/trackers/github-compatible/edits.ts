// Whether an issue's title and body are still those that a maintainer read.
import type { Connection, MayWrite } from "./connection.ts";
import type { ForgeIssue } from "./schemas.ts";

interface Approval {
  /** When the maintainer read it, in epoch milliseconds. An edit at that very time counts as a later one. */
  since: number;
  /** Whether Gaffer's own records show that the body is the one that was read. */
  knownBody: boolean;
}

/** Why the text cannot be used, as a clause. Undefined if only people with write access have changed it since. */
export async function findUntrustedEdit(
  connection: Connection,
  mayWrite: MayWrite,
  issue: ForgeIssue,
  { since, knownBody }: Approval,
): Promise<string | undefined> {
  const { api, adapter } = connection;
  const titleEdits = (await adapter.history(api, issue.number)).filter((event) => event.kind === "title");
  const bodyEdits = await adapter.bodyEdits(connection, issue.number);
  for (const [part, edits] of Object.entries({ title: titleEdits, body: bodyEdits ?? [] })) {
    for (const { by, at } of edits) {
      if (at < since || (await mayWrite(by))) continue;
      return `its ${part} was edited by ${by ? `${by}, who is not known to have write access` : "no known person"}`;
    }
  }
  // Besides its author, a forge lets only those who manage the repository's issues edit one.
  if (bodyEdits || knownBody || (await mayWrite(issue.user))) return undefined;
  return "something in it changed, and the forge does not show whether that was its body, or who edited that";
}
