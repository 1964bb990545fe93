// The live part of a conversation: work in progress, the draft or a question, the workers and the status.
import { type KeyId, matchesKey } from "@earendil-works/pi-tui";
import { duration } from "../core/util/format.ts";
import { oneLine } from "../core/util/text.ts";
import { openPager } from "./dialogs/pager.ts";
import type { Part, PartContext } from "./part.ts";
import { modeCycle } from "./permissions.ts";
import { bold, cyan, dim, magenta } from "./render/style.ts";
import { clean, fit, spinner } from "./render/text.ts";
import type { View } from "./terminal/screen.ts";
import { transcriptOf } from "./transcript.ts";

const QUIT_WINDOW_MS = 2000;
const MAX_WAITING_SHOWN = 3;

export function promptView(context: PartContext, parts: readonly Part[]): View {
  const { app, ui, session, feed, turns, status, field } = context;
  const { screen, dialogs } = ui;
  const nextMode = modeCycle(context);
  let quitting: NodeJS.Timeout | undefined;

  function onCtrlC(): void {
    if (field.isEmpty()) turns.interrupt();
    else {
      // A draft that was cleared by mistake is one ↑ away.
      field.remember(field.editor.getExpandedText());
      field.set("");
    }
    armQuit();
  }

  function armQuit(): void {
    quitting = setTimeout(() => {
      quitting = undefined;
      screen.refresh();
    }, QUIT_WINDOW_MS);
  }

  function activity(width: number): string[] {
    const since = turns.busySince();
    if (since === undefined) return [];
    const end = `  ${duration(Date.now() - since)}${width < 60 ? "" : " · Esc to interrupt"}`;
    const waiting = turns.waiting().map((input) => dim(`  ↳ ${clean(oneLine(input, 300))}`));
    const label = fit(feed.activity(), width - 2 - end.length);
    return ["", `${cyan(spinner())} ${label}${dim(end)}`, ...waiting.slice(-MAX_WAITING_SHOWN)];
  }

  function lower(width: number, height: number): string[] {
    const foot = [dim("─".repeat(width)), ...parts.flatMap((part) => part.render?.(width, height) ?? [])];
    const state = quitting ? [`  ${bold("Press Ctrl-C again to quit.")}`] : status.render(width);
    const question = dialogs.render(width, height - foot.length - state.length);
    if (question) return [...question, ...foot, ...state];
    const placeholder = turns.busySince() === undefined ? "Say what to do, or /help" : "Type to steer";
    const mark = field.editor.getText().startsWith("!") ? magenta : cyan;
    const { draft, suggestions } = field.render(width, bold(mark("›")), placeholder);
    return [...activity(width), "", ...draft, ...foot, ...(suggestions.length > 0 ? suggestions : state)];
  }

  return {
    render(width, height) {
      const upper = feed.render(width);
      return [...upper, ...lower(width, height)].slice(-height);
    },
    key(key) {
      const is = (name: KeyId) => matchesKey(key, name);
      status.onKey();
      if (!is("ctrl+c")) {
        clearTimeout(quitting);
        quitting = undefined;
      }
      if (is("ctrl+o")) openPager(ui, "Transcript", transcriptOf(session.entries, ui.prose, session, true));
      else if (dialogs.shortcut(key)) return;
      else if (is("shift+tab")) nextMode();
      else if (is("ctrl+c") && quitting) app.leave("exit");
      else if (dialogs.key(key)) {
        if (is("ctrl+c")) armQuit();
      } else if (parts.some((part) => part.key?.(key))) return;
      else if (is("ctrl+c")) onCtrlC();
      else if (is("ctrl+d") && field.isEmpty()) app.leave("exit");
      else if (is("ctrl+l")) screen.newPage();
      else if (is("escape") && !field.editor.isShowingAutocomplete()) turns.interrupt();
      else {
        field.key(key);
        dialogs.typing(!field.isEmpty());
      }
    },
  };
}
