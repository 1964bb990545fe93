// The types of hooks that a program passes to the library.

import type { PermissionMode } from "../../core/tools/permission-mode.ts";
import type { HookEvent } from "./schema.ts";

type Input = Record<string, unknown>;
type ToolFields = { tool_name: string; tool_input: Input; tool_use_id: string };
type StopFields = { stop_hook_active: boolean; last_assistant_message: string };
type TaskFields = { task_id: string; task_subject: string; task_description?: string };
type AgentFields = { agent_id: string; agent_type: string };

interface EventFields {
  Setup: { trigger: "init" | "maintenance" };
  SessionStart: { source: "startup" | "resume" | "clear" | "compact" };
  SessionEnd: { reason: string };
  InstructionsLoaded: { file_path: string; memory_type: string; load_reason: string };
  UserPromptSubmit: { prompt: string };
  UserPromptExpansion: { prompt: string; command_name: string; command_args: string; command_source: string };
  PreToolUse: ToolFields;
  PermissionRequest: Omit<ToolFields, "tool_use_id"> & { permission_suggestions: unknown[] };
  PostToolUse: ToolFields & { tool_response: unknown; duration_ms: number };
  PostToolUseFailure: ToolFields & { error: string; is_interrupt: boolean; duration_ms: number };
  PostToolBatch: { tool_calls: (ToolFields & { tool_response: string })[] };
  Stop: StopFields;
  StopFailure: { error: string; last_assistant_message: string };
  Notification: { notification_type: string; message: string; title: string };
  CwdChanged: { old_cwd: string; new_cwd: string };
  TaskCreated: TaskFields;
  TaskCompleted: TaskFields;
  PreCompact: { trigger: "manual" | "auto"; custom_instructions: string | null };
  PostCompact: { trigger: "manual" | "auto"; compact_summary: string };
  SubagentStart: AgentFields;
  SubagentStop: AgentFields & StopFields & { agent_transcript_path: string };
  TeammateIdle: { teammate_name: string; team_name: string };
  WorktreeCreate: { name: string };
  WorktreeRemove: { worktree_path: string };
}

/** What a command hook reads from stdin. */
export type HookInput<Event extends HookEvent = HookEvent> = Partial<AgentFields> & {
  hook_event_name: Event;
  session_id: string;
  transcript_path: string;
  cwd: string;
  prompt_id?: string;
  permission_mode?: PermissionMode;
} & EventFields[Event];

/** What a command hook prints. */
export interface HookOutput {
  continue?: boolean;
  stopReason?: string;
  systemMessage?: string;
  decision?: "block" | "approve";
  reason?: string;
  hookSpecificOutput?: {
    hookEventName?: HookEvent;
    additionalContext?: string;
    initialUserMessage?: string;
    permissionDecision?: "allow" | "deny" | "ask" | "defer";
    permissionDecisionReason?: string;
    updatedInput?: Input;
    updatedToolOutput?: unknown;
    worktreePath?: string;
    decision?:
      | { behavior: "allow"; updatedInput?: Input; updatedPermissions?: unknown[] }
      | { behavior: "deny"; message?: string; interrupt?: boolean };
  };
}

type Returned = HookOutput | undefined;

/** A throw is shown as a warning. On PreToolUse it also refuses the call. */
export type HookFunction<Event extends HookEvent = HookEvent> =
  | ((input: HookInput<Event>, context: { signal: AbortSignal }) => Returned | Promise<Returned>)
  | ((input: HookInput<Event>, context: { signal: AbortSignal }) => void | Promise<void>);

interface FunctionHandler<Event extends HookEvent> {
  type: "function";
  run: HookFunction<Event>;
  /** Seconds. */
  timeout?: number;
  if?: string;
  once?: boolean;
}

/** The shape of the `hooks` setting, with functions for handlers. */
export type InProcessHooks = {
  [Event in HookEvent]?: { matcher?: string; hooks: (HookFunction<Event> | FunctionHandler<Event>)[] }[];
};
