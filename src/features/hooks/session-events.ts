// The events of a session's life, from its start through each prompt and stop to its end.

import type { Extension, Prompt } from "../../core/extension.ts";
import { fold } from "../../core/log/log.ts";
import type { ModelErrorKind } from "../../core/model/model.ts";
import { type Ending, Halt } from "../../core/run/ending.ts";
import { count } from "../../core/util/text.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { wholeNumberIn } from "../../platform/process/variables.ts";
import type { HookSession } from "./dependencies.ts";
import { type HookEngine, reasonsOf } from "./engine.ts";
import type { FinishedHook } from "./run.ts";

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

  async function runPromptHooks({ text, command, args = "" }: Prompt): Promise<FinishedHook[]> {
    if (!command?.scope) return engine.run("UserPromptSubmit", { prompt: text });
    const expansion = await engine.run("UserPromptExpansion", {
      expansion_type: "slash_command",
      command_name: command.name,
      command_args: args,
      command_source: COMMAND_SOURCES[command.scope] ?? command.scope,
      prompt: text,
    });
    if (expansion.some((one) => one.block || one.stop)) return expansion;
    return [...expansion, ...(await engine.run("UserPromptSubmit", { prompt: text }))];
  }

  function notifyIfIdle() {
    if (host.promptId !== undefined) return;
    engine.fireInBackground("Notification", {
      message: "Gaffer is waiting for your input",
      title: "Gaffer",
      notification_type: "idle_prompt",
    });
  }

  return {
    async onStart() {
      const decisions = trigger ? await engine.run("Setup", { trigger }) : [];
      const fresh = afterClear ? "clear" : "startup";
      const source = resumed ? "resume" : fresh;
      if (!child) decisions.push(...(await engine.run("SessionStart", { source })));
      else if (!resumed) decisions.push(...(await engine.run("SubagentStart", { agent_type: child.type })));
      // An interrupted start is tried again with the next run.
      host.signal.throwIfAborted();
      engine.apply(decisions);
      for (const one of decisions)
        if (one.initialMessage) engine.addFeedback(one, one.initialMessage, { passive: false });
    },

    async onPrompt(prompt) {
      if (prompt.command && !prompt.command.scope) return undefined;
      engine.resetRewakes();
      const decisions = await runPromptHooks(prompt);
      // If the hooks were interrupted, the prompt must not go through unchecked.
      host.signal.throwIfAborted();
      const stop = reasonsOf(decisions, "stop");
      if (stop) throw new Halt("stopped", stop);
      const refusal = reasonsOf(decisions, "block");
      if (!refusal) engine.apply(decisions);
      return refusal;
    },

    async onEnd({ reason, message = "", modelError }: Ending) {
      if (reason === "model_error" || reason === "overflow") {
        const error = modelError ? FAILURE_NAMES[modelError.kind] : "unknown";
        await engine.run("StopFailure", { error, last_assistant_message: message });
      }
      clearTimeout(idleTimer);
      if (host.attended && !child) idleTimer = setTimeout(notifyIfIdle, IDLE_MS).unref();
      return undefined;
    },

    async close(reason) {
      clearTimeout(idleTimer);
      await engine.run("SessionEnd", { reason: reason ?? (host.attended ? "prompt_input_exit" : "other") });
      await engine.close();
    },
  };
}

// Stop, and in a child SubagentStop: hooks may make the model continue, a limited number of times.

/** Blocks in a row with no tool call between them. */
const DEFAULT_CAP = 8;
/** A model that calls a tool each time resets that count, so a run has a wider cap as well. */
const RUN_CAP_FACTOR = 10;

/** Throws if the variable is no whole number. With 0 the default holds, as every run needs a cap. */
export function stopBlockCap(env: Environment): number {
  return wholeNumberIn(env, "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", 0) || DEFAULT_CAP;
}

export function stopEvents({ host, env }: HookSession, engine: HookEngine): (claim: string) => Promise<void> {
  const { child, transcriptPath = "" } = host.identity;
  const cap = stopBlockCap(env);
  const callsRun = fold(host.log, 0, (calls, entry) => calls + (entry.type === "intent" ? 1 : 0));
  let blocks = { promptId: host.promptId, inRun: 0, inRow: 0, calls: 0 };

  return async (claim) => {
    if (blocks.promptId !== host.promptId) blocks = { promptId: host.promptId, inRun: 0, inRow: 0, calls: 0 };
    const decisions = await engine.run(
      child ? "SubagentStop" : "Stop",
      {
        stop_hook_active: blocks.inRun > 0,
        ...(child && { agent_transcript_path: transcriptPath }),
        last_assistant_message: claim,
        background_tasks: [],
        session_crons: [],
      },
      { match: child?.type },
    );
    const stop = reasonsOf(decisions, "stop");
    if (stop) return host.halt("stopped", stop);
    // Context can only be read in a further turn, so it makes the model continue, as a block does.
    const blocking = decisions.flatMap((one) => {
      const block = [one.block, one.context].filter(Boolean).join("\n");
      return block ? [{ ...one, block }] : [];
    });
    if (blocking.length === 0) {
      blocks.inRow = 0;
      return;
    }

    const inRow = (callsRun() === blocks.calls ? blocks.inRow : 0) + 1;
    if (inRow > cap || blocks.inRun >= cap * RUN_CAP_FACTOR || blocking.some((one) => one.impossible)) {
      const tries = count(blocks.inRun, "more attempt");
      return host.halt("unsatisfied", `A hook is still not satisfied after ${tries}.\n${reasonsOf(blocking, "block")}`);
    }
    blocks = { ...blocks, inRun: blocks.inRun + 1, inRow, calls: callsRun() };
    for (const one of blocking) engine.addFeedback(one, `${one.title}: ${one.block}`, { passive: false });
  };
}
