// Questions that no run waits for. One shows under an empty draft while nothing runs, and typing a prompt hides it.
import { decodeKittyPrintable, type KeyId, matchesKey } from "@earendil-works/pi-tui";
import type { Screen, View } from "../terminal/screen.ts";
import { type Dialog, dialogView } from "./dialog.ts";

const KEYS: KeyId[] = ["up", "down", "enter", "escape"];

export function createOffers(screen: Screen, isPromptIdle: () => boolean) {
  const waiting: { view: View; options: number }[] = [];
  /** Only a question that has been drawn takes keys. */
  let drawn: (typeof waiting)[number] | undefined;

  return {
    /** Resolves to the index of the answer. That is undefined after Esc, or when the signal fires. */
    ask(dialog: Dialog, signal: AbortSignal): Promise<number | undefined> {
      if (signal.aborted) return Promise.resolve(undefined);
      return new Promise((resolve) => {
        const cancel = () => done();
        const offer = {
          view: dialogView(screen, dialog, (reply) => done(reply?.chosen[0])),
          options: dialog.options.length,
        };
        function done(chosen?: number): void {
          signal.removeEventListener("abort", cancel);
          waiting.splice(waiting.indexOf(offer), 1);
          if (drawn === offer) drawn = undefined;
          screen.refresh();
          resolve(chosen);
        }
        signal.addEventListener("abort", cancel);
        waiting.push(offer);
        screen.refresh();
      });
    },
    render(width: number, height: number): string[] {
      drawn = isPromptIdle() ? waiting[0] : undefined;
      // The rule above it takes the place of a dialog's blank line.
      return drawn?.view.render(width, height).slice(1) ?? [];
    },
    /** Whether a question took the key. */
    key(key: string): boolean {
      if (!drawn || !isPromptIdle()) return false;
      const digit = Number(decodeKittyPrintable(key) ?? key);
      const isAnswer = (digit >= 1 && digit <= drawn.options) || KEYS.some((name) => matchesKey(key, name));
      if (isAnswer) drawn.view.key(key);
      return isAnswer;
    },
  };
}
