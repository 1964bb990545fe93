import type { Tool } from "../../core/tools/tool.ts";
import { builtinTools } from "../../tools/extension.ts";
import type { Part } from "../assembly.ts";

export const toolsPart: Part = (assembly) => {
  const { options, config, cwd, env, state, processes, services } = assembly;
  const sandboxed = assembly.processesFor("commands");
  const isOffered = ({ name, alwaysOffered }: Tool) =>
    options.builtinTools === undefined ||
    options.builtinTools.includes(name) ||
    alwaysOffered ||
    (options.tools ?? []).some((tool) => tool.name === name);
  const languages = { servers: config.settings.lspServers ?? {}, trusted: config.trusted };
  return [builtinTools({ cwd, env, state, processes, sandboxed, services, isOffered, languages })];
};
