// Esc-Esc and /rewind. The dialogs load when they are first opened.
// It is the last part, so that an Esc which another part takes does not count as the first of two.
import { matchesKey } from "@earendil-works/pi-tui";
import { topics } from "../sdk/index.ts";
import type { Part, PartContext } from "./part.ts";
import type { EscapeSeries } from "./terminal/keys.ts";

export function rewindPart(context: PartContext): Part {
  const { ui, workspace, session, feed, turns, field } = context;
  /** The series whose first Esc had nothing to interrupt or close. */
  let armed: EscapeSeries | undefined;

  const openedAt = session.entries.length;

  const isBusy = () => turns.busySince() !== undefined;

  function open(): void {
    turns.add({ work: async (signal) => (await import("./dialogs/rewind.ts")).askAndRewind(context, signal) });
  }

  /** It is not queued as other commands are, since the turn at work would then be rewound unseen. */
  async function handle(args: string): Promise<void> {
    const line = `/rewind ${args}`;
    const command = session.commands().find(({ name }) => name === "rewind");
    if (args !== "" && command?.isInstant?.(args)) feed.say((await session.command(line)) ?? "");
    else if (isBusy()) feed.say("Nothing was rewound: a run is at work. Wait for its end, or press Esc.", "warning");
    else if (args === "") open();
    else turns.add({ work: () => session.run(line) });
  }

  return {
    handlers: { rewind: handle },
    key(key) {
      if (!matchesKey(key, "escape") || isBusy() || !field.isEmpty() || ui.dialogs.waiting > 0) return false;
      const series = ui.screen.escapes();
      if (series.count === 1) armed = series;
      if (series.count !== 2 || series !== armed) return false;
      open();
      return true;
    },
    onEvent(event) {
      const { prompt, before } = topics.rewind.read(event) ?? {};
      if (!prompt) return;
      // No one knows any more which words of a resumed prompt were pasted, so its mentions approve nothing.
      if (session.entries.findIndex(({ uuid }) => uuid === before) < openedAt) workspace.drafting.pasted(prompt);
      field.set(field.isEmpty() ? prompt : `${prompt}\n${field.editor.getExpandedText()}`);
    },
  };
}
