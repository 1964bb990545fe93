// The events around a tool call.

import { objectOf } from "../../config/json.ts";
import { type Extension, emitWarning } from "../../core/extension.ts";
import { textOf, toContent } from "../../core/model/message.ts";
import type { Answer, Question } from "../../core/run/question.ts";
import type { Call, CallResult } from "../../core/tools/call.ts";
import { mcpName } from "../../core/tools/mcp-name.ts";
import { modeTopic, PERMISSION_MODES } from "../../core/tools/permission-mode.ts";
import { effectOf } from "../../core/tools/tool.ts";
import { isObject } from "../../core/util/json.ts";
import type { HookSession } from "./dependencies.ts";
import { type HookEngine, reasonsOf, SHUTDOWN_GRACE_MS } from "./engine.ts";
import type { Fields } from "./payload.ts";
import { ruleText, suggestionsOf } from "./permission-updates.ts";
import type { FinishedHook } from "./run.ts";

type ToolSeams = Required<Pick<Extension, "beforeTool" | "aroundAsk" | "afterTool" | "afterBatch">>;

export function toolEvents(session: HookSession, engine: HookEngine): ToolSeams {
  const { host, config } = session;
  /** The ids of the calls that a hook answered with "ask". */
  const askedByHook = new Set<string>();

  function fieldsOf({ id, name, input }: Pick<Call, "id" | "name" | "input">): Fields {
    const server = config.mcpServers.find((one) => name.startsWith(mcpName(one.name, "")));
    const mcpFields = server && { mcp_server: { name: server.name, source: server.scope } };
    return { tool_name: name, tool_input: input, tool_use_id: id, ...mcpFields };
  }

  return {
    async beforeTool(call) {
      const decisions = await engine.fire("PreToolUse", fieldsOf(call), { call });
      const refusal = reasonsOf(decisions, "block") ?? reasonsOf(decisions, "stop");
      if (refusal) return { decision: "deny", reason: refusal };
      const firstWith = (permission: string) => decisions.find((one) => one.permission === permission);
      const deferring = firstWith("defer");
      if (deferring) {
        const reason = `${deferring.title} deferred this call, so it has not run.`;
        host.halt("stopped", reason);
        return { decision: "deny", reason };
      }
      const input = decisions.findLast((one) => one.updatedInput)?.updatedInput;
      const asking = firstWith("ask");
      if (!asking) return { decision: firstWith("allow") && "allow", input };
      askedByHook.add(call.id);
      return {
        decision: "ask",
        reason: `${asking.title}: ${asking.permissionReason ?? "This needs approval."}`,
        input,
      };
    },

    aroundAsk: approvalEvents(session, engine, askedByHook),

    async afterTool(call, result) {
      const interrupted = host.signal.aborted;
      const outcome = result.isError
        ? { error: textOf(result.content), is_interrupt: interrupted }
        : { tool_response: responseOf(result) };
      const decisions = await engine.fire(
        result.isError ? "PostToolUseFailure" : "PostToolUse",
        { ...fieldsOf(call), ...outcome, duration_ms: result.durationMs },
        { call, signal: interrupted ? AbortSignal.timeout(SHUTDOWN_GRACE_MS) : host.signal },
      );
      for (const one of decisions)
        if (one.block) engine.addFeedback(one, `${one.title}: ${one.block}`, { passive: true });
      const updated = decisions.findLast((one) => one.updatedOutput !== undefined)?.updatedOutput;
      // The data is replaced too, or a secret that the hook removed would still reach the log.
      return updated === undefined
        ? undefined
        : { ...result, content: toContent(textOfOutput(updated)), data: updated };
    },

    async afterBatch(results) {
      const tool_calls = results.map((result) => ({ ...fieldsOf(result), tool_response: textOf(result.content) }));
      const block = reasonsOf(await engine.fire("PostToolBatch", { tool_calls }), "block");
      if (block) host.halt("stopped", block);
    },
  };
}

function responseOf({ name, data, content }: CallResult): unknown {
  return data ?? (name.startsWith("mcp__") ? content : textOf(content));
}

/** A hook gives back text, or a changed `tool_response`. */
function textOfOutput(output: unknown): string {
  if (typeof output === "string") return output;
  if (Array.isArray(output)) return output.map(textOfOutput).join("\n");
  if (!isObject(output)) return JSON.stringify(output);
  if (typeof output.stdout === "string") return [output.stdout, output.stderr].filter(Boolean).join("\n");
  const text = isObject(output.file) ? output.file.content : output.text;
  return typeof text === "string" ? text : JSON.stringify(output);
}

// PermissionRequest, which may answer for the user, and Notification, which says that the user is needed.

type Approval = Extract<Question, { kind: "approval" }>;

function approvalEvents(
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
