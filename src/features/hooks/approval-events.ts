// PermissionRequest, which may answer for the user, and Notification, which says that the user is needed.
import { objectOf } from "../../config/json.ts";
import { type Extension, emitWarning } from "../../core/extension.ts";
import type { Answer, Question } from "../../core/run/question.ts";
import type { Call } from "../../core/tools/call.ts";
import { modeTopic, PERMISSION_MODES } from "../../core/tools/permission-mode.ts";
import { effectOf } from "../../core/tools/tool.ts";
import { isObject } from "../../core/util/json.ts";
import type { HookSession } from "./dependencies.ts";
import { type HookEngine, reasonsOf } from "./engine.ts";
import type { FinishedHook } from "./run.ts";

type Approval = Extract<Question, { kind: "approval" }>;

export function approvalEvents(
  { host, services }: HookSession,
  engine: HookEngine,
  askedByHook: Set<string>,
): NonNullable<Extension["aroundAsk"]> {
  function callOf({ callId: id, tool: name, input }: Approval): Call | undefined {
    const tool = host.tools().find((one) => one.name === name);
    return tool && { id, name, input, tool, effect: effectOf(tool, input), subject: tool.subject?.(input) };
  }

  async function askHooks(question: Approval): Promise<Answer | undefined> {
    const permission_suggestions = suggestionsOf(question.rules ?? []);
    const fields = { tool_name: question.tool, tool_input: question.input, permission_suggestions };
    const decisions = await engine.fire("PermissionRequest", fields, { call: callOf(question) });
    const reason = reasonsOf(decisions, "block") ?? reasonsOf(decisions, "stop");
    if (reason) return { allow: false, reason };
    const allowing = decisions.filter((one) => one.permission === "allow");
    if (allowing.length === 0) return undefined;
    for (const decision of allowing)
      for (const update of decision.updatedPermissions ?? []) applyUpdate(decision, update);
    return { allow: true, input: allowing.findLast((one) => one.updatedInput)?.updatedInput };
  }

  /** An update lasts for the session, whatever its `destination`. */
  function applyUpdate({ title }: FinishedHook, update: unknown) {
    const { type, behavior, rules, mode: named } = objectOf(update);
    const mode = PERMISSION_MODES.find((one) => one === named && one !== "bypassPermissions");
    if (type === "setMode" && mode) host.log.append(modeTopic.note(mode));
    else if (type === "addRules" && behavior === "allow" && Array.isArray(rules)) {
      services.grant(rules.filter(isObject).map(ruleText));
    } else {
      const text = `${title} asked for a change that Gaffer does not make: ${JSON.stringify(update)}`;
      emitWarning(host, text);
    }
  }

  return async (question, next) => {
    // Hooks that review or approve plans know a plan as a call of ExitPlanMode.
    const approval: Question =
      question.kind === "plan"
        ? {
            kind: "approval",
            callId: "plan",
            tool: "ExitPlanMode",
            input: { plan: question.plan },
            from: question.from,
          }
        : question;
    // Skipped for a child's request, as these hooks ran in the child, and if a PreToolUse hook asked for the user.
    if (approval.kind === "approval" && !approval.from && !askedByHook.delete(approval.callId)) {
      const answer = await askHooks(approval);
      if (answer) return answer;
    }
    if (!host.attended) return next(question);
    const need = question.kind === "approval" ? `permission to use ${question.tool}` : "answer";
    const notification_type = question.kind === "choice" ? "elicitation_dialog" : "permission_prompt";
    // In the background, so that a hook that plays a sound does not delay the question.
    engine.fireInBackground("Notification", {
      message: `Gaffer needs your ${need}`,
      title: "Gaffer",
      notification_type,
    });
    return next(question);
  };
}

function suggestionsOf(rules: readonly string[]): unknown[] {
  const parts = rules.map((rule) => {
    const [, toolName = rule, ruleContent] = /^([^(]+)\((.*)\)$/s.exec(rule) ?? [];
    return { toolName, ruleContent };
  });
  return parts.length > 0 ? [{ type: "addRules", rules: parts, behavior: "allow", destination: "session" }] : [];
}

function ruleText({ toolName, ruleContent }: Record<string, unknown>): string {
  return ruleContent ? `${toolName}(${ruleContent})` : String(toolName);
}
