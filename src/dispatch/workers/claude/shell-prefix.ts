// Claude Code's sandbox covers only its Bash tool. CLAUDE_CODE_SHELL_PREFIX puts its hooks and MCP servers in ours.

import { join } from "node:path";
import { claudeHome } from "../../../config/locations.ts";
import { allowsHooks } from "../../../config/managed/policy.ts";
import type { Config } from "../../../config/types.ts";
import { readHooks } from "../../../features/hooks/index.ts";
import { chosenClouds } from "../../../platform/cloud-choice.ts";
import { realIfPresent } from "../../../platform/files/real-path.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import type { ExtraAccess, Sandbox } from "../../../platform/sandbox/index.ts";
import { quoted } from "../../../platform/shell/quote.ts";
import { makePrivateDir } from "../../../platform/state/state.ts";
import type { WorkerContext } from "../config.ts";
import { givenFolder } from "../confinement.ts";
import { secretsOfServers, writeScript, writeWrapper } from "../wrapper.ts";

const CLOUD_LOGINS: [cloud: RegExp, variables: RegExp][] = [
  [/Amazon|AWS/, /^AWS_/],
  [/Google/, /^(GOOGLE|GCLOUD|CLOUDSDK)_/],
  [/Microsoft/, /^(AZURE|IDENTITY)_/],
];

/** Its `path` takes one argument, a shell command. It lies in `folder/given`, which commands must be able to read. */
export function writeShellPrefix(context: WorkerContext, sandbox: Sandbox, sessionId: string) {
  const { folder, processes, config } = context;
  const extra = sandbox.backend ? extraAccessFor(context, sessionId) : { readable: [], writable: [] };
  const servers = config.mcpServers.flatMap(({ name, server }) =>
    "command" in server ? { name, env: server.env } : [],
  );
  const wrapper = writeWrapper(folder, sandbox, extra, secretsOfServers(servers, context));
  const path = join(givenFolder(context), "shell-prefix");
  const usersPrefix = processes.env.CLAUDE_CODE_SHELL_PREFIX;
  const shell = usersPrefix ? `/bin/sh -c ${quoted(`${usersPrefix} "$0"`)}` : '"$shell" -c';
  writeScript(path, [
    "shell=$CLAUDE_CODE_SHELL",
    '[ -n "$shell" ] || shell=$SHELL',
    'case "$shell" in *bash | *zsh) ;; *) shell=bash ;; esac',
    // Hooks and servers, the only commands that get CLAUDE_PROJECT_DIR, expect /bin/sh and not the user's shell.
    '[ -z "$CLAUDE_PROJECT_DIR" ] || shell=/bin/sh',
    // Inside Claude Code's own sandbox the wrapper is hidden, and is not needed.
    `[ "$SANDBOX_RUNTIME" = 1 ] && [ ! -e ${quoted(wrapper.path)} ] && exec ${shell} "$1"`,
    `exec ${quoted(wrapper.path)} ${shell} "$1"`,
  ]);
  return { path, close: wrapper.close };
}

function extraAccessFor({ cwd, folder, config, processes: { env } }: WorkerContext, sessionId: string): ExtraAccess {
  const home = claudeHome(env);
  const transcripts = join(home, "projects", realIfPresent(cwd).replace(/[^a-zA-Z0-9]/g, "-"));
  const pluginData = config.plugins.length > 0 ? [join(home, "plugins", "data")] : [];
  return {
    readable: [makePrivateDir(transcripts), makePrivateDir(join(folder, "plugins"))],
    writable: [join(home, "session-env", sessionId), ...pluginData].map(makePrivateDir),
    state: { folder: home, scratch: folder },
  };
}

/** The files with a hook that has `args`. Claude Code starts such a hook without a shell, and so without the prefix. */
export function filesWithUnwrappedHooks(config: Config): string[] {
  const hasArgs = (source: Config["hooks"][number]) =>
    readHooks(source).handlers.some((handler) => handler.type === "command" && handler.args);
  return config.hooks.filter((source) => allowsHooks(config, source) && hasArgs(source)).map(({ path }) => path);
}

/** What Claude Code logs in with. A cloud's variables count only if that cloud is chosen. */
export function isClaudeLogin(name: string, env: Environment): boolean {
  const ofCloud = CLOUD_LOGINS.find(([cloud]) => cloud.test(chosenClouds(env)[0]?.name ?? ""))?.[1];
  return /^(ANTHROPIC|CLAUDE_CODE|OTEL)_/.test(name) || ofCloud?.test(name) === true;
}
