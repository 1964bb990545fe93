import { hooksExtension } from "../../features/hooks/extension.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import type { Part } from "../assembly.ts";

export const hooksPart: Part = (assembly) => {
  const { options, config, env, state, services, models } = assembly;
  // Asked for only when a hook runs, since it makes folders.
  let forHooks: Processes | undefined;
  const processes = () => (forHooks ??= assembly.processesFor("hooks"));
  const { hooks: inProcess, setup: trigger, afterClear, hookSources = [], agentHooks } = options;
  const given = [
    ...hookSources.map((source) => ({ source, inherited: true })),
    ...(agentHooks ? [{ source: agentHooks }] : []),
  ];
  const resolveModel = models.resolve;
  return [
    hooksExtension({ config, env, state, processes, services, resolveModel, inProcess, trigger, afterClear }, given),
    () => ({ name: "hooks' changes", afterTool: async ({ id }) => void (await services.afterToolHooks?.(id)) }),
  ];
};
