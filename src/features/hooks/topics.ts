import { defineTopic } from "../../core/log/topic.ts";
import type { HookSource } from "../../core/services.ts";

export interface HookResult {
  outcome: "success" | "error" | "cancelled";
  stdout: string;
  stderr: string;
  /** Absent unless the hook is a command that exited by itself. */
  exitCode?: number;
}

export interface HookActivity {
  /** The same in the two notes of one run of a hook. */
  id: string;
  event: string;
  /** The event with what was matched, such as `PreToolUse:Bash`. */
  name: string;
  /** The hook's type, such as `command` or `function`. */
  type: string;
  /** The hook's command, address or prompt, shortened. */
  hook: string;
  statusMessage?: string;
  /** Absent when the hook starts. */
  result?: HookResult;
}

/** Emitted as each hook starts and as it ends. It is never logged. */
export const hookActivityTopic = defineTopic<HookActivity>("hook");

export interface AddedHooks {
  source: HookSource;
  /** They came from the parent session, so their Stop hooks are not this agent's. */
  inherited?: boolean;
}

/** Logged when hooks come into force during a session, so that a resume and the session's children have them. */
export const addedHooksTopic = defineTopic<AddedHooks>("hooks-added");
