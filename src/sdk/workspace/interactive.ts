// What a session does only when a person types its prompts: it adds an editor's attachments, and asks about a detected check.
import { type ExtensionFactory, emitWarning } from "../../core/extension.ts";
import { attachedFile } from "../../core/model/file-data.ts";
import { readCheckChoice } from "../../features/gate/index.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { durableState } from "../../platform/state/state.ts";
import { detectCheck } from "../../verification/index.ts";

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
