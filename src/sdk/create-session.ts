import { warnOf } from "../config/problem.ts";
import type { Problem } from "../config/types.ts";
import type { ExtensionFactory } from "../core/extension.ts";
import { defaultServices } from "../core/services.ts";
import { openSession, type Session } from "../core/session.ts";
import { removeTree } from "../platform/files/files.ts";
import { createProcesses } from "../platform/process/spawn.ts";
import { redactorFor } from "../platform/secrets/index.ts";
import type { Assembly } from "./assembly.ts";
import { loadedOf } from "./loaded.ts";
import { chooseModels } from "./models.ts";
import type { SessionOptions } from "./options.ts";
import { PARTS } from "./parts.ts";
import { copyGuard } from "./permission-rules.ts";
import { sessionProcesses } from "./processes.ts";
import { resolveOptions } from "./resolve-options.ts";
import { openStorage, spillTo } from "./storage.ts";

/** Assembles a session. Bad options or configuration throw a UsageError, and leave nothing behind. */
export async function createSession(given: SessionOptions = {}): Promise<Session> {
  const resolved = await resolveOptions(await withInProcessServers(given));
  const { options, cwd, hostEnv, env, config } = resolved;
  const { child, approver, onEvent, maxTurns, timeLimitMs } = options;
  const redactor = redactorFor(hostEnv, config, options.secrets);
  const processes = createProcesses(env, config.settings.processes?.keep, redactor);
  options.onLoaded?.(loadedOf(config, resolved.agents, resolved.agentProblems));
  const chosen = await chooseModels(options, config, env, processes, resolved.isModelResumed);
  const { models, extension: modelExtension, effortExtension, retry } = chosen;

  const { sessionId, store, state } = openStorage(options, hostEnv, cwd);
  const release = () =>
    processes.close().finally(() => {
      state.close();
      if (!options.store || options.inherited) return;
      for (const { dataDir } of config.plugins) removeTree(dataDir);
    });
  try {
    await chosen.restore(store.existing);
    const services = defaultServices();
    const assembly: Assembly = {
      ...resolved,
      ...(await sessionProcesses(resolved, state, processes, services)),
      child,
      state,
      models,
      mayCopy: copyGuard({ ...resolved, services }),
      createSession,
      services,
      fromCaller: [],
      sharedWithChildren: { tools: [], guards: [] },
    };
    const extensions = [lifecycle(config.problems, release), modelExtension, effortExtension];
    for (const part of PARTS) extensions.push(...(await part(assembly)));
    return openSession({
      sessionId,
      cwd,
      child,
      store,
      approver,
      onEvent,
      extensions,
      effort: models.effort,
      retry,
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

async function withInProcessServers(options: SessionOptions): Promise<SessionOptions> {
  if (!options?.inProcessServers) return options;
  const { inProcessSettings } = await import("../features/mcp/in-process.ts");
  return { ...options, mcpConfig: [options.mcpConfig ?? [], inProcessSettings(options.inProcessServers)].flat() };
}

/** Reports the settings' problems. It is the first extension, so it closes last, when no other needs a process. */
function lifecycle(problems: readonly Problem[], close: () => Promise<void>): ExtensionFactory {
  return (host) => ({
    name: "lifecycle",
    onStart: () => warnOf(host, host.identity.child ? [] : problems),
    close,
  });
}
