// What a terminal needs from the system while the user writes a prompt: pasted paths, the clipboard and their editor.
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { mentionOf, printable } from "../../core/util/text.ts";
import { cleanUpIfKilled } from "../../platform/process/if-killed.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import { temporaryState } from "../../platform/state/state.ts";
import { type Place, withImagesMentioned } from "./written-paths.ts";

export interface Drafting {
  /**
   * Call it for each paste, since a mention among pasted words approves no file. If the paste holds only paths, and
   * some are of images, it returns the text to insert instead, which mentions those.
   */
  pasted(text: string): string | undefined;
  /** Saves the clipboard's image until the workspace is closed, and returns its mention. Throws if there is none. */
  clipboardImage(): Promise<string>;
  /**
   * Opens the text in `$VISUAL` or `$EDITOR`, on this process's terminal. Returns what was saved, or throws. The lines
   * that changed there count as pasted, since no one can tell.
   */
  edit(text: string): Promise<string>;
}

export function openDrafting(place: Place, processes: Processes, shortPath: (path: string) => string) {
  const state = temporaryState(place.env);
  const closing = new AbortController();
  const pastes = new Set<string>();
  let images = 0;
  let callOffCleanUp: (() => void) | undefined;

  function notePaste(text: string): void {
    if (text.includes("@")) pastes.add(printable(text.replace(/\r\n?/g, "\n")));
  }

  function save(name: string, content: string | Uint8Array): string {
    const folder = state.dir("user");
    callOffCleanUp ??= cleanUpIfKilled('rm -rf "$1"/user; rmdir "$1"', dirname(folder));
    const path = join(folder, name);
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }

  const drafting: Drafting = {
    pasted(text) {
      notePaste(text);
      return withImagesMentioned(text, place, shortPath);
    },
    async clipboardImage() {
      const { readClipboardImage } = await import("./clipboard-image.ts");
      const { bytes, type } = await readClipboardImage(processes, place.cwd);
      return mentionOf(shortPath(save(`pasted-${++images}.${type.replace("image/", "")}`, bytes)));
    },
    async edit(text) {
      const { editText } = await import("../../platform/process/editor.ts");
      const saved = await editText(text, { ...place, signal: closing.signal });
      const before = new Set(text.split("\n"));
      const changed = saved.split(/\r?\n/).filter((line) => !before.has(line));
      notePaste(changed.join("\n"));
      return saved;
    },
  };

  function close(): void {
    closing.abort();
    state.close();
    callOffCleanUp?.();
  }
  return { drafting, pastes, close };
}
