// The live part of a conversation: what is going on, the draft or a question, the workers and the status.
import { type KeyId, matchesKey } from "@earendil-works/pi-tui";
import { oneLine, type PermissionMode } from "../sdk/front-end.ts";
import { page } from "./dialogs/pager.ts";
import { completion, type Listed } from "./input/completion.ts";
import { createField } from "./input/field.ts";
import { bold, cyan, dim, magenta } from "./render/style.ts";
import { clean, duration, fit, spinner } from "./render/text.ts";
import { type SubmitContext, submit } from "./submit.ts";
import type { View } from "./terminal/screen.ts";
import { transcriptOf } from "./transcript.ts";
import type { Workers } from "./workers.ts";

interface Parts extends SubmitContext {
  workers: Workers;
  commands(): readonly Listed[];
  quit(): void;
}

const QUIT_WINDOW_MS = 2000;
const MAX_WAITING_SHOWN = 3;

export function promptView(parts: Parts): View {
  const { ui, folder, interactive, feed, turns, status, workers } = parts;
  const { screen, dialogs } = ui;
  const { session } = interactive;
  // Bypassing is never one key away, unless the session began so.
  const modes = [...new Set<PermissionMode>(["default", "acceptEdits", "plan", status.mode()])];
  let quitting: NodeJS.Timeout | undefined;

  const field = createField(screen.refresh, (input) => {
    if (input === "") return;
    field.remember(input);
    folder.terminalState.remember(input);
    if (!input.startsWith("/")) workers.forgetFinished();
    void submit(parts, input);
  });
  folder.terminalState.history().forEach(field.remember);
  field.editor.setAutocompleteProvider(completion(parts.commands, folder.files));
  turns.onCancelled((text) => {
    field.set(field.isEmpty() ? text : `${text}\n${field.editor.getExpandedText()}`);
    screen.refresh();
  });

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
    const foot = [dim("─".repeat(width)), ...workers.render(width)];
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
      if (is("ctrl+o")) page(ui, "Transcript", transcriptOf(session.entries, ui.prose, folder.cwd, true));
      else if (is("shift+tab")) {
        const next = modes[(modes.indexOf(status.mode()) + 1) % modes.length];
        session.command(`/mode ${next}`).then(status.update, (error) => feed.say(String(error), "error"));
      } else if (is("ctrl+c") && quitting) parts.quit();
      else if (dialogs.key(key)) is("ctrl+c") && armQuit();
      else if (is("ctrl+c")) onCtrlC();
      else if (is("ctrl+d") && field.isEmpty()) parts.quit();
      else if (is("ctrl+l")) screen.newPage();
      else if (is("escape") && !field.editor.isShowingAutocomplete()) turns.interrupt();
      else {
        field.key(key);
        dialogs.typing(!field.isEmpty());
      }
    },
  };
}
