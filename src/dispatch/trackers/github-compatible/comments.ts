// Writes Gaffer's comments.
import { beginMarker, findBlock, isEdited, makeBlock } from "../markdown/block.ts";
import { fitBody } from "../markdown/text.ts";
import { type Connection, writeAccess } from "./connection.ts";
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
