import type { Content } from "../model/message.ts";

export interface InboxItem {
  /** The sender. Only `user` reaches the model as the user's words; the rest is labelled. */
  source: string;
  content: string | Content[];
  /** Context only: it is sent with the next request, and never causes one. */
  passive?: boolean;
  /** @internal Input that has yet to pass `onPrompt`, and may be a command. */
  typed?: boolean;
  /** @internal Stored on the log entry, so that a fold can tell what has been delivered. */
  key?: string;
  /** @internal Called once the item is in the log. */
  onDelivered?(): void;
}

/** The one way into a conversation. The loop drains it between steps. */
export interface Inbox {
  /** Returns a function that withdraws the item, and says whether it was still waiting. */
  push(item: InboxItem): () => boolean;
  /** @internal Whether something is waiting that the model has to answer. */
  readonly waking: boolean;
  /** @internal Resolves when `waking` is true or the signal fires. */
  arrival(signal: AbortSignal): Promise<void>;
}

export interface Drain {
  /** Takes the oldest item, or the oldest that is wanted. */
  next(wanted?: (item: InboxItem) => boolean): InboxItem | undefined;
}

export function createInbox(onWake: () => void): Inbox & Drain {
  const items: InboxItem[] = [];
  const waiters = new Set<() => void>();
  const waking = () => items.some((item) => !item.passive);
  return {
    push(item) {
      items.push(item);
      if (!item.passive) {
        for (const waiter of waiters) waiter();
        onWake();
      }
      return () => {
        const at = items.indexOf(item);
        if (at >= 0) items.splice(at, 1);
        return at >= 0;
      };
    },
    get waking() {
      return waking();
    },
    arrival(signal) {
      if (waking() || signal.aborted) return Promise.resolve();
      return new Promise((resolve) => {
        const waiter = () => {
          waiters.delete(waiter);
          signal.removeEventListener("abort", waiter);
          resolve();
        };
        waiters.add(waiter);
        signal.addEventListener("abort", waiter);
      });
    },
    next(wanted = () => true) {
      const at = items.findIndex(wanted);
      return at < 0 ? undefined : items.splice(at, 1)[0];
    },
  };
}
