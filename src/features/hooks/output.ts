// What a hook's exit code and output mean. Whatever could be a refusal is read as one.

import { objectOf } from "../../config/json.ts";
import { isObject, type JsonObject, jsonIn } from "../../core/util/json.ts";
import { oneLine } from "../../core/util/text.ts";
import { EVENT_RULES, failsClosed } from "./events.ts";
import type { HookHandler } from "./schema.ts";

/** How a hook of any type ended, in the terms of a command. */
export interface HookReply {
  stdout: string;
  stderr?: string;
  code?: number;
  /** Why it gave no answer at all, such as a time-out. */
  failure?: string;
}

export interface HookDecision {
  /** Why the hook refuses. */
  block?: string;
  /** Nothing that the model could do would satisfy the hook. */
  impossible?: boolean;
  /** Why the run is to end. */
  stop?: string;
  permission?: "allow" | "ask" | "defer";
  permissionReason?: string;
  updatedInput?: Record<string, unknown>;
  updatedOutput?: unknown;
  updatedPermissions?: unknown[];
  /** For the model. */
  context?: string;
  initialMessage?: string;
  /** For the user. */
  systemMessage?: string;
  warning?: string;
  /** What the event's caller asked for, such as the path of a new worktree. */
  answer?: string;
}

const NO_REASON = "It gave no reason.";
const KEYS = ["hookSpecificOutput", "decision", "permissionDecision", "continue", "systemMessage", "additionalContext"];
const BROKEN_DENIAL = /^\s*\{[\s\S]*"(permissionDecision|decision|behavior)"\s*:\s*"(deny|block)"/;
/** Shells and Python exit 2 when the script is missing, which no work by the model can put right. */
const MISSING_SCRIPT = /^\S+: (\d+: )?(can't|cannot) open [^\n]*No such file[^\n]*$/i;

export function readReply(handler: HookHandler, { stdout, stderr = "", code = 0, failure }: HookReply): HookDecision {
  const { event } = handler;
  const printed = readStdout(handler, stdout.trim());
  if (code === 2 && !failure && !(event.endsWith("Stop") && MISSING_SCRIPT.test(stderr.trim()))) {
    const reason = stderr.trim() || printed?.block || stdout.trim() || NO_REASON;
    const { stop, systemMessage, context } = printed ?? {};
    if (EVENT_RULES[event].blocks) return { block: reason, stop, systemMessage, context };
    return {
      ...withoutApproval(printed ?? {}),
      warning: `exited 2, which blocks nothing here: ${oneLine(reason, 500)}`,
    };
  }
  if (!failure && code === 0) return printed ?? plainText(handler, stdout.trim());

  const warning = failure ?? describeExit(code, stderr);
  const kept = failure ? withoutApproval(printed ?? {}) : printed;
  return failsClosed(handler) ? { block: kept?.block ?? `It ${warning}` } : { ...kept, warning };
}

function describeExit(code: number, stderr: string): string {
  const hint =
    code === 127 || code === 126
      ? '. Check that the script exists and is executable, and quote paths: "$CLAUDE_PROJECT_DIR"/hook.sh. `gaffer doctor` finds such faults.'
      : "";
  return `failed with exit code ${code}: ${oneLine(stderr, 500) || "(nothing on stderr)"}${hint}`;
}

function plainText({ event }: HookHandler, text: string): HookDecision {
  if (!text) return {};
  if (EVENT_RULES[event].context === "text") return { context: text };
  return {
    answer: text,
    ...(/^\{\s*"/.test(text) && { warning: "printed JSON that cannot be read, and is ignored." }),
  };
}

/** Undefined if the text holds no answer in JSON. */
function readStdout(handler: HookHandler, text: string): HookDecision | undefined {
  const whole = jsonIn(text);
  if (isObject(whole)) return readObject(handler, whole);
  const decisions = objectsIn(text)
    .filter((object) => KEYS.some((key) => key in object))
    .map((object) => readObject(handler, object));
  const chosen =
    decisions.find((decision) => decision.block) ??
    decisions.find((decision) => decision.permission === "ask") ??
    decisions.at(-1);
  // JSON among other text may be an echo of the model's own input, so it can refuse a call but never approve one.
  const warning = "printed other text beside its JSON. Send that text to stderr.";
  if (chosen) return { ...withoutApproval(chosen), warning };
  if (!EVENT_RULES[handler.event].blocks || !BROKEN_DENIAL.test(text)) return undefined;
  return { block: text, warning: "printed JSON that cannot be read. It is taken as a refusal." };
}

function withoutApproval({
  updatedInput: _input,
  updatedPermissions: _permissions,
  ...decision
}: HookDecision): HookDecision {
  return decision.permission === "allow" ? { ...decision, permission: undefined } : decision;
}

function readObject({ event }: HookHandler, json: Record<string, unknown>): HookDecision {
  const specific = objectOf(json.hookSpecificOutput);
  const request = event === "PermissionRequest" && isObject(specific.decision) ? specific.decision : {};
  const decisions = [
    specific.permissionDecision,
    request.behavior,
    specific.decision,
    json.permissionDecision,
    json.decision,
  ].map((value) => textIn(value)?.toLowerCase());
  const reason = [
    specific.permissionDecisionReason,
    request.message,
    specific.reason,
    json.permissionDecisionReason,
    json.reason,
  ]
    .map(textIn)
    .find(Boolean);
  const refuses = decisions.includes("deny") || decisions.includes("block");
  const canRefuse = EVENT_RULES[event].blocks || event === "PermissionRequest";
  const allows =
    event === "PermissionRequest"
      ? request.behavior === "allow"
      : specific.permissionDecision === "allow" || json.decision === "approve";
  const stops = json.continue === false || request.interrupt === true;
  return {
    block: refuses && canRefuse ? (reason ?? NO_REASON) : undefined,
    impossible: json.impossible === true,
    stop: stops ? (textIn(json.stopReason) ?? reason ?? NO_REASON) : undefined,
    permission: (["defer", "ask"] as const).find((one) => decisions.includes(one)) ?? (allows ? "allow" : undefined),
    permissionReason: reason,
    updatedInput: [specific.updatedInput, request.updatedInput].find(isObject),
    updatedOutput: specific.updatedToolOutput ?? specific.updatedMCPToolOutput,
    updatedPermissions: Array.isArray(request.updatedPermissions) ? request.updatedPermissions : undefined,
    context: EVENT_RULES[event].context && (textIn(specific.additionalContext) ?? textIn(json.additionalContext)),
    initialMessage: textIn(specific.initialUserMessage),
    systemMessage: textIn(json.systemMessage),
    answer: textIn(specific.worktreePath),
  };
}

function textIn(value: unknown): string | undefined {
  return typeof value === "string" && value.trim() ? value : undefined;
}

// Finds the JSON objects in what a hook or a model printed.

const MAX_CANDIDATES = 200;

/** The JSON objects in a text that also holds other things. */
export function objectsIn(text: string): JsonObject[] {
  const objects: JsonObject[] = [];
  const opening = /\{\s*"/g;
  let misses = 0;
  for (let found = opening.exec(text); found && misses < MAX_CANDIDATES; found = opening.exec(text)) {
    const end = closingOf(text, found.index);
    const object = jsonIn(text.slice(found.index, end));
    if (isObject(object)) objects.push(object);
    else misses++;
    opening.lastIndex = isObject(object) ? end : found.index + 1;
  }
  return objects;
}

function closingOf(text: string, start: number): number {
  let depth = 0;
  let quoted = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === '"') quoted = !quoted;
    else if (quoted && char === "\n") break;
    else if (quoted) at += char === "\\" ? 1 : 0;
    else if (char === "{") depth++;
    else if (char === "}" && --depth === 0) return at + 1;
  }
  return start;
}
