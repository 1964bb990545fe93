// Names what a hook or server runs, without arguments, headers or variables: people paste a diagnosis into bug reports.

import type { McpServerSetting } from "../../config/types.ts";
import type { HookHandler } from "../../features/hooks/schema.ts";

const SCRIPT_NAME = /^[^=:@]*\.(sh|bash|py|[cm]?[jt]s|rb|pl)$/;

/** The words of a shell command, without their quotes. */
export function wordsOf(command: string): string[] {
  const words = command.match(/(?:"[^"]*"|'[^']*'|[^\s"';|&<>()])+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** The program that a command starts, or the script if the program is its interpreter. */
function programOf(words: readonly string[]): string {
  const [program = "", ...args] = words.filter((word) => !/^\w+=/.test(word));
  const interprets = /(^|\/)(node|bun|python3?|bash|sh|zsh|ruby|perl)$/.test(program);
  return interprets && SCRIPT_NAME.test(args[0] ?? "") ? (args[0] ?? program) : program;
}

export function hookTarget(handler: HookHandler): string {
  if (handler.type === "http") return hostOf(handler.url);
  if (handler.type !== "command") return "";
  return programOf(handler.args ? [handler.command, ...handler.args] : wordsOf(handler.command));
}

export function serverTarget(server: McpServerSetting): string {
  if ("url" in server) return hostOf(server.url);
  // Arguments are sometimes written into the command by mistake.
  return programOf([...server.command.split(/\s+(?=-|\w+=)/, 1), ...(server.args ?? [])]);
}

/** Tokens are put in a URL's path and query as often as in its headers. */
function hostOf(url: string): string {
  return URL.canParse(url) ? new URL(url).host : "";
}
