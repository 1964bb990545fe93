import { resolve } from "node:path";
import type { Extension, Host } from "../../core/extension.ts";
import { clip } from "../../core/util/text.ts";
import { type CheckChoice, detectCheck, readCheckChoice } from "../../features/gate/index.ts";
import { isFile } from "../../platform/files.ts";
import { durableState } from "../../platform/state.ts";
import { createSession } from "../create-session.ts";
import type { SessionOptions } from "../options.ts";
import type { Workspace } from "./workspace.ts";

export type InteractiveSession = Awaited<ReturnType<typeof openInteractiveSession>>;

/** Asks when a detected check is to run. With no answer, the permission rules decide this time. */
type ChooseChecks = (command: string, signal: AbortSignal) => Promise<CheckChoice | undefined>;

const MAX_MENTIONS = 10;
const MAX_TOLD_CHARS = 20_000;
/** The senders of what a prompt brings with it: attached files, a skill, recalled notes and its hooks' context. */
const OF_A_PROMPT = /^(file|skill|memory|hook:UserPromptSubmit|hook:UserPromptExpansion)(:|$)/;

export async function openInteractiveSession(folder: Workspace, options: SessionOptions, chooseChecks: ChooseChecks) {
  const { cwd, config } = folder;
  const detects = options.checks === undefined && options.detectChecks && !config.settings.verify?.checks?.length;
  let reach: Host | undefined;

  function extension(host: Host): Extension {
    reach = host;
    const state = durableState(options.env ?? process.env, cwd, host.identity.sessionId);
    let asked = false;
    let check: string | undefined;
    let mayHaveChanged = false;
    return {
      name: "terminal",
      async onPrompt({ text, command }) {
        check ??= detects && !asked && !readCheckChoice(state) ? detectCheck(cwd) : undefined;
        if (command && !command.scope) return undefined;
        for (const file_path of mentionedFiles(text, cwd)) {
          const { content, isError } = await host.call("Read", { file_path });
          if (!isError) host.inbox.push({ source: `file:${folder.short(file_path)}`, content, passive: true });
        }
        return undefined;
      },
      afterTool({ name, effect }) {
        mayHaveChanged ||= effect === "write" || effect === "execute" || /^(Agent|vibe_spawn)$/.test(name);
        return undefined;
      },
      // This comes before the gate's turn, so the answer holds for the change that raised the question.
      async onStop() {
        if (!check || asked || !mayHaveChanged || readCheckChoice(state)) return;
        asked = true;
        const choice = await chooseChecks(check, host.signal);
        if (choice) await session.command(`/checks ${choice}`);
      },
      onEnd() {
        check = undefined;
        return undefined;
      },
    };
  }

  const session = await createSession({ ...options, extensions: [...(options.extensions ?? []), extension] });
  const host = reach as Host;
  return {
    session,
    logPath: host.identity.transcriptPath,
    model: () => host.model(),
    /** Whether something is waiting that `session.prompt()` would deal with. */
    hasMail: () => host.inbox.waking,
    /** Aborts the run, and takes its prompt out of the conversation unless the model has replied. */
    cancel: () => session.withdraw((source) => OF_A_PROMPT.test(source)),
    /** Gives the model context with its next request. */
    tell(source: string, text: string): void {
      host.inbox.push({ source, content: clip(text, MAX_TOLD_CHARS), passive: true });
    },
  };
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
