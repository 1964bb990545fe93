// An editor's unsaved changes. Tools and checks only ever see the disk, so such a file is saved first or left alone.
import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { createPatch, FILE_HEADERS_ONLY } from "diff";
import { orUndefined } from "../../core/errors.ts";
import type { ExtensionFactory } from "../../core/extension.ts";
import { fileData } from "../../core/model/file-data.ts";
import { toContent } from "../../core/model/message.ts";
import type { Call } from "../../core/tools/call.ts";
import { modeOf } from "../../core/tools/permission-mode.ts";
import { sleep } from "../../core/util/abort.ts";
import { MAX_FILE_BYTES, statFile } from "../../tools/files/disk.ts";

/** The files that an editor has open. */
export interface Buffers {
  /** The file's text in the editor, or undefined if the editor has none. */
  read(path: string, signal: AbortSignal): Promise<string | undefined>;
  /** Asks the user whether to save the file, and has the editor do so. `patch` shows what saving would change. */
  offerToSave?(path: string, patch: string, signal: AbortSignal): Promise<void>;
}

/** How long an editor gets to load a file that has just changed on disk. */
const RELOAD_MS = 300;
const MAX_DIFF_MS = 2000;

export function unsavedChanges(buffers: Buffers): ExtensionFactory {
  return (host) => {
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
      return inEditor === agreed.get(path) ? undefined : { onDisk, inEditor };
    }

    /** What saving would change, as a patch. Undefined if there is nothing to save. */
    async function unsavedIn(path: string): Promise<string | undefined> {
      if (!(await compare(path))) return undefined;
      await sleep(RELOAD_MS, host.signal);
      const texts = await compare(path);
      if (!texts) return undefined;
      // A hunk can hold part of a secret, which would no longer be recognised.
      const { onDisk, inEditor } = host.redact(texts);
      const options = { headerOptions: FILE_HEADERS_ONLY, timeout: MAX_DIFF_MS };
      return createPatch(path, onDisk, inEditor, undefined, undefined, options) ?? "They are too many to show.";
    }

    const refusal = (path: string) =>
      `${path} was not changed, as the user has unsaved changes to it in their editor. Ask them to save it. ` +
      "Do not change it in another way.";

    return {
      name: "unsaved changes",
      async beforeTool(call) {
        const path = fileOf(call);
        const patch = path && (await unsavedIn(path));
        if (!path || !patch) return undefined;
        const writes = call.effect === "write";
        const mayAsk = mode() !== "plan" && mode() !== "dontAsk" && (writes || declined.get(path) !== patch);
        if (mayAsk) await buffers.offerToSave?.(path, patch, host.signal);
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
        const patch = path && declined.has(path) && (await unsavedIn(path));
        if (!path || !patch) return undefined;
        const note =
          "That is the file on disk, which commands and checks see. In the user's editor it has these unsaved " +
          `changes, and it cannot be edited until they save it:\n${fileData(path, patch)}`;
        return { ...result, content: [...result.content, ...toContent(note)] };
      },
    };
  };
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
