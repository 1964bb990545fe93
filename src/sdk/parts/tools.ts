import type { Tool } from "../../core/tools/tool.ts";
import { builtinTools } from "../../tools/extension.ts";
import type { Part } from "../assembly.ts";
import { watched } from "./checkpoints.ts";
import type { HostOptions } from "./host.ts";

export interface ToolOptions {
  /** Which built-in tools the model gets, by name. All of them by default. */
  builtinTools?: readonly string[];
}

export const toolsPart: Part<ToolOptions & HostOptions> = (assembly) => {
  const { options, config, cwd, env, state, processes, services } = assembly;
  const confined = watched(assembly.confined, services, "command");
  const isOffered = ({ name, alwaysOffered }: Tool) =>
    options.builtinTools === undefined ||
    options.builtinTools.includes(name) ||
    alwaysOffered ||
    (options.tools ?? []).some((tool) => tool.name === name);
  const languages = { servers: config.settings.lspServers ?? {}, trusted: config.trusted };
  return [builtinTools({ cwd, env, state, processes, confined, services, isOffered, languages })];
};
