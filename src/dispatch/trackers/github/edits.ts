// Who edited an issue's body on GitHub. Only GraphQL says.
import * as z from "zod";
import type { Action } from "../github-compatible/adapter.ts";
import { type Api, absentOn } from "../github-compatible/api.ts";
import * as schemas from "../github-compatible/schemas.ts";
import { actor } from "./actor.ts";
import { BODY_EDITS } from "./queries.ts";

/** As many as the query asks for. A list this long may lack some. */
const MAX_REVISIONS = 100;

const revision = z.object({ editedAt: schemas.time, editor: actor });
const issue = z.object({
  includesCreatedEdit: z.boolean(),
  userContentEdits: z.object({ nodes: z.array(revision) }).nullable(),
});
const answer = z.object({ repository: z.object({ issue }) });

/** Undefined if the server has no GraphQL, as behind a proxy that passes only REST. */
export async function bodyEditsOnGithub(api: Api, repo: string, number: number): Promise<Action[] | undefined> {
  const [owner, name] = repo.split("/");
  const found = (await api.graphql(BODY_EDITS, answer, { owner, name, number }).catch(absentOn(404)))?.repository.issue;
  if (!found?.userContentEdits) return undefined;
  // The schema promises no order.
  const revisions = found.userContentEdits.nodes
    .map(({ editedAt, editor }) => ({ by: editor, at: editedAt }))
    .sort((a, b) => b.at - a.at);
  const [newest] = revisions;
  if (newest && revisions.length >= MAX_REVISIONS) return [...revisions, { at: newest.at }];
  return found.includesCreatedEdit ? revisions.slice(0, -1) : revisions;
}
