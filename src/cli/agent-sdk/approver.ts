// Puts the session's questions to the program's `canUseTool`. A throw here counts as a refusal.
import * as z from "zod";
import { messageOf } from "../../core/errors.ts";
import { type Answer, type Approver, type Question, ruleText, suggestionsOf } from "../../sdk/index.ts";
import { type Program, parsed } from "./program.ts";

const updateSchema = z.looseObject({
  type: z.string(),
  behavior: z.string().optional(),
  rules: z.array(z.object({ toolName: z.string(), ruleContent: z.string().nullish() })).default([]),
  mode: z.string().optional(),
  destination: z.string().optional(),
});

const answerSchema = z.discriminatedUnion("behavior", [
  z.object({
    behavior: z.literal("allow"),
    updatedInput: z.record(z.string(), z.unknown()).nullish(),
    updatedPermissions: z.array(updateSchema).nullish(),
  }),
  z.object({ behavior: z.literal("deny"), message: z.string().optional(), interrupt: z.boolean().nullish() }),
]);

/** What an answer can do beyond deciding on its call. */
interface Controls {
  interrupt(): void;
  setMode(mode: string): Promise<void>;
  warn(text: string): void;
  /** The id of the running call of this tool. */
  callIdOf(tool: string): string | undefined;
}

export function programApprover(program: Program, controls: Controls): Approver {
  /** The allow rules that the program has added. */
  const granted = new Set<string>();

  /** Only a call that merely lacks a rule comes with `rules`, so an ask rule or a hook still reaches the program. */
  function isGranted(question: Question): boolean {
    if (question.kind !== "approval" || !question.rules?.length) return false;
    return granted.has(question.tool) || question.rules.every((rule) => granted.has(rule));
  }

  /** Returns the rules that are to outlast the session. */
  async function apply(update: z.infer<typeof updateSchema>): Promise<string[]> {
    const { type, behavior, mode, destination } = update;
    if (type === "addRules" && behavior === "allow") {
      const rules = update.rules.map(ruleText);
      for (const rule of rules) granted.add(rule);
      return destination === "session" || destination === "cliArg" ? [] : rules;
    }
    const unsupported = `Gaffer cannot make this change of permissions: ${JSON.stringify(update)}`;
    if (type === "setMode" && mode) await controls.setMode(mode);
    else if (type === "addDirectories") controls.warn(unsupported);
    else throw new Error(unsupported);
    return [];
  }

  return async (question, signal): Promise<Answer> => {
    if (isGranted(question)) return { allow: true };
    const request = { subtype: "can_use_tool", ...callOf(question, controls), agent_id: question.from?.split(" ")[0] };
    const answer = parsed(answerSchema, await program.request(request, signal), "The answer of canUseTool");
    if (answer.behavior === "deny") {
      if (answer.interrupt) controls.interrupt();
      return { allow: false, reason: answer.message };
    }
    const lasting: string[] = [];
    try {
      for (const update of answer.updatedPermissions ?? []) lasting.push(...(await apply(update)));
    } catch (error) {
      // The program may have meant to forbid something, so the work must not go on without the change.
      controls.warn(`${messageOf(error)} The run is stopped.`);
      controls.interrupt();
      throw error;
    }
    const input = answer.updatedInput ?? {};
    if (question.kind === "plan") return { allow: true };
    if (question.kind === "choice") return { allow: true, answers: answersIn(input) };
    const remember = question.rules?.every((rule) => lasting.includes(rule));
    return { allow: true, remember, input: Object.keys(input).length > 0 ? input : undefined };
  };
}

/** Programs know a plan and a choice as calls of the tools that ask for them. */
function callOf(question: Question, { callIdOf }: Controls) {
  if (question.kind === "approval") {
    const { tool, input, callId, rules = [], caution } = question;
    const permission_suggestions = suggestionsOf(rules);
    return { tool_name: tool, input, tool_use_id: callId, permission_suggestions, decision_reason: caution };
  }
  const [tool_name, input] =
    question.kind === "plan"
      ? ["ExitPlanMode", { plan: question.plan }]
      : ["AskUserQuestion", { questions: question.choices }];
  // A child's question, or an MCP server's, belongs to no such call of this session.
  const tool_use_id = (question.from ? undefined : callIdOf(tool_name)) ?? crypto.randomUUID();
  return { tool_name, input, tool_use_id, requires_user_interaction: true };
}

function answersIn({ answers = {} }: Record<string, unknown>): Record<string, string> {
  const answer = z.union([z.string(), z.array(z.string()).transform((labels) => labels.join(", "))]);
  return parsed(z.record(z.string(), answer), answers, "updatedInput.answers");
}
