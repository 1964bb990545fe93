// An editor's unsaved changes. Tools and checks only ever see the disk, so such a file is saved first or left alone.
import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { createPatch, diffLines, FILE_HEADERS_ONLY } from "diff";
import { orUndefined } from "../../core/errors.ts";
import { type ExtensionFactory, emitWarning } from "../../core/extension.ts";
import { fileData } from "../../core/model/file-data.ts";
import { toContent } from "../../core/model/message.ts";
import type { Call } from "../../core/tools/call.ts";
import { modeOf } from "../../core/tools/permission-mode.ts";
import { sleep } from "../../core/util/abort.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import type { State } from "../../platform/state/state.ts";
import { MAX_FILE_BYTES, statFile } from "../../tools/files/disk.ts";
import { earlierVersions } from "./earlier-versions.ts";

/** The files that an editor has open. */
export interface Buffers {
  /** The file's text in the editor, or undefined if the editor has none. */
  read(path: string, signal: AbortSignal): Promise<string | undefined>;
  /** Asks the user whether to save the file. `patch` shows what saving would change. */
  askToSave?(path: string, patch: string, signal: AbortSignal): Promise<boolean>;
  /** Has the editor save the file as it is now. */
  save?(path: string, signal: AbortSignal): Promise<void>;
}

/** How long an editor gets to load a file that has just changed on disk. */
const RELOAD_MS = 300;
const MAX_DIFF_MS = 2000;

interface Unsaved {
  onDisk: string;
  /** What the user changed. */
  patch: string;
  /** They changed an earlier version, so saving would take back what has happened on disk since. */
  conflicts: boolean;
}

export function unsavedChanges(
  buffers: Buffers,
  processes: Processes,
  stateOf: (sessionId: string) => State,
): ExtensionFactory {
  return (host) => {
    const state = stateOf(host.identity.sessionId);
    const versions = earlierVersions(host.log, state, processes);
    const mode = modeOf(host.log);
    /** By path: the last text that the editor and the disk both had. A buffer that still has it is old, not edited. */
    const agreed = new Map<string, string>();
    /** By path: the changes that the user chose not to save, so that each read does not ask again. */
    const declined = new Map<string, string>();

    async function compare(path: string) {
      const onDisk = textOnDisk(path);
      const buffer = onDisk === undefined ? undefined : await buffers.read(path, host.signal);
      if (onDisk === undefined || buffer === undefined) return undefined;
      const inEditor = comparable(buffer);
      if (inEditor === onDisk) agreed.set(path, onDisk);
      const isOld = inEditor === agreed.get(path) || inEditor === "" || (await versions.isStored(path, inEditor));
      return isOld ? undefined : { onDisk, inEditor };
    }

    /** Undefined if there is nothing to save. */
    async function unsavedIn(path: string): Promise<Unsaved | undefined> {
      if (!(await compare(path))) return undefined;
      await sleep(RELOAD_MS, host.signal);
      const texts = await compare(path);
      if (!texts) return undefined;
      const { onDisk, inEditor } = texts;
      const earlier = [agreed.get(path) ?? onDisk, ...(await versions.recent(path)).map(comparable)];
      const base = closestTo(inEditor, onDisk, earlier);
      // A hunk can hold part of a secret, which would no longer be recognised.
      const shown = host.redact({ base, inEditor });
      const options = { headerOptions: FILE_HEADERS_ONLY, timeout: MAX_DIFF_MS };
      const patch = createPatch(path, shown.base, shown.inEditor, undefined, undefined, options);
      return { onDisk, patch: patch ?? "They are too many to show.", conflicts: base !== onDisk };
    }

    async function offerToSave(path: string, { onDisk, patch, conflicts }: Unsaved): Promise<void> {
      if (conflicts) {
        const advice = "Saving them as they are would undo that change. Merge the two in your editor.";
        return emitWarning(
          host,
          `${path} has changed on disk, and your unsaved changes are to an older text. ${advice}`,
        );
      }
      if (!buffers.save || !(await buffers.askToSave?.(path, patch, host.signal))) return;
      // The answer was about the file as it was shown.
      if (textOnDisk(path) !== onDisk) return;
      // Unless the editor is known to have had this text, it may hold work that the buffer lacks.
      if (onDisk !== "" && onDisk !== agreed.get(path) && !(await versions.isStored(path, onDisk))) {
        const copy = await versions.keep(readFileSync(path));
        host.emit({ type: "notice", level: "info", text: `What ${path} held before this save is in ${copy}` });
      }
      await buffers.save(path, host.signal);
    }

    const refusal = (path: string) =>
      `${path} was not changed, as the user has unsaved changes to it in their editor. Ask them to save it. ` +
      "Do not change it in another way.";

    return {
      name: "unsaved changes",
      async beforeTool(call) {
        const path = fileOf(call);
        const unsaved = path && (await unsavedIn(path));
        if (!path || !unsaved) return undefined;
        const { patch } = unsaved;
        const writes = call.effect === "write";
        const mayAsk = mode() !== "plan" && mode() !== "dontAsk" && (writes || declined.get(path) !== patch);
        if (mayAsk) await offerToSave(path, unsaved);
        const isSaved = !(await compare(path));
        if (!isSaved) declined.set(path, patch);
        if (!writes) return undefined;
        const redo = `The user has just saved their own changes to ${path}. Read it again, then redo your change.`;
        return { decision: "deny", reason: isSaved ? redo : refusal(path) };
      },
      // The user may have typed while the call waited for approval.
      async beforeRun(call) {
        const path = call.effect === "write" && fileOf(call);
        if (path && (await unsavedIn(path))) throw new Error(refusal(path));
      },
      async afterTool(call, result) {
        const path = call.effect === "read" && !host.signal.aborted && fileOf(call);
        const unsaved = path && declined.has(path) && (await unsavedIn(path));
        if (!path || !unsaved) return undefined;
        const note =
          "That is the file on disk, which commands and checks see. In the user's editor it has these unsaved " +
          `changes, and it cannot be edited until they save it:\n${fileData(path, unsaved.patch)}`;
        return { ...result, content: [...result.content, ...toContent(note)] };
      },
      close() {
        versions.close();
        state.close();
      },
    };
  };
}

/** The version that the buffer was most likely made from. In a tie, that is the one on disk. */
function closestTo(buffer: string, onDisk: string, earlier: readonly string[]): string {
  let closest = { text: onDisk, lines: Infinity };
  for (const text of new Set([onDisk, ...earlier])) {
    const changes = diffLines(text, buffer, { timeout: MAX_DIFF_MS, maxEditLength: closest.lines });
    const lines = changes?.reduce((sum, { added, removed, count }) => sum + (added || removed ? count : 0), 0);
    if (lines !== undefined && lines < closest.lines) closest = { text, lines };
  }
  return closest.text;
}

function fileOf({ tool, subject, hypothetical }: Call): string | undefined {
  return tool.opensFile && !hypothetical && subject && "path" in subject ? subject.path : undefined;
}

/** Empty for a file that does not exist. Undefined for one that cannot be compared with an editor's text. */
function textOnDisk(path: string): string | undefined {
  return orUndefined(() => {
    const stat = statFile(path);
    if (!stat) return "";
    const bytes = stat.size <= MAX_FILE_BYTES ? readFileSync(path) : undefined;
    return bytes && isUtf8(bytes) && !bytes.includes(0) ? comparable(bytes.toString()) : undefined;
  });
}

/** Editors hide a BOM and the kind of line end, and some add or drop the last one. */
function comparable(text: string): string {
  const lines = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  return lines === "" || lines.endsWith("\n") ? lines : `${lines}\n`;
}
