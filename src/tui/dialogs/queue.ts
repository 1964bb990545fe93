// Questions, one at a time.
import type { Screen } from "../terminal/screen.ts";
import { type Dialog, type DialogReply, type DialogView, dialogView } from "./dialog.ts";

/** A question waits for a pause in typing, so that an Enter that was meant for the draft approves nothing. */
const PAUSE_MS = 800;

export function createDialogs(screen: Screen) {
  const waiting: DialogView[] = [];
  let showAt = 0;
  let timer: NodeJS.Timeout | undefined;
  /** Only a question that has been drawn takes keys. */
  let drawn: DialogView | undefined;

  return {
    /** Resolves to undefined after Esc, or when the signal fires. */
    ask(dialog: Dialog, signal?: AbortSignal): Promise<DialogReply | undefined> {
      if (signal?.aborted) return Promise.resolve(undefined);
      return new Promise((resolve) => {
        const cancel = () => done();
        const view = dialogView(screen, dialog, done);
        function done(reply?: DialogReply): void {
          signal?.removeEventListener("abort", cancel);
          waiting.splice(waiting.indexOf(view), 1);
          if (drawn === view) drawn = undefined;
          screen.refresh();
          resolve(reply);
        }
        signal?.addEventListener("abort", cancel);
        waiting.push(view);
        screen.refresh();
      });
    },
    get waiting() {
      return waiting.length;
    },
    /** The lines of the question whose turn it is, if there is one. */
    render(width: number, height: number): string[] | undefined {
      drawn = Date.now() >= showAt ? waiting[0] : undefined;
      return drawn?.render(width, height);
    },
    /** Whether a question took the key. */
    key(key: string): boolean {
      const view = drawn;
      view?.key(key);
      return view !== undefined;
    },
    /** Whether the key was the shortcut of an answer, which has then been given. */
    shortcut: (key: string): boolean => drawn?.shortcut(key) ?? false,
    /** Says whether the user is in the middle of a draft. */
    typing(isTyping: boolean, pauseMs = PAUSE_MS): void {
      clearTimeout(timer);
      showAt = isTyping ? Date.now() + pauseMs : 0;
      if (isTyping) timer = setTimeout(screen.refresh, pauseMs).unref();
    },
  };
}
