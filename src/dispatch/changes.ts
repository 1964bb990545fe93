import { EventEmitter, once } from "node:events";
import { clampDelay } from "../core/util/abort.ts";
import type { Engine } from "./engine.ts";

/** An engine's `changed`, and the function that ends every such wait early. */
export function watchChanges(): Pick<Engine, "changed"> & { announce(): void } {
  const changes = new EventEmitter().setMaxListeners(0);
  return {
    announce: () => void changes.emit("change"),
    async changed(ms, signal) {
      const over = new AbortController();
      const end = () => over.abort();
      const timer = setTimeout(end, signal.aborted ? 0 : clampDelay(ms));
      signal.addEventListener("abort", end);
      await once(changes, "change", { signal: over.signal }).catch(() => {});
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
    },
  };
}
