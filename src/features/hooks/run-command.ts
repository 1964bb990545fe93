// Hooks of type `command`. Paths reach the shell through the environment, never by pasting.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { findProject, inMainCheckout } from "../../config/locations.ts";
import { isObject } from "../../core/util/json.ts";
import { execute } from "../../platform/process/execute.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { makePrivateDir } from "../../platform/state/state.ts";
import type { HookSession } from "./dependencies.ts";
import { EVENT_RULES } from "./events.ts";
import type { HookReply } from "./output.ts";
import type { Fields } from "./payload.ts";
import type { HookHandler } from "./schema.ts";

type Command = Extract<HookHandler, { type: "command" }>;

export const MAX_OUTPUT_BYTES = 8 * 2 ** 20;
/** Under dash these fail, and a hook that fails blocks nothing. */
const NEEDS_BASH = /\[\[ |<<<|<\(|&>|\bpipefail\b|(^|[;&|]\s*)source /;
const SCRIPT = String.raw`(?:\.(?:claude|gaffer)/hooks/[\w./-]+|[\w.][\w./-]*\.(?:sh|bash|py|[cm]?[jt]s|rb|pl))(?![\w./-])`;

export async function runCommand(
  session: HookSession,
  handler: Command,
  payload: Fields,
  signal: AbortSignal,
): Promise<HookReply> {
  const cwd = [session.shellFolder(), session.host.identity.cwd].find(existsSync) ?? "/";
  const projectDir = handler.projectDir ?? session.config.projectDir;
  const projectDirs = [projectDir, ...inMainCheckout(findProject(projectDir, session.env), projectDir)];
  const folders = { CLAUDE_PROJECT_DIR: projectDir, GAFFER_MAIN_CHECKOUT: projectDirs.at(-1) };
  const env = { ...folders, ...environmentFor(session, handler, payload) };
  const command = handler.args
    ? [handler.command, ...handler.args].map((word) => expand(word, env, cwd, projectDirs))
    : shellCommand(anchorScripts(handler.command, cwd, projectDirs), handler.shell);
  const input = `${JSON.stringify(payload)}\n`;
  const options = { command, cwd, env, input, signal, maxBytes: MAX_OUTPUT_BYTES, verbatim: true };
  const { stdout, stderr, code, stopped } = await execute(session.processes(), options);
  return { stdout, stderr, code: stopped ? undefined : code };
}

function environmentFor({ host, state }: HookSession, { event, plugin }: Command, { effort }: Fields): Environment {
  return {
    GAFFER_SESSION_DIR: state.dir("session", "hooks"),
    CLAUDE_CODE_SESSION_ID: host.identity.sessionId,
    CLAUDECODE: "1",
    CLAUDE_CODE_ENTRYPOINT: host.attended ? "cli" : "sdk-cli",
    CLAUDE_PID: String(process.pid),
    // Left undefined, these remove what an enclosing agent has exported.
    CLAUDE_EFFORT: isObject(effort) ? String(effort.level) : undefined,
    CLAUDE_ENV_FILE: EVENT_RULES[event].envFile && state.path("session", "env.sh"),
    CLAUDE_PLUGIN_ROOT: plugin?.root,
    CLAUDE_PLUGIN_DATA: plugin && makePrivateDir(plugin.dataDir),
    BASH_ENV: undefined,
  };
}

function shellCommand(script: string, shell: Command["shell"]): string | string[] {
  // Bash reads ~/.bashrc when its stdin is a socket, as Node's pipes are.
  const useBash = shell ? shell === "bash" : NEEDS_BASH.test(script);
  return useBash ? ["bash", "--noprofile", "--norc", "-c", script] : script;
}

/**
 * A hook must not stop working because the agent ran `cd`, or because its script is untracked and so absent
 * from a worktree. A script that is missing where the command names it is taken from where it is.
 */
function anchorScripts(script: string, cwd: string, projectDirs: readonly string[]): string {
  const holderOf = (name: string) => projectDirs.findIndex((folder) => existsSync(join(folder, name)));
  const inProject = new RegExp(String.raw`(?<=\$\{?)CLAUDE_PROJECT_DIR(?=\}?"?/(${SCRIPT}))`, "g");
  const relative = new RegExp(String.raw`(?<=^|[^>\s]\s+)(?=["']?(${SCRIPT}))`, "g");
  const anchored = script.replace(inProject, (variable, name) =>
    holderOf(name) > 0 ? "GAFFER_MAIN_CHECKOUT" : variable,
  );
  if (/\bcd\s/.test(script)) return anchored;
  return anchored.replace(relative, (_, name, at) => {
    const holder = existsSync(join(cwd, name)) || isQuoted(anchored, at) ? -1 : holderOf(name);
    return holder < 0 ? "" : `"$${holder === 0 ? "CLAUDE_PROJECT_DIR" : "GAFFER_MAIN_CHECKOUT"}"/`;
  });
}

function isQuoted(script: string, at: number): boolean {
  return /["']/.test(script.slice(0, at).replace(/\\.|"(?:\\.|[^"\\])*"|'[^']*'/g, ""));
}

/** No shell reads `args`, so the hook's own variables are filled in here. */
function expand(word: string, env: Environment, cwd: string, projectDirs: readonly string[]): string {
  const [, fromProject, name = ""] =
    new RegExp(String.raw`^(\$\{?CLAUDE_PROJECT_DIR\}?/)?(${SCRIPT})$`).exec(word) ?? [];
  const folders = name ? [...(fromProject ? [] : [cwd]), ...projectDirs] : [];
  const script = folders.map((folder) => join(folder, name)).find(existsSync);
  return script ?? word.replace(/\$\{(\w+)\}|\$(\w+)/g, (written, braced, bare) => env[braced ?? bare] ?? written);
}
