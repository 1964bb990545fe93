// The events of a session's life, and of its prompts.

import type { Extension, Prompt } from "../../core/extension.ts";
import type { ModelErrorKind } from "../../core/model/model.ts";
import { type Ending, Halt } from "../../core/run/ending.ts";
import { type HookEngine, reasonsOf } from "./engine.ts";
import type { Finished } from "./run.ts";
import type { HookSession } from "./setup.ts";

type SessionSeams = Required<Pick<Extension, "onStart" | "onPrompt" | "onEnd" | "close">>;

const IDLE_MS = 60_000;
const COMMAND_SOURCES: Record<string, string> = {
  user: "userSettings",
  project: "projectSettings",
  local: "localSettings",
};
const FAILURE_NAMES: Record<ModelErrorKind, string> = {
  overflow: "invalid_request",
  invalid: "invalid_request",
  rate_limit: "rate_limit",
  overloaded: "overloaded",
  server: "server_error",
  network: "server_error",
  auth: "authentication_failed",
  billing: "billing_error",
};

export function sessionEvents({ host, trigger, afterClear }: HookSession, engine: HookEngine): SessionSeams {
  const { child, resumed } = host.identity;
  let idleTimer: NodeJS.Timeout | undefined;

  async function consultOnPrompt({ text, command, args = "" }: Prompt): Promise<Finished[]> {
    if (!command?.scope) return engine.consult("UserPromptSubmit", { prompt: text });
    const expansion = await engine.consult("UserPromptExpansion", {
      expansion_type: "slash_command",
      command_name: command.name,
      command_args: args,
      command_source: COMMAND_SOURCES[command.scope] ?? command.scope,
      prompt: text,
    });
    if (expansion.some((one) => one.block || one.stop)) return expansion;
    return [...expansion, ...(await engine.consult("UserPromptSubmit", { prompt: text }))];
  }

  function notifyIfIdle() {
    if (host.promptId !== undefined) return;
    engine.announce("Notification", {
      message: "Gaffer is waiting for your input",
      title: "Gaffer",
      notification_type: "idle_prompt",
    });
  }

  return {
    async onStart() {
      const verdicts = trigger ? await engine.consult("Setup", { trigger }) : [];
      const source = resumed ? "resume" : afterClear ? "clear" : "startup";
      if (!child) verdicts.push(...(await engine.consult("SessionStart", { source })));
      else if (!resumed) verdicts.push(...(await engine.consult("SubagentStart", { agent_type: child.type })));
      // An interrupted start is tried again with the next run.
      host.signal.throwIfAborted();
      engine.obey(verdicts);
      for (const one of verdicts) if (one.initialMessage) engine.tell(one, one.initialMessage, { passive: false });
    },

    async onPrompt(prompt) {
      if (prompt.command && !prompt.command.scope) return undefined;
      engine.userSpoke();
      const verdicts = await consultOnPrompt(prompt);
      // A prompt whose gate was cut short has not passed it.
      host.signal.throwIfAborted();
      const stop = reasonsOf(verdicts, "stop");
      if (stop) throw new Halt("stopped", stop);
      const refusal = reasonsOf(verdicts, "block");
      if (!refusal) engine.obey(verdicts);
      return refusal;
    },

    async onEnd({ reason, message = "", modelError }: Ending) {
      if (reason === "model_error" || reason === "overflow") {
        const error = modelError ? FAILURE_NAMES[modelError.kind] : "unknown";
        await engine.consult("StopFailure", { error, last_assistant_message: message });
      }
      clearTimeout(idleTimer);
      if (host.attended && !child) idleTimer = setTimeout(notifyIfIdle, IDLE_MS).unref();
      return undefined;
    },

    async close(reason) {
      clearTimeout(idleTimer);
      await engine.consult("SessionEnd", { reason: reason ?? (host.attended ? "prompt_input_exit" : "other") });
      await engine.close();
    },
  };
}
