// One session, opened for the program and wired to it.

import { UsageError } from "../../core/errors.ts";
import {
  createSession,
  type Event,
  type ExtensionFactory,
  type PermissionMode,
  type SessionOptions,
} from "../../sdk/index.ts";
import { failedInput } from "../headless/input.ts";
import { programApprover } from "./approver.ts";
import { initializeResponse, type Loaded } from "./describe.ts";
import type { AgentSdkFlags } from "./flags.ts";
import { programServers } from "./mcp.ts";
import { type Initialize, optionsFor } from "./options.ts";
import { createOutput } from "./output.ts";
import type { Program } from "./program.ts";
import { createRuns, type UserMessage } from "./runs.ts";
import { system } from "./shapes.ts";
import { checkLoaded, checkOptions } from "./unsupported.ts";

export interface Launch {
  options: SessionOptions;
  flags: AgentSdkFlags & { includePartialMessages?: boolean };
  program: Program;
  onFailure(error: unknown): void;
}

export type Conversation = Awaited<ReturnType<typeof openConversation>>;

export async function openConversation({ options, flags, program, onFailure }: Launch, init: Initialize) {
  const warnings = checkOptions(flags, init, process.env);
  const servers = programServers(program);
  const given = optionsFor(options, flags, init, { program, servers });
  const programApproves = flags.permissionPromptTool === "stdio" && flags.permissionPrompts !== "none";
  let loaded!: Loaded;
  let toolNames = (): string[] => [];
  // What the session logs as it opens is in `init` too.
  let onEvent = (event: Event) => void (event.type === "notice" && warnings.push(event.text));

  const extension: ExtensionFactory = ({ tools }) => {
    toolNames = () => tools().map(({ name }) => name);
    return {
      name: "agent-sdk",
      // A program may pass on what its own users type, and they must not be able to lift its restrictions.
      onPrompt: ({ command, args = "" }) =>
        command?.needsOwner?.(args)
          ? `A prompt cannot do this with /${command.name}. It is for the program to decide.`
          : undefined,
      aroundModel: (step, next) => output.request(step.model, () => next(step)),
      afterBatch: () => runs.join(),
    };
  };
  const approver = programApprover(program, {
    setMode,
    interrupt: () => session.abort(),
    warn: (text) => output.warn(text),
    callIdOf: (tool) => output.callIdOf(tool),
  });

  const session = await createSession({
    ...given,
    approver: programApproves ? approver : undefined,
    extensions: [extension],
    onEvent: (event) => onEvent(event),
    onLoaded(found) {
      loaded = found;
      warnings.push(...checkLoaded(found));
    },
  });
  // A program that names no mode expects the default one, whatever an earlier query on this session allowed.
  if (given.resume && !given.permissionMode && (session.mode === "acceptEdits" || session.mode === "auto")) {
    await session.setMode(loaded.settings.permissions?.defaultMode ?? "default");
  }
  const mayBypass = flags.allowDangerouslySkipPermissions || session.mode === "bypassPermissions";
  const output = createOutput(session, loaded, {
    programApproves,
    partialMessages: flags.includePartialMessages === true,
    hookEvents: flags.includeHookEvents === true,
    subagentText: init.forwardSubagentText === true,
  });
  const runs = createRuns(session, {
    onFailure,
    onTaken: ({ uuid }) => void (uuid && output.answers(uuid)),
    // The SDK closes stdin at the first result, unless it is told that more work is under way.
    onFault: (fault) => output.onEvent(failedInput(fault)),
    onBusy(isBusy) {
      if (!process.env.CLAUDE_CODE_SDK_READS_SESSION_STATE) return;
      output.write([system("session_state_changed", { state: isBusy ? "running" : "idle", sdk_host_only: true })]);
    },
  });
  warnings.forEach(output.warn);
  onEvent = (event) => {
    output.onEvent(event);
    if (event.type === "start" || output.servers()) runs.noteStarted();
    if (event.type === "wake") runs.wake();
  };

  async function setMode(mode: string): Promise<void> {
    if (mode.trim().toLowerCase() === "bypasspermissions" && !mayBypass) {
      throw new UsageError("The mode bypassPermissions needs the option allowDangerouslySkipPermissions.");
    }
    await session.setMode(mode as PermissionMode);
  }

  return {
    session,
    init,
    output,
    runs,
    servers,
    setMode,
    firstModel: session.model.id,
    toolNames: () => toolNames(),
    describe: () => initializeResponse(session, loaded),
    say(message: UserMessage) {
      runs.add(message);
      // A run that waits for its children makes no calls, after which the message could join it.
      if (output.runningTasks.size > 0) runs.join();
    },
  };
}
