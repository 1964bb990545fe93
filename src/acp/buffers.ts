// The editor's open files, for a session that must not overwrite what the user has typed.
import type { Buffers } from "../sdk/index.ts";
import { diffOfPatch } from "./calls.ts";
import { type Editor, until } from "./editor.ts";
import { codeSpan } from "./markdown.ts";
import type { Questions } from "./questions.ts";

/** Undefined if the editor does not offer them. */
export function buffersOf(editor: Editor, questions: Questions): Buffers | undefined {
  const { client, sessionId, capabilities } = editor;
  if (!capabilities.fs?.readTextFile) return undefined;

  async function read(path: string, signal: AbortSignal): Promise<string | undefined> {
    const reading = client.request("fs/read_text_file", { sessionId, path: editor.pathOf(path) }, until(signal));
    // An editor refuses a file that is outside its project, missing or binary. It has no buffer for those.
    const response = await reading.catch(() => undefined);
    signal.throwIfAborted();
    return response?.content;
  }

  async function askToSave(file: string, patch: string, signal: AbortSignal): Promise<boolean> {
    const path = editor.pathOf(file);
    const diff = diffOfPatch(path, patch);
    const title = `Save your changes to ${codeSpan(path)}, so that Gaffer and the checks see them?`;
    const asked = { title, content: diff && [diff], locations: [{ path }] };
    return (await questions.pick(asked, { allow_once: "Save", reject_once: "Not now" }, signal)) === "allow_once";
  }

  async function save(file: string, signal: AbortSignal): Promise<void> {
    // The user may have typed on while the question was open.
    const content = await read(file, signal);
    if (content === undefined) return;
    await client.request("fs/write_text_file", { sessionId, path: editor.pathOf(file), content }, until(signal));
  }

  return capabilities.fs.writeTextFile ? { read, askToSave, save } : { read };
}
