// The hooks in force, and which of them match an event.
import { join, relative } from "node:path";
import { findProject, type Project } from "../../config/locations.ts";
import { allowsHooks } from "../../config/managed/policy.ts";
import { warnOf } from "../../config/problem.ts";
import type { Config, Problem } from "../../config/types.ts";
import { fold } from "../../core/log/log.ts";
import { defineTopic } from "../../core/log/topic.ts";
import type { HookSource } from "../../core/services.ts";
import type { Call } from "../../core/tools/call.ts";
import { hashOf } from "../../core/util/hash.ts";
import { oneLine } from "../../core/util/text.ts";
import { isInside } from "../../platform/files/files.ts";
import type { HookSession } from "./dependencies.ts";
import { EVENT_RULES } from "./events.ts";
import { compileMatcher, type HookEvent, type HookHandler, MATCHED_FIELD, readHooks } from "./schema.ts";
import type { AddedHooks } from "./topics.ts";

export type Registry = ReturnType<typeof createRegistry>;

/** `added` may grow. Each source is read, and its problems shown, the first time that it is needed. */
export function createRegistry({ host, config, env, services, inProcess }: HookSession, added: readonly AddedHooks[]) {
  const { child } = host.identity;
  const project = findProject(config.projectDir, env);
  const handlers: HookHandler[] = [];
  const usedTopic = defineTopic<string>("hook-used");
  const used = fold(host.log, new Set<string>(), (keys, entry) => {
    const key = usedTopic.read(entry);
    return key ? keys.add(key) : keys;
  });
  let addedRead = 0;

  /** Stop hooks in a child's own definition run as SubagentStop. A child warns only of problems in its own hooks. */
  function read(source: HookSource, isChildsOwn = false) {
    const found = readHooks(source);
    for (const handler of found.handlers) {
      if (handler.type === "agent" && !services.delegate) found.problems.push(noDelegation(handler));
      handler.projectDir = projectDirOf(source, config, project);
      const renamed = isChildsOwn && handler.event === "Stop";
      handlers.push(renamed ? { ...handler, event: "SubagentStop", matcher: undefined } : handler);
    }
    if (!child || isChildsOwn) warnOf(host, found.problems);
  }

  function all() {
    for (const { source, inherited } of added.slice(addedRead)) {
      if (allowsHooks(config, source)) read(source, child && !inherited);
    }
    addedRead = added.length;
    return handlers;
  }

  for (const source of config.hooks) if (allowsHooks(config, source)) read(source);
  if (inProcess) read({ hooks: inProcess, scope: "library", path: "(the option hooks)" });

  return {
    /** In a fixed order: settings and plugins, the host's functions, then those added during the session. */
    all,
    /** The handlers to run now. One that is `once` is used up by this. */
    async select(event: HookEvent, match: string | undefined, call: Call | undefined) {
      if (child && EVENT_RULES[event].parentOnly) return [];
      if (child?.ofHook && event.startsWith("Subagent")) return [];
      const names = call?.name === "Agent" ? ["Agent", "Task"] : [match ?? ""];
      const chosen = new Map<string, HookHandler>();
      for (const handler of all().filter((one) => one.event === event)) {
        // In an agent that a hook started, an agent hook would start another one, without end.
        if (child?.ofHook && handler.type === "agent") continue;
        if (MATCHED_FIELD[event] && !names.some(compileMatcher(handler.matcher))) continue;
        if (handler.if && !(call && (await services.matchesRule(handler.if, call)))) continue;
        const key = identityOf(handler, handlers);
        if (chosen.has(key) || (handler.once && used().has(hashOf(key)))) continue;
        if (handler.once) host.log.append(usedTopic.note(hashOf(key)));
        chosen.set(key, handler);
      }
      return [...chosen.values()];
    },
  };
}

/** The folder whose `.claude` holds the hook. One from the main checkout works on the session's worktree. */
function projectDirOf({ path, scope }: HookSource, config: Config, { root, main }: Project): string {
  const holds = (dir: string) => [".claude", ".gaffer"].some((name) => isInside(join(dir, name), path));
  const folder =
    (scope === "user" || scope === "managed" ? undefined : config.projectDirs.find(holds)) ?? config.projectDir;
  return main && !isInside(root, folder) ? join(root, relative(main, folder)) : folder;
}

/** The same handler in several settings files runs once. A plugin's copy is its own. */
function identityOf(handler: HookHandler, all: readonly HookHandler[]): string {
  if (handler.type === "function") return `function ${all.filter(({ type }) => type === "function").indexOf(handler)}`;
  const {
    scope: _scope,
    path: _path,
    matcher: _matcher,
    if: _if,
    timeout: _timeout,
    statusMessage: _status,
    ...action
  } = handler;
  return JSON.stringify(action);
}

function noDelegation({ path, event }: HookHandler): Problem {
  const message = `A ${event} hook of type agent cannot run, since this session cannot start agents.`;
  return { path, message, fix: "Use a hook of type prompt or command." };
}

/** Names a hook in messages. An address is shown without its credentials and query. */
export function labelOf(handler: HookHandler, maxChars = 100): string {
  switch (handler.type) {
    case "command":
      return oneLine([handler.command, ...(handler.args ?? [])].join(" "), maxChars);
    case "http":
      return oneLine(new URL(handler.url).origin + new URL(handler.url).pathname, maxChars);
    case "function":
      return `function ${handler.run.name}`.trim();
    default:
      return oneLine(`${handler.type}: ${handler.prompt}`, maxChars);
  }
}

export function listHooks(handlers: readonly HookHandler[]): string {
  const lines = handlers.map((handler) => {
    const { event, matcher, scope, path } = handler;
    const when = [event, matcher, handler.if && `if ${handler.if}`].filter(Boolean).join(" ");
    return `${when}: ${labelOf(handler)} (${scope}, ${path})`;
  });
  return lines.join("\n") || "No hooks are in force.";
}
