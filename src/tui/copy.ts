// `/copy`.
import { count, printable } from "../core/util/text.ts";
import { type Entry, textOf, withoutWithdrawn } from "../sdk/index.ts";
import type { PartContext } from "./part.ts";

export async function copyLastReply({ session, workspace, feed }: PartContext): Promise<void> {
  const reply = withoutWithdrawn(session.entries).map(replyIn).findLast(Boolean);
  if (!reply) return feed.say("The model has not replied yet, so there is nothing to copy.", "warning");
  const taker = await workspace.copyText(reply, (sequence) => process.stdout.write(sequence));
  const what = `the last reply (${count(reply.split("\n").length, "line")})`;
  const reports = {
    system: `Copied ${what}.`,
    tmux: `Copied ${what} to tmux's buffer, and from there to the clipboard if your terminal allows it.`,
    terminal: `Asked the terminal to copy ${what}. If it does not, allow OSC 52 in its settings, or use /export.`,
  };
  feed.say(reports[taker]);
}

/** Without control characters, which could act when they are pasted into a shell. */
function replyIn(entry: Entry): string {
  return entry.type === "assistant" ? printable(textOf(entry.message.content)).trim() : "";
}
