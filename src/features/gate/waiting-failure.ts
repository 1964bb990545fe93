// A failure from the background on its way to the model. It waits while the user's own input is dealt with.
import type { Host } from "../../core/extension.ts";
import type { Progress } from "./run-state.ts";

interface Failure {
  source: "gate" | "challenger";
  content: string;
  progress: Progress;
  /** Set while it is in the inbox. */
  withdraw?(): boolean;
}

/** `onSentBack` is called as the failure reaches the model, with what the work has spent so far. */
export function createWaitingFailure({ inbox }: Host, onSentBack: (progress: Progress) => void) {
  let failure: Failure | undefined;

  /** Takes it out of the inbox, until the next `send`. */
  function hold(): void {
    if (failure?.withdraw?.()) failure.withdraw = undefined;
  }

  /** Returns what it said. */
  function discard(): string | undefined {
    hold();
    const content = failure?.content;
    failure = undefined;
    return content;
  }

  return {
    hold,
    discard,
    get exists() {
      return failure !== undefined;
    },
    keep(source: Failure["source"], content: string, progress: Progress): void {
      failure = { source, content, progress };
    },
    send(): void {
      if (!failure || failure.withdraw) return;
      const { source, content, progress } = failure;
      const onDelivered = () => {
        failure = undefined;
        onSentBack(progress);
      };
      failure.withdraw = inbox.push({ source, content, onDelivered });
    },
  };
}

/** The model reads the failure with the next prompt, and is not set to work by it. */
export function mentionFailure({ inbox }: Host, feedback: string): void {
  const content = `For your information only. Act on it if the user asks you to.\n\n${feedback}`;
  inbox.push({ source: "gate:verdict", content, passive: true });
}
