import type { Host } from "../../core/extension.ts";
import type { Part } from "../assembly.ts";
import { readGuard } from "../permission-rules.ts";

export const instructionsPart: Part = async (assembly) => {
  const { options, env, services } = assembly;
  const config = options.instructions === false ? { ...assembly.config, sources: [] } : assembly.config;
  if (config.sources.length === 0 && !config.managedFolder) return [];
  const { instructionsExtension } = await import("../../features/instructions/extension.ts");
  const byRules = readGuard(assembly);
  // An @import shows the model a file, so whatever would refuse a Read of it, such as the sandbox, refuses the import.
  const guardOf = (host: Host) => async (path: string) => {
    if (!host.tools().some((tool) => tool.name === "Read")) return byRules(path);
    return (await host.judge("Read", { file_path: path })).decision !== "deny";
  };
  return [(host) => instructionsExtension(host, { config, env, services, mayRead: guardOf(host) })];
};
