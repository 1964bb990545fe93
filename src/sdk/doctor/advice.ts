// Finds configuration that is valid, but will not do what its author meant.
import { resolve } from "node:path";
import { parseRule } from "../../config/settings/rule-syntax.ts";
import type { Layer, McpServerSource, Problem } from "../../config/types.ts";
import { type HookHandler, MATCHED_FIELD } from "../../features/hooks/schema.ts";
import type { Skill } from "../../features/skills/skill.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { isProgram } from "./hook-advice.ts";

const USUAL_TOOLS = ["Bash", "Read", "Write", "Edit", "Glob", "Grep", "WebFetch", "Agent", "Skill"];
/** Tools that Claude Code has, or once had. */
const ABSENT_TOOLS = ["MultiEdit", "NotebookEdit", "TodoWrite", "WebSearch", "LS"];

export function skillAdvice({ body, path }: Skill): Problem[] {
  // In a fenced block, $1 mostly belongs to a sample script.
  const text = body.replace(/^[ \t]*```[^!\n]*\n[\s\S]*?^[ \t]*```/gm, "");
  if (!/(?<!\\)\$1(?!\w|[.,]\d)/.test(text) || /\$0|\$ARGUMENTS\[0\]/.test(body)) return [];
  const message = "It uses $1 but not $0. Arguments count from zero, so $1 is the second.";
  return [{ path, message, fix: "Write $0 for the first argument." }];
}

export function matcherAdvice({ event, matcher = "", path }: HookHandler): Problem[] {
  if (MATCHED_FIELD[event] !== "tool_name") return [];
  const names = matcher.split(/[|,]/).map((name) => name.trim());
  if (names.every((name) => ABSENT_TOOLS.includes(name))) {
    const message = `A ${event} hook never fires: Gaffer has no tool ${names.join(" or ")}.`;
    return [{ path, message, fix: "Match a tool that docs/tools.md lists." }];
  }
  return names.flatMap((name) => wrongCase(name, `The matcher of a ${event} hook`, path));
}

export function ruleAdvice({ settings: { permissions = {} }, path }: Layer): Problem[] {
  return (["allow", "ask", "deny"] as const).flatMap((list) =>
    (permissions[list] ?? []).flatMap((rule) => wrongCase(parseRule(rule)?.tool ?? "", `A rule in "${list}"`, path)),
  );
}

function wrongCase(name: string, where: string, path: string): Problem[] {
  const meant = USUAL_TOOLS.find((tool) => tool !== name && tool.toLowerCase() === name.toLowerCase());
  return meant ? [{ path, message: `${where} names ${name}, which matches no tool.`, fix: `Write ${meant}.` }] : [];
}

export function serverAdvice({ name, path, server }: McpServerSource, env: Environment, cwd: string): Problem[] {
  const place = `${path} (${name})`;
  if ("url" in server) {
    const fix = "Write it in full, as in https://example.com/mcp.";
    return /^https?:\/\//.test(server.url) ? [] : [{ path: place, message: "The server's URL is not valid.", fix }];
  }
  if (isProgram(server.command, server.env?.PATH ?? env.PATH, resolve(cwd, server.cwd ?? ""))) return [];
  const fix = 'Install it, or give "command" its full path, with the arguments in "args".';
  return [{ path: place, message: "The server's program was not found.", fix }];
}
