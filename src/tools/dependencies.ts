import type { Host } from "../core/extension.ts";
import type { Services } from "../core/services.ts";
import type { Environment, Processes } from "../platform/process/spawn.ts";
import type { State } from "../platform/state/state.ts";

/** What the built-in tools of one session work with. */
export interface ToolDependencies {
  host: Host;
  /** The workspace's real path. Relative paths start here, wherever the shell has gone. */
  cwd: string;
  env: Environment;
  state: State;
  /** For the harness's own programs. */
  processes: Processes;
  /** For the model's commands. */
  sandboxed: Processes;
  services: Services;
  /** Whether a search may show this file, which the rules for Read decide. */
  mayShow(path: string): Promise<boolean>;
}
