// What a session does only when a person types its prompts: it attaches `@file` mentions, and asks about a detected check.
import { resolve } from "node:path";
import { type ExtensionFactory, emitWarning } from "../../core/extension.ts";
import { attachedFile } from "../../core/model/file-data.ts";
import { mediaOf, textOf, toContent } from "../../core/model/message.ts";
import { readCheckChoice } from "../../features/gate/index.ts";
import { isFile } from "../../platform/files/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { durableState } from "../../platform/state/state.ts";
import { detectCheck } from "../../verification/index.ts";

const MAX_MENTIONS = 10;

/** Reads each file that a prompt mentions, through the permission rules, and adds it to the prompt. */
export function fileMentions(shortPath: (path: string) => string): ExtensionFactory {
  return (host) => ({
    name: "mentions",
    async onPrompt({ text, command }) {
      if (command && !command.scope) return undefined;
      for (const file_path of mentionedFiles(text, host.identity.cwd)) {
        const { content, isError } = await host.call("Read", { file_path });
        if (isError) continue;
        const name = shortPath(file_path);
        const media = mediaOf(content);
        const marked = [...toContent(attachedFile(name, textOf(content))), ...media];
        host.inbox.push({ source: `file:${name}`, content: marked, passive: true });
      }
      return undefined;
    },
  });
}

/** A text that comes with a prompt, such as a selection in an editor. `path` is the file that it is from. */
export interface Attachment {
  name: string;
  text: string;
  path?: string;
}

/** Adds the front end's attachments to a prompt that no hook has refused, unless a rule forbids reading their file. */
export function attachedTexts(take: () => readonly Attachment[]): ExtensionFactory {
  return (host) => ({
    name: "attachments",
    async onPrompt() {
      for (const { name, text, path } of take()) {
        const ruling = path && host.findTool("Read") ? await host.judge("Read", { file_path: path }) : undefined;
        if (ruling?.decision === "deny") emitWarning(host, `${name} is not attached. ${ruling.reason ?? ""}`.trim());
        else host.inbox.push({ source: `file:${name}`, content: attachedFile(name, text), passive: true });
      }
      return undefined;
    },
  });
}

/** The files that a text names as `@path` or `@"path with spaces"`. */
function mentionedFiles(text: string, cwd: string): string[] {
  const paths = [...text.matchAll(/(?<=^|\s)@(?:"([^"\n]+)"|(\S+))/g)].flatMap(([, quoted, bare = ""]) => {
    // Punctuation can follow a name with no space between, and so can a Korean particle.
    const names = quoted ? [quoted] : [bare, bare.replace(/\p{Script=Hangul}*[.,;:!?)]*$/u, "")];
    return names.map((name) => resolve(cwd, name)).find(isFile) ?? [];
  });
  return [...new Set(paths)].slice(0, MAX_MENTIONS);
}

/** Calls `ask` once, after the first change, if the project has a test command and the user has not said when it runs. */
export function checkQuestion(
  env: Environment,
  ask: (command: string, signal: AbortSignal) => Promise<void>,
): ExtensionFactory {
  return (host) => {
    const { cwd, sessionId } = host.identity;
    const state = durableState(env, cwd, sessionId);
    const isUndecided = () => !asked && !readCheckChoice(state);
    let asked = false;
    let check: string | undefined;
    let mayHaveChanged = false;
    return {
      name: "check question",
      onPrompt() {
        if (isUndecided()) check ??= detectCheck(cwd);
        return undefined;
      },
      afterTool({ tool, effect }) {
        mayHaveChanged ||= effect === "write" || effect === "execute" || tool.delegates !== undefined;
        return undefined;
      },
      // This runs before the gate's `onStop`, so the answer already applies to the change that raised the question.
      async onStop() {
        if (!check || !mayHaveChanged || !isUndecided()) return;
        asked = true;
        await ask(check, host.signal);
      },
      onEnd() {
        check = undefined;
        return undefined;
      },
    };
  };
}
