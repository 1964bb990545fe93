// The events around a tool call.

import type { Extension } from "../../core/extension.ts";
import { textOf, toContent } from "../../core/model/message.ts";
import type { Call, CallResult } from "../../core/tools/call.ts";
import { isObject } from "../../core/util/json.ts";
import type { HookSession } from "./dependencies.ts";
import { type HookEngine, reasonsOf, SHUTDOWN_GRACE_MS } from "./engine.ts";
import type { Fields } from "./payload.ts";

type ToolSeams = Required<Pick<Extension, "beforeTool" | "afterTool" | "afterBatch">>;

/** `askedByHook` collects the ids of the calls that a hook answered with "ask". */
export function toolEvents({ host, config }: HookSession, engine: HookEngine, askedByHook: Set<string>): ToolSeams {
  function fieldsOf({ id, name, input }: Pick<Call, "id" | "name" | "input">): Fields {
    const server = config.mcpServers.find((one) => name.startsWith(`mcp__${one.name.replace(/[^\w-]/g, "_")}__`));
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
