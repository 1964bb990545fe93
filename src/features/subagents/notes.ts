// Tells the model what the user did to a child's changes.
// No note waits beyond its run: it would then be read after a later /undo, or be lost when the session closes.
import type { Host } from "../../core/extension.ts";
import { record } from "../../core/run/input.ts";

export function createNotes(host: Host) {
  const queued: { content: string; withdraw: () => boolean }[] = [];
  const log = (content: string) => record(host, { source: "workers", content });
  return {
    tell(content: string): void {
      if (!host.promptId) log(content);
      else queued.push({ content, withdraw: host.inbox.push({ source: "workers", content, passive: true }) });
    },
    /** Logs the notes that the run ended without reading. */
    afterRun(): void {
      for (const { content, withdraw } of queued.splice(0)) if (withdraw()) log(content);
    },
  };
}
