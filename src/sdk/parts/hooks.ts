import type { Entry } from "../../core/log/log.ts";
import type { HookSource } from "../../core/services.ts";
import { hooksExtension } from "../../features/hooks/extension.ts";
import type { HookSetup } from "../../features/hooks/setup.ts";
import { addedHooksTopic } from "../../features/hooks/topics.ts";
import type { InProcessHooks } from "../../features/hooks/types.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import type { Part } from "../assembly.ts";
import { watched } from "./checkpoints.ts";

export type { HookFunction, HookInput, HookOutput, InProcessHooks } from "../../features/hooks/types.ts";

export interface HookOptions {
  /** Fires the Setup hooks, with this trigger, before the session starts. */
  setup?: "init" | "maintenance";
  /** Functions that run as hooks, beside those of the settings. */
  hooks?: InProcessHooks;
  /** @internal For a front end that goes from one session to the next. */
  handover?: HookSetup["handover"];
  /** @internal For a child: the hooks that its parent gained while running. See `addedHookSources`. */
  hookSources?: readonly HookSource[];
  /** @internal For a child: the hooks of its own definition. Their Stop counts as SubagentStop. */
  agentHooks?: HookSource;
}

export const hooksPart: Part<HookOptions> = (assembly) => {
  const { options, config, env, state, services, models } = assembly;
  // Asked for only when a hook runs, since it makes folders.
  let confined: Processes | undefined;
  const processes = () =>
    (confined ??= watched(assembly.confinedFor?.("hooks") ?? assembly.processes, services, "other"));
  const { hooks: inProcess, setup: trigger, handover, hookSources = [], agentHooks } = options;
  const given = [
    ...hookSources.map((source) => ({ source, inherited: true })),
    ...(agentHooks ? [{ source: agentHooks }] : []),
  ];
  const resolveModel = (name: string) => models.resolve(name);
  return [
    hooksExtension({ config, env, state, processes, services, resolveModel, inProcess, trigger, handover }, given),
  ];
};

/** The hooks that a session has beyond its settings, which its children must be given as `hookSources`. */
export function addedHookSources(entries: readonly Entry[]): HookSource[] {
  return entries.flatMap((entry) => addedHooksTopic.read(entry)?.source ?? []);
}
