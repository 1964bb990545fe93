import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { newId } from "../core/log/log.ts";
import { clip } from "../core/util/text.ts";
import type { State } from "../platform/state.ts";

const MAX_SPILL_CHARS = 8_000_000;

/** Keeps a result that is past the cap where the model can read it. Without room on disk, the cut result must do. */
export function spillTo(state: State, text: string): string | undefined {
  try {
    const path = join(state.dir("session", "output"), `${newId().slice(0, 8)}.txt`);
    writeFileSync(path, clip(text, MAX_SPILL_CHARS), { mode: 0o600 });
    return path;
  } catch {
    return undefined;
  }
}
