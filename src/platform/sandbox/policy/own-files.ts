// The files that govern an agent: settings, hooks, and the scripts that settings name.

import { isAbsolute, join, resolve } from "node:path";
import type { HookSource } from "../../../core/services.ts";
import { pathsIn } from "../../files/files.ts";
import { realPath } from "../../files/real-path.ts";
import { userEnvFile } from "../../process/bash.ts";
import type { Environment } from "../../process/spawn.ts";
import { gafferHome, userHome } from "../../state/state.ts";

/** The part of a loaded Config that says where those files are. */
export interface OwnFilesConfig {
  projectDirs: readonly string[];
  layers: readonly { path: string }[];
  plugins: readonly { root: string }[];
  hooks: readonly HookSource[];
  mcpServers: readonly { server: object }[];
  settings: {
    statusLine?: { command: string };
    apiKeyHelper?: string;
    dispatch?: { tokenCommands?: Record<string, string> };
  };
}

interface CommandLine {
  line: string;
  /** The folder of the plugin that it comes from. */
  root?: string;
  /** Where it starts, if not in the project's folder. */
  cwd?: string;
}

const IN_PROJECT = [".claude", ".gaffer", ".mcp.json", ".git/hooks", ".git/config"];
const IN_PLUGIN = ["hooks", ".claude-plugin", ".mcp.json"];
const RUNNER = /(^|\/)((ba|da|z)?sh|node|python[\d.]*|ruby|perl|php|pwsh|source|\.)$/;
const LAUNCHER = /(^|\/)(uvx?|npx|bunx?|deno|tsx|ts-node|pnpm|yarn|poetry|go|dart)$/;
export const SCRIPT = /\.(sh|bash|py|[cm]?[jt]s|rb|pl|php|ps1|go|dart)$/;

/** Files and folders, existing or not, each by its name and by its real path. */
export async function ownFiles(
  config: OwnFilesConfig,
  cwd: string,
  env: Environment,
  { unattended }: { unattended?: boolean },
): Promise<string[]> {
  // In unattended work, servers run in the sandbox.
  const lines = [...hookLines(config), ...loginLines(config), ...(unattended ? [] : serverLines(config))];
  const projects = [...new Set([cwd, ...config.projectDirs])];
  const home = userHome(env);
  const paths = [
    ...projects.flatMap((folder) => pathsIn(folder, IN_PROJECT)),
    ...config.plugins.flatMap(({ root }) => pathsIn(root, IN_PLUGIN)),
    ...config.layers.map((layer) => layer.path).filter(isAbsolute),
    gafferHome(env),
    join(home, ".claude"),
    join(home, ".claude.json"),
    ...(env.CLAUDE_CONFIG_DIR ? [resolve(env.CLAUDE_CONFIG_DIR)] : []),
    ...(await scriptsOf(lines, projects, env)),
    // It runs before every command, even one that needs no approval.
    ...[userEnvFile(env, cwd) ?? []].flat(),
  ];
  return [...new Set(paths.flatMap((path) => [path, realPath(path)]))];
}

/** The programs and scripts that hooks and the status line name. */
export function hookScripts(config: OwnFilesConfig, cwd: string, env: Environment): Promise<string[]> {
  return scriptsOf(hookLines(config), [...new Set([cwd, ...config.projectDirs])], env);
}

function hookLines({ hooks, settings }: OwnFilesConfig): CommandLine[] {
  return [
    ...hooks.flatMap(({ hooks, plugin }) => commandsIn(hooks).map((line) => ({ line, root: plugin?.root }))),
    ...commandsIn(settings.statusLine).map((line) => ({ line })),
  ];
}

/** The commands that print a key or a token. They never run in the sandbox. */
function loginLines({ settings: { apiKeyHelper, dispatch } }: OwnFilesConfig): CommandLine[] {
  return [apiKeyHelper, ...Object.values(dispatch?.tokenCommands ?? {})].flatMap((line) => (line ? { line } : []));
}

function serverLines({ mcpServers }: OwnFilesConfig): CommandLine[] {
  return mcpServers.flatMap(({ server }) => {
    const { command, args = [], cwd } = server as { command?: string; args?: string[]; cwd?: string };
    return commandsIn({ command, args }).map((line) => ({ line, cwd }));
  });
}

async function scriptsOf(lines: CommandLine[], projects: string[], given: Environment): Promise<string[]> {
  if (lines.length === 0) return [];
  const env = { ...given, HOME: userHome(given) };
  const { parseScript } = await import("../../shell/index.ts");
  return projects.flatMap((project) =>
    lines.flatMap(({ line, root, cwd = "." }) => {
      const variables = { CLAUDE_PROJECT_DIR: project, GAFFER_PROJECT_DIR: project, CLAUDE_PLUGIN_ROOT: root };
      // The usual way for a hook to find the project without a variable.
      const source = line.replace(/\$\(git rev-parse --show-toplevel\)/g, () => "$GAFFER_PROJECT_DIR");
      const { commands } = parseScript(source, { cwd: resolve(project, cwd), env: { ...env, ...variables } });
      return commands.flatMap(({ words, folders }) =>
        scriptsAmong(words.map((word) => word.text)).flatMap((name) => folders.map((folder) => resolve(folder, name))),
      );
    }),
  );
}

/** What a command runs, as opposed to the data that it reads. */
function scriptsAmong([program = "", ...args]: string[]): string[] {
  const operands = args.filter((arg) => !arg.startsWith("-"));
  const direct = RUNNER.test(program) && args[0] === operands[0] ? operands[0] : undefined;
  const launched =
    RUNNER.test(program) || LAUNCHER.test(program) ? operands.find((arg) => SCRIPT.test(arg)) : undefined;
  const script = direct ?? launched;
  return [...(program.includes("/") ? [program] : []), ...(script && !/^\.{0,2}\/?$/.test(script) ? [script] : [])];
}

/** Every `command` at any depth, since hook definitions come here unchecked. */
function commandsIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  const { command, args } = value as { command?: unknown; args?: unknown };
  if (typeof command !== "string") return Object.values(value).flatMap(commandsIn);
  return [Array.isArray(args) ? [command, ...args].map((word) => JSON.stringify(word)).join(" ") : command];
}
