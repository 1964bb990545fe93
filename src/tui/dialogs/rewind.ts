// Asks where to go back to, shows what that would do, and has the session do it.
import { ago } from "../../core/util/format.ts";
import { listOf, oneLine } from "../../core/util/text.ts";
import { type RewindPoint, rewindPoints } from "../../sdk/index.ts";
import type { PartContext } from "../part.ts";
import { clean, hang } from "../render/text.ts";

const MAX_FILES_LISTED = 3;
/** Leaves room for the files in a window of 80 columns. */
const TITLE_CHARS = 40;

export async function askAndRewind(context: PartContext, signal: AbortSignal): Promise<void> {
  const { ui, session, feed } = context;
  const points = rewindPoints(session).toReversed();
  if (points.length === 0) return feed.say("There is nothing to rewind.");
  const options = points.map(({ title, files, timestamp }) => ({
    label: [oneLine(title, TITLE_CHARS), oneLine(listOf(files, MAX_FILES_LISTED), 200) || "no file changed"].join(
      " · ",
    ),
    detail: ago(Date.parse(timestamp)).padStart(8),
  }));
  for (;;) {
    const reply = await ui.dialogs.ask({ title: "Go back to before which turn?", options, searchable: true }, signal);
    const point = points[reply?.chosen[0] ?? -1];
    if (!point) return;
    const target = await askTarget(context, point, signal);
    if (target) return void (await session.run(`/rewind ${point.number} ${target}`));
  }
}

/** The rest of the command's arguments. Undefined after Esc. */
async function askTarget({ ui, session }: PartContext, { number, laterChanges }: RewindPoint, signal: AbortSignal) {
  const preview = (await session.command(`/rewind ${number}`)) ?? "";
  // The last line says what to type, for those who have no menu.
  const lines = preview.split("\n").slice(0, -1);
  const body = (width: number) => lines.flatMap((line) => hang("", clean(line), width));
  const both = { label: "The conversation and the files", target: "both" };
  const conversation = { label: "Only the conversation", target: "conversation" };
  const files = { label: "Only the files", target: "files" };
  const uncertain = { label: "Both, with the files that someone else may have changed", target: "both all" };
  const options = {
    none: [{ ...conversation, label: "The conversation" }],
    certain: [both, conversation, files],
    uncertain: [both, conversation, files, uncertain],
  }[laterChanges];
  const reply = await ui.dialogs.ask({ title: "Put back what?", body, options, escape: "choose another turn" }, signal);
  return options[reply?.chosen[0] ?? -1]?.target;
}
