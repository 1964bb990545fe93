import { UsageError } from "../errors.ts";
import type { Event, Terminal } from "../event.ts";
import { type Channel, createChannel } from "../util/channel.ts";

/** Sends a session's events to its listener, and to the iterator of the current run. */
export function createEventRouter(onEvent: ((event: Event) => void) | undefined) {
  /** Events that came between runs with no listener. The next run delivers them. */
  const held: Event[] = [];
  let current: Channel<Event> | undefined;
  return {
    emit(event: Event): void {
      if (current) current.push(event);
      else if (!onEvent && event.type !== "wake") held.push(event);
      onEvent?.(event);
    },
    beginRun(): AsyncIterable<Event> {
      if (current)
        throw new UsageError("A run is in progress. Use send() to steer it, or wait for its terminal event.");
      current = createChannel();
      for (const event of held.splice(0)) current.push(event);
      return current;
    },
    endRun(terminal: Terminal): void {
      current?.push(terminal);
      current?.end();
      current = undefined;
      onEvent?.(terminal);
    },
  };
}
