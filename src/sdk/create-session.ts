import { realpathSync, statSync } from "node:fs";
import { loadConfig } from "../config/load.ts";
import { warnOf } from "../config/problem.ts";
import type { Problem } from "../config/types.ts";
import { UsageError } from "../core/errors.ts";
import type { ExtensionFactory } from "../core/extension.ts";
import type { Services } from "../core/services.ts";
import { openSession, type Session } from "../core/session.ts";
import { createProcesses } from "../platform/process/spawn.ts";
import { redactorFor } from "../platform/secrets/index.ts";
import type { Assembly } from "./assembly.ts";
import type { SessionOptions } from "./options.ts";
import { chooseModels } from "./parts/models.ts";
import { PARTS } from "./parts.ts";
import { spillTo } from "./spill.ts";
import { openStorage } from "./storage.ts";

/** Assembles a session. Bad options or configuration throw a UsageError, and leave nothing behind. */
export async function createSession(given: SessionOptions = {}): Promise<Session> {
  const cwd = workspaceAt(given.cwd ?? process.cwd());
  const hostEnv = given.env ?? process.env;
  const config = given.inherited?.config ?? (await loadConfig(given, hostEnv, cwd));
  const env = { ...hostEnv, ...config.settings.env };
  const agent = given.child ? undefined : (given.agent ?? config.settings.agent);
  const options = agent ? await (await import("./child/definition.ts")).asAgent(given, agent, config, env) : given;
  const { models, extension: modelExtension, ...requests } = await chooseModels(options, config, env);

  const { sessionId, store, state } = openStorage(options, hostEnv, cwd);
  const redactor = redactorFor(hostEnv, config, options.secrets);
  const processes = createProcesses(env, config.settings.processes?.keep, redactor);
  const release = () => processes.close().finally(state.close);
  try {
    const { child, approver, onEvent, maxTurns, timeLimitMs } = options;
    const assembly: Assembly<SessionOptions> = {
      options,
      sessionId,
      cwd,
      env,
      child,
      config,
      state,
      models,
      processes,
      confined: processes,
      services: unlinked(),
      sharedWithChildren: { tools: [], guards: [] },
      createSession,
    };
    const extensions = [surroundings(config.problems, release), modelExtension];
    for (const part of PARTS) extensions.push(...(await part(assembly)));
    return openSession({
      sessionId,
      cwd,
      child,
      store,
      approver,
      onEvent,
      extensions,
      ...requests,
      model: models.current,
      limits: { maxTurns, timeLimitMs },
      redactor,
      spill: (text) => spillTo(state, text),
    });
  } catch (error) {
    store.close?.();
    await release();
    throw error;
  }
}

export function workspaceAt(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync.native(path);
  throw new UsageError(`The working folder ${path} does not exist.`);
}

/** First in the list, so that it closes last, when no other extension needs a process. */
function surroundings(problems: readonly Problem[], close: () => Promise<void>): ExtensionFactory {
  return (host) => ({
    name: "surroundings",
    onStart: () => warnOf(host, host.identity.child ? [] : problems),
    close,
  });
}

/** What each link does when no feature offers it. */
function unlinked(): Services {
  return {
    fireHook: async () => ({ output: [] }),
    addHooks() {},
    pinned: () => [],
    matchesRule: async () => true,
    grant: () => () => {},
  };
}
