// How each event treats its hooks.
import type { HookEvent, HookHandler } from "./schema.ts";

interface EventRules {
  /** Whether exit 2 has an effect. Elsewhere it is only shown to the user. */
  blocks?: true;
  /** Which output reaches the model: `additionalContext` alone, or plain text as well. */
  context?: "json" | "text";
  /** Which details of the session the payload adds. */
  extraFields?: readonly ("mode" | "model")[];
  /** Gets CLAUDE_ENV_FILE. */
  envFile?: true;
  /** Never fires in a child, which must start without the context that hooks gave its parent. */
  parentOnly?: true;
  /** A shorter default time-out. */
  seconds?: number;
}

const extraFields = ["mode", "model"] as const;

export const EVENT_RULES: Record<HookEvent, EventRules> = {
  Setup: { context: "json", envFile: true, parentOnly: true },
  SessionStart: { context: "text", envFile: true, parentOnly: true },
  SessionEnd: { parentOnly: true, seconds: 1.5 },
  InstructionsLoaded: {},
  UserPromptSubmit: { blocks: true, context: "text", extraFields: ["mode"], parentOnly: true, seconds: 30 },
  UserPromptExpansion: { blocks: true, context: "text", extraFields: ["mode"], parentOnly: true },
  PreToolUse: { blocks: true, context: "json", extraFields },
  PermissionRequest: { extraFields },
  PostToolUse: { blocks: true, context: "json", extraFields },
  PostToolUseFailure: { blocks: true, context: "json", extraFields },
  PostToolBatch: { blocks: true, context: "json", extraFields },
  Stop: { blocks: true, context: "json", extraFields, parentOnly: true },
  StopFailure: { extraFields: ["model"], parentOnly: true },
  Notification: { parentOnly: true },
  CwdChanged: { envFile: true },
  TaskCreated: { blocks: true },
  TaskCompleted: { blocks: true },
  PreCompact: { blocks: true },
  PostCompact: {},
  SubagentStart: { context: "json" },
  SubagentStop: { blocks: true, context: "json", extraFields },
  TeammateIdle: { blocks: true },
  WorktreeCreate: { blocks: true },
  WorktreeRemove: { blocks: true },
};

const SECONDS_BY_TYPE = { command: 600, http: 600, function: 600, prompt: 30, agent: 60 };

export function secondsFor({ timeout, event, type }: HookHandler): number {
  return timeout ?? Math.min(SECONDS_BY_TYPE[type], EVENT_RULES[event].seconds ?? Infinity);
}

/** Whether a crash or a time-out counts as a block. */
export function failsClosed({ onFailure, event, type }: HookHandler): boolean {
  return onFailure === "block" || event.startsWith("Worktree") || (type === "function" && event === "PreToolUse");
}
