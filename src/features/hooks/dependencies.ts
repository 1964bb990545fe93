import type { Config } from "../../config/types.ts";
import type { Host } from "../../core/extension.ts";
import type { Model } from "../../core/model/model.ts";
import type { Services } from "../../core/services.ts";
import type { Environment, Processes } from "../../platform/process/spawn.ts";
import type { State } from "../../platform/state/state.ts";
import type { InProcessHooks } from "./types.ts";

/** What the session's assembly gives the hooks. */
export interface HookDependencies {
  config: Config;
  env: Environment;
  state: State;
  processes(): Processes;
  services: Services;
  resolveModel(name: string): Promise<Model>;
  inProcess?: InProcessHooks;
  /** Fires Setup with this trigger. */
  trigger?: string;
  /** The session replaces one that the user cleared. */
  afterClear?: boolean;
}

export interface HookSession extends HookDependencies {
  host: Host;
  /** The folder that the agent's shell is in. */
  shellFolder(): string;
}
