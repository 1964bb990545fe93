import { EventEmitter, once } from "node:events";
import { startTimer } from "../core/abort.ts";
import type { Engine } from "./engine.ts";

/** An engine's `changed`, and the function that ends every such wait early. */
export function watchChanges(): Pick<Engine, "changed"> & { announce(): void } {
  const changes = new EventEmitter().setMaxListeners(0);
  return {
    announce: () => void changes.emit("change"),
    async changed(ms, signal) {
      const over = new AbortController();
      const end = () => over.abort();
      const cancelTimer = startTimer(signal.aborted ? 0 : ms, end);
      signal.addEventListener("abort", end);
      await once(changes, "change", { signal: over.signal }).catch(() => {});
      cancelTimer();
      signal.removeEventListener("abort", end);
    },
  };
}
