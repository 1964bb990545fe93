// Writes Gaffer's comments, and reads the maintainers' for a retry.
import type { Issue } from "../../job.ts";
import { beginMarker, findBlock, isEdited, makeBlock, withoutBlock } from "../markdown/block.ts";
import { asShown, fitBody } from "../markdown/text.ts";
import { type Connection, type MayWrite, pullFrom, writeAccess } from "./connection.ts";
import * as schemas from "./schemas.ts";

/** What a person wrote around our block stays. If they changed the block itself, the comment is theirs from then on. */
export async function putComment(connection: Connection, id: string, key: string, text: string): Promise<void> {
  const { api, adapter } = connection;
  const block = makeBlock(key, fitBody(text));
  const mayWrite = writeAccess(connection);
  for (const comment of await adapter.list(api, `/issues/${id}/comments`, schemas.comment)) {
    if (!comment.body.includes(beginMarker(key))) continue;
    // Anyone can type our marker. If we updated an outsider's comment, they could edit our report afterwards.
    if (!adapter.isBot(comment.user ?? "") && !(await mayWrite(comment.user))) continue;
    const old = findBlock(comment.body, key);
    if (!old || isEdited(old) || old.checksum === findBlock(block)?.checksum) return;
    const body = old.before + block + old.after;
    if (body.length > adapter.maxBodyLength) continue;
    await api.send("PATCH", `/issues/comments/${comment.id}`, { body });
    return;
  }
  await api.send("POST", `/issues/${id}/comments`, { body: block });
}

export async function maintainersComments(connection: Connection, mayWrite: MayWrite, id: string, branch: string) {
  const { api, adapter } = connection;
  const list = (path: string) => adapter.list(api, path, schemas.comment);
  const all = await list(`/issues/${id}/comments`);
  const pull = await pullFrom(connection, branch);
  if (pull) {
    const reviews = (await list(`/pulls/${pull.number}/reviews`)).filter(isSubmitted);
    all.push(...(await list(`/issues/${pull.number}/comments`)), ...reviews);
    all.push(...(await adapter.lineComments(api, pull.number, reviews)));
  }

  const timeOf = (comment: schemas.ForgeComment) => Date.parse(comment.submitted_at || comment.created_at);
  const comments: NonNullable<Issue["comments"]> = [];
  for (const { user, body, path, line, minimized } of all.sort((a, b) => timeOf(a) - timeOf(b))) {
    const text = asShown(withoutBlock(body));
    if (!user || !text || minimized || !(await mayWrite(user))) continue;
    comments.push({ author: user, text: path ? `${path}${line ? `:${line}` : ""}: ${text}` : text });
  }
  return comments;
}

function isSubmitted(review: schemas.ForgeComment): boolean {
  return !review.dismissed && !["PENDING", "DISMISSED"].includes(review.state);
}
