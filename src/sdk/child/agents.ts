import type { ConfigOptions } from "../../config/options.ts";
import type { Config } from "../../config/types.ts";
import { withBuiltIn } from "../../features/subagents/definitions.ts";

/** The built-in agents and the user's. */
export async function agentsOf(config: Config, options: Pick<ConfigOptions, "agents">) {
  if (!options.agents && !config.folders.some(({ kind }) => kind === "agents")) {
    return { agents: withBuiltIn([]), problems: [] };
  }
  const { agents, problems } = await (await import("../../config/agents.ts")).loadAgents(config, options);
  return { agents: withBuiltIn(agents), problems };
}
