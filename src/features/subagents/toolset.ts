// The `tools` of an agent's definition: it has these and no others.

import { parseRule } from "../../config/settings/rule-syntax.ts";
import type { Extension } from "../../core/extension.ts";
import type { Services } from "../../core/services.ts";
import type { Call } from "../../core/tools/call.ts";
import type { Tool } from "../../core/tools/tool.ts";
import { parseScript } from "../../platform/shell/index.ts";

export function toolset(listed: readonly string[], isTeammate: boolean, services: Services): Extension {
  // An MCP server's tools can be deferred, and then the agent needs ToolSearch to find them.
  const search = listed.some((rule) => rule.startsWith("mcp__")) ? ["ToolSearch"] : [];
  const rules = [...listed, ...search].flatMap((text) => {
    const parts = parseRule(text);
    return parts ? { text, ...parts, tool: parts.tool === "Task" ? "Agent" : parts.tool } : [];
  });
  const rulesOn = (name: string) => rules.filter(({ tool }) => names(tool, name));
  const isImplied = (tool: Tool) => tool.servesHarness || (isTeammate && tool.servesTeam);

  async function isListed(call: Call): Promise<boolean> {
    const own = rulesOn(call.name);
    if (own.some(({ specifier }) => specifier === undefined)) return true;
    const parts = own.length > 0 ? partsOf(call) : [];
    const matches = (part: Call) => Promise.all(own.map(({ text }) => services.matchesRule(text, part, "allow")));
    return parts.length > 0 && (await Promise.all(parts.map(matches))).every((found) => found.includes(true));
  }

  return {
    name: "toolset",
    hides: (tool) => !isImplied(tool) && rulesOn(tool.name).length === 0,
    async judge(call) {
      if (call.hypothetical || isImplied(call.tool) || (await isListed(call))) return undefined;
      return { decision: "deny", reason: `This agent has only these tools: ${listed.join(", ") || "none"}.` };
    },
  };
}

function names(listed: string, name: string): boolean {
  if (listed.endsWith("*")) return name.startsWith(listed.slice(0, -1));
  return listed === name || (listed.startsWith("mcp__") && name.startsWith(`${listed}__`));
}

/** Splits a shell script into one call for each command, since every one of them has to be listed. */
function partsOf(call: Call): Call[] {
  const { subject } = call;
  if (!subject || !("command" in subject)) return [call];
  const { commands, complete } = parseScript(subject.command, { cwd: subject.cwd, env: {} });
  const direct = commands.filter(({ indirect }) => !indirect);
  return complete ? direct.map(({ written }) => ({ ...call, subject: { ...subject, command: written } })) : [];
}
