// Finds configuration that is valid, but will not do what its author meant.
import { existsSync, readFileSync, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { parseRule } from "../../config/settings/rule-syntax.ts";
import type { Config, Layer, McpServerSource, Problem } from "../../config/types.ts";
import { userErrorMessage } from "../../core/errors.ts";
import { type HookHandler, MATCHED_FIELD } from "../../features/hooks/schema.ts";
import type { Skill } from "../../features/skills/skill.ts";
import { isFile } from "../../platform/files/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { userHome } from "../../platform/state/state.ts";
import { hookTarget, wordsOf } from "./targets.ts";

const USUAL_TOOLS = "Bash Read Write Edit NotebookEdit Glob Grep WebFetch WebSearch Agent Skill".split(" ");
/** Tools that Claude Code has, or once had. */
const ABSENT_TOOLS = ["MultiEdit", "TodoWrite", "LS"];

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

// Finds command hooks that cannot start. Such a hook only warns when it fires, and so blocks nothing.

type Command = Extract<HookHandler, { type: "command" }>;
/** What follows "A Stop hook", and the fix. */
type Advice = [message: string, fix: string];

const MAX_SCRIPT_BYTES = 2 ** 20;
const SHELL_WORD =
  /^(if|for|while|until|case|function|time|cd|echo|printf|test|true|false|exit|exec|eval|read|set|unset|export|source|command|type|hash|trap|umask|ulimit|kill|wait|pwd|declare|shopt|mapfile)$/;

export function hookAdvice(handler: HookHandler, config: Config, env: Environment): Problem[] {
  if (handler.type !== "command") return [];
  const faults = [unsetVariable(handler), targetFault(handler, config, env)].filter((fault) => fault !== undefined);
  return faults.map(([message, fix]) => ({ path: handler.path, message: `A ${handler.event} hook ${message}`, fix }));
}

function isProgram(command: string, searchPath: string | undefined, cwd: string): boolean {
  const folders = command.includes("/") ? [""] : (searchPath ?? "").split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, command)).some(isFile);
}

function unsetVariable({ command }: Command): Advice | undefined {
  const name = /\$\{?((?:CLAUDE_)?TOOL_(?:INPUT|OUTPUT|NAME)\w*|CLAUDE_FILE_PATHS?)(?!\w)/.exec(command)?.[1];
  if (!name || command.includes(`${name}=`)) return undefined;
  const fix = "Read the call from the JSON on stdin, as with jq -r .tool_input.file_path.";
  return [`reads $${name}, which is never set.`, fix];
}

/** Undefined also where only running the command would tell. */
function targetFault(handler: Command, config: Config, env: Environment): Advice | undefined {
  const target = hookTarget(handler);
  const [first] = handler.args ? [handler.command] : wordsOf(handler.command);
  if (first && /^\w[\w.-]*$/.test(first) && !SHELL_WORD.test(first) && !handler.command.startsWith(`${first}()`)) {
    if (!isProgram(first, env.PATH, config.projectDir)) return [`runs ${first}, which was not found.`, "Install it."];
  }
  const [, variable = "", rest = ""] =
    /^(?:(~|\$\{?(?:HOME|CLAUDE_PROJECT_DIR|CLAUDE_PLUGIN_ROOT)\}?)\/)?(.*)$/s.exec(target) ?? [];
  if (!target.includes("/") || /[$`*~\\]/.test(rest)) return undefined;

  const folders = foldersOf(variable, handler, config, env);
  const candidates = folders.map((folder) => resolve(folder, rest));
  const script = candidates.find(existsSync);
  if (!script) return candidates[0] ? [`runs ${candidates[0]}, which does not exist.`, "Correct the path."] : undefined;
  const expandsWithSpace = variable.startsWith("$") && !handler.args && /\s/.test(folders[0] ?? "");
  if (expandsWithSpace && isUnquoted(handler.command, variable)) {
    return [`leaves ${variable} unquoted, and that path has a space.`, `Write "${variable}".`];
  }
  return scriptFault(script, first === target);
}

function foldersOf(variable: string, { plugin }: Command, { projectDirs }: Config, env: Environment): string[] {
  if (variable.includes("PLUGIN")) return plugin ? [plugin.root] : [];
  return /~|HOME/.test(variable) ? [userHome(env)] : projectDirs;
}

function isUnquoted(command: string, variable: string): boolean {
  return command.replace(/"[^"]*"|'[^']*'/g, "").includes(`${variable}/`);
}

/** `direct` is false if an interpreter is named before the script. */
function scriptFault(path: string, direct: boolean): Advice | undefined {
  const stat = statSync(path);
  if (direct && (stat.mode & 0o111) === 0) return [`runs ${path}, which is not executable.`, "Run chmod +x on it."];
  // CRLF breaks any shell script. Other languages accept it, except in a `#!` line that the system must read.
  const fatalCrlf = /\.(ba)?sh$/.test(path) ? /^[^\n]*\r\n/ : direct && /^#![^\n]*\r\n/;
  if (!fatalCrlf || !stat.isFile() || stat.size > MAX_SCRIPT_BYTES) return undefined;
  try {
    const broken = fatalCrlf.test(readFileSync(path, "latin1"));
    return broken ? [`runs ${path}, which has Windows line ends.`, "Save it with LF line ends."] : undefined;
  } catch (error) {
    return [`runs ${path}, which cannot be read: ${userErrorMessage(error)}`, "Correct its permissions."];
  }
}
