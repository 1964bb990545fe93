// Reads hooks as users write them. One bad entry is reported and skipped; the rest stay in force.
import * as z from "zod";
import { ruleProblem } from "../../config/settings/rule-syntax.ts";
import type { Problem } from "../../config/types.ts";
import { userErrorMessage } from "../../core/errors.ts";
import type { HookSource } from "../../core/services.ts";
import { isObject } from "../../core/util/json.ts";

/** Every event that fires, with the payload field that its matchers are compared with, if any. */
export const MATCHED_FIELD = {
  Setup: "trigger",
  SessionStart: "source",
  SessionEnd: "reason",
  InstructionsLoaded: "load_reason",
  UserPromptSubmit: undefined,
  UserPromptExpansion: "command_name",
  PreToolUse: "tool_name",
  PermissionRequest: "tool_name",
  PostToolUse: "tool_name",
  PostToolUseFailure: "tool_name",
  PostToolBatch: undefined,
  Stop: undefined,
  StopFailure: "error",
  Notification: "notification_type",
  CwdChanged: undefined,
  TaskCreated: undefined,
  TaskCompleted: undefined,
  PreCompact: "trigger",
  PostCompact: "trigger",
  SubagentStart: "agent_type",
  SubagentStop: "agent_type",
  TeammateIdle: undefined,
  WorktreeCreate: undefined,
  WorktreeRemove: undefined,
} as const;

export type HookEvent = keyof typeof MATCHED_FIELD;

export function isHookEvent(name: string): name is HookEvent {
  return Object.hasOwn(MATCHED_FIELD, name);
}

const TYPES = ["command", "http", "prompt", "agent", "function"];

function actionSchema() {
  const text = z.string().regex(/\S/, "must not be empty");
  const shared = z.object({
    timeout: z.number().positive().optional(),
    if: text.optional(),
    once: z.boolean().optional(),
    statusMessage: z.string().optional(),
    onFailure: z.string().optional(),
  });
  const modelFields = { prompt: text, model: text.optional(), continueOnBlock: z.boolean().optional() };
  return z.discriminatedUnion("type", [
    shared.extend({
      type: z.literal("command"),
      command: text,
      args: z.array(z.string()).optional(),
      shell: z.enum(["bash", "sh"]).optional(),
      async: z.boolean().optional(),
      asyncRewake: z.boolean().optional(),
    }),
    shared.extend({
      type: z.literal("http"),
      url: z.url({ protocol: /^https?$/ }),
      headers: z.record(z.string(), z.string()).optional(),
      allowedEnvVars: z.array(z.string()).optional(),
    }),
    shared.extend({ type: z.literal("prompt"), ...modelFields }),
    shared.extend({ type: z.literal("agent"), ...modelFields }),
    shared.extend({
      type: z.literal("function"),
      run: z.custom<(input: unknown, context: { signal: AbortSignal }) => unknown>((run) => typeof run === "function"),
    }),
  ]);
}

type ActionSchema = ReturnType<typeof actionSchema>;

export type HookHandler = z.infer<ActionSchema> &
  Omit<HookSource, "hooks"> & {
    event: HookEvent;
    matcher?: string;
    /** Its CLAUDE_PROJECT_DIR, set by the session's registry. */
    projectDir?: string;
  };

/** Throws a SyntaxError if the matcher is neither a list of names nor a regular expression. */
export function compileMatcher(matcher = ""): (value: string) => boolean {
  if (["", "*"].includes(matcher.trim())) return () => true;
  if (/^[\w\s|,-]+$/.test(matcher)) {
    const names = matcher.split(/[|,]/).map((name) => name.trim());
    return (value) => names.includes(value);
  }
  const pattern = new RegExp(matcher);
  return (value) => pattern.test(value);
}

/** One entry for each handler that can run, in the order written, and a problem for each that cannot. */
export function readHooks({ hooks, ...source }: HookSource): { handlers: HookHandler[]; problems: Problem[] } {
  const handlers: HookHandler[] = [];
  const problems: Problem[] = [];
  const schema = actionSchema();
  const report = (place: string, { message, fix }: SkipReason) =>
    problems.push({ path: source.path, message: `${place} is skipped: ${message}`, fix });

  const readGroup = (event: HookEvent, group: unknown, place: string) => {
    if (!isObject(group) || !Array.isArray(group.hooks)) return report(place, NOT_A_GROUP);
    const fault = MATCHED_FIELD[event] && matcherProblem(group.matcher ?? "");
    if (fault) return report(place, fault);
    const matcher = typeof group.matcher === "string" ? group.matcher : undefined;
    for (const [at, written] of group.hooks.entries()) {
      const action = readAction(schema, event, written);
      if ("fix" in action) report(`${place}.hooks[${at}]`, action);
      else handlers.push({ ...action, ...source, event, matcher });
    }
  };

  if (isObject(hooks)) {
    for (const [event, groups] of Object.entries(hooks)) {
      if (groups === undefined) continue;
      if (!isHookEvent(event)) report(`hooks.${event}`, unknownEvent(event));
      else if (!Array.isArray(groups)) report(`hooks.${event}`, NOT_A_GROUP);
      else for (const [at, group] of groups.entries()) readGroup(event, group, `hooks.${event}[${at}]`);
    }
  } else if (hooks !== undefined && hooks !== null) {
    report("hooks", { message: "it is not an object.", fix: "Write an object with a list for each event." });
  }
  return { handlers, problems };
}

/** What would be skipped of these, as the option `hooks` of a session. */
export function hookProblems(hooks: HookSource["hooks"]): Problem[] {
  return readHooks({ hooks, scope: "library", path: "hooks" }).problems;
}

interface SkipReason {
  message: string;
  fix: string;
}

const NOT_A_GROUP: SkipReason = {
  message: "it has the wrong shape.",
  fix: 'An event takes a list such as [{"matcher": "Bash", "hooks": [{"type": "command", "command": "..."}]}].',
};

function unknownEvent(event: string): SkipReason {
  const meant = Object.keys(MATCHED_FIELD).find((known) => known.toLowerCase() === event.toLowerCase());
  const fix = meant ? `Write ${meant}.` : "Move its hooks to an event that docs/hooks.md lists.";
  return { message: `Gaffer never fires the event ${event}.`, fix };
}

function matcherProblem(matcher: unknown): SkipReason | undefined {
  const fix = 'Write names such as "Edit|Write", or a regular expression.';
  if (typeof matcher !== "string") return { message: "its matcher is not a string.", fix };
  if (/^(Bash|Read|Edit|Write|WebFetch|Agent|Skill)\([^|?]*\)$/.test(matcher)) {
    const message = `its matcher ${matcher} is a permission rule, and a matcher sees only the tool's name.`;
    return { message, fix: `Match the name, and put the rule in the handler's "if".` };
  }
  try {
    compileMatcher(matcher);
    return undefined;
  } catch (error) {
    return { message: `its matcher is invalid (${userErrorMessage(error)}).`, fix };
  }
}

function readAction(schema: ActionSchema, event: HookEvent, written: unknown): z.infer<ActionSchema> | SkipReason {
  const handler = typeof written === "function" ? { type: "function", run: written } : written;
  if (isObject(handler) && !TYPES.includes(String(handler.type))) {
    const message = handler.type ? `Gaffer never runs hooks of type ${handler.type}.` : 'it has no "type".';
    return { message, fix: "Use command, http, prompt or agent." };
  }
  const { data, error } = schema.safeParse(handler);
  if (error) {
    const faults = error.issues.map(({ path, message }) => `${path.join(".") || "handler"}: ${message}`);
    return { message: `${faults.join("; ")}.`, fix: "Correct the handler; docs/hooks.md lists its fields." };
  }
  if (data.if && MATCHED_FIELD[event] !== "tool_name") {
    return { message: `"if" needs a tool call, and ${event} has none.`, fix: 'Remove the "if".' };
  }
  const problem = data.if && ruleProblem(data.if);
  return problem ? { message: `its "if" is no permission rule. ${problem}`, fix: "Correct the rule." } : data;
}
