// A command's output goes three ways: both ends to the model, all of it to a bounded file, and live to the user.
import { closeSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { createExcerpt, type Excerpt } from "../../platform/process/excerpt.ts";
import type { Redactor } from "../../platform/secrets/index.ts";
import type { State } from "../../platform/state/state.ts";

export type Output = ReturnType<typeof collectOutput>;

const MAX_SPILL_BYTES = 8 * 2 ** 20;
/** How much of its two ends the user can read of a background command. */
const KEPT_BYTES = 128 * 1024;
const PROGRESS_BYTES = 4096;
const PROGRESS_INTERVAL_MS = 100;

/** Secrets are replaced before anything is cut, stored or shown. `show` gets the live output. */
export function collectOutput(state: State, redactor: Redactor, maxShownBytes: number, show?: (text: string) => void) {
  const spill = createSpill(state, maxShownBytes);
  const kept = createExcerpt(KEPT_BYTES);
  let live = show && throttle(show);
  let excerpt = createExcerpt(maxShownBytes);
  const redacting = redactor.stream((chunk) => {
    excerpt.add(chunk);
    kept.add(chunk);
    spill.add(chunk);
    live?.add(chunk);
  });
  return {
    add: redacting.write,
    /** What has come since the last call. */
    take() {
      redacting.flush();
      const text = excerpt.text(spill.hint());
      excerpt = createExcerpt(maxShownBytes);
      return stripVTControlCharacters(text).replace(/\r?\n$/, "");
    },
    /** All so far, for the user. It takes nothing from what the model has yet to get. */
    read() {
      redacting.flush();
      return kept.text(spill.hint());
    },
    stopShowing() {
      live?.close();
      live = undefined;
    },
    close() {
      redacting.end();
      live?.close();
      spill.close();
    },
  };
}

/** Passes output on a few times a second, and only the ends of a flood. */
function throttle(show: (text: string) => void) {
  let waiting: Excerpt | undefined;
  let timer: NodeJS.Timeout | undefined;
  const flush = () => {
    clearTimeout(timer);
    if (waiting) show(stripVTControlCharacters(waiting.text()));
    waiting = undefined;
  };
  return {
    add(chunk: Uint8Array) {
      if (!waiting) timer = setTimeout(flush, PROGRESS_INTERVAL_MS);
      (waiting ??= createExcerpt(PROGRESS_BYTES)).add(chunk);
    },
    close: flush,
  };
}

/** The file is made only once there is more than the model can be shown. */
function createSpill(state: State, maxShownBytes: number) {
  const held: Buffer[] = [];
  let total = 0;
  let file: { path: string; fd: number } | undefined;
  let failed = false;
  return {
    add(chunk: Uint8Array) {
      const room = MAX_SPILL_BYTES - total;
      total += chunk.length;
      if (failed || room <= 0) return;
      if (total <= maxShownBytes) {
        held.push(Buffer.from(chunk));
        return;
      }
      try {
        if (!file) {
          const path = join(state.dir("session", "output"), `${crypto.randomUUID().slice(0, 8)}.txt`);
          file = { path, fd: openSync(path, "wx", 0o600) };
        }
        for (const part of [...held.splice(0), chunk.subarray(0, room)]) writeFileSync(file.fd, part);
      } catch {
        // The disk may be full. The model still gets both ends.
        failed = true;
      }
    },
    hint() {
      if (!file || failed) return undefined;
      return `Read or Grep ${file.path} for ${total > MAX_SPILL_BYTES ? `the first ${MAX_SPILL_BYTES} bytes` : "them"}`;
    },
    close() {
      if (file) closeSync(file.fd);
    },
  };
}
