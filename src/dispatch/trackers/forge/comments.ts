// Ours, which are written once each, and the maintainers', which a retry reads.
import type { Issue } from "../../job.ts";
import { type Connection, type MayWrite, writeAccess } from "./access.ts";
import { beginMarker, findBlock, isEdited, makeBlock, withoutBlock } from "./block.ts";
import { pullFrom } from "./find-pull.ts";
import * as shapes from "./shapes.ts";
import { asShown, fitBody } from "./text.ts";

/** What a person wrote around our block stays. If they changed the block itself, the comment is theirs from then on. */
export async function putComment(connection: Connection, id: string, key: string, text: string): Promise<void> {
  const { api, dialect } = connection;
  const block = makeBlock(key, fitBody(text));
  const mayWrite = writeAccess(connection);
  for (const comment of await dialect.list(api, `/issues/${id}/comments`, shapes.comment)) {
    if (!comment.body.includes(beginMarker(key))) continue;
    // Anyone can type the marker, and could rewrite what we put under their name.
    if (!dialect.isRobot(comment.user ?? "") && !(await mayWrite(comment.user))) continue;
    const old = findBlock(comment.body, key);
    if (!old || isEdited(old) || old.checksum === findBlock(block)?.checksum) return;
    const body = old.before + block + old.after;
    if (body.length > dialect.maxBodyLength) continue;
    await api.send("PATCH", `/issues/comments/${comment.id}`, { body });
    return;
  }
  await api.send("POST", `/issues/${id}/comments`, { body: block });
}

export async function maintainersComments(connection: Connection, mayWrite: MayWrite, id: string, branch: string) {
  const { api, dialect } = connection;
  const list = (path: string) => dialect.list(api, path, shapes.comment);
  const all = await list(`/issues/${id}/comments`);
  const pull = await pullFrom(connection, branch);
  if (pull) {
    const reviews = (await list(`/pulls/${pull.number}/reviews`)).filter(stands);
    all.push(...(await list(`/issues/${pull.number}/comments`)), ...reviews);
    all.push(...(await dialect.lineComments(api, pull.number, reviews)));
  }

  const timeOf = (comment: shapes.ForgeComment) => Date.parse(comment.submitted_at || comment.created_at);
  const comments: NonNullable<Issue["comments"]> = [];
  for (const { user, body, path, line, minimized } of all.sort((a, b) => timeOf(a) - timeOf(b))) {
    const text = asShown(withoutBlock(body));
    if (!user || !text || minimized || !(await mayWrite(user))) continue;
    comments.push({ author: user, text: path ? `${path}${line ? `:${line}` : ""}: ${text}` : text });
  }
  return comments;
}

function stands(review: shapes.ForgeComment): boolean {
  return !review.dismissed && !["PENDING", "DISMISSED"].includes(review.state);
}
