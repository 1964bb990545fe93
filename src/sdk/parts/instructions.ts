import type { Host } from "../../core/extension.ts";
import type { Part } from "../assembly.ts";
import { type PermissionOptions, readGuard } from "./permissions.ts";

export interface InstructionOptions {
  /** Leaves out CLAUDE.md, AGENTS.md and rules, except the administrator's. */
  instructions?: false;
}

export const instructionsPart: Part<InstructionOptions & PermissionOptions> = async (assembly) => {
  const { options, env, services } = assembly;
  const config = options.instructions === false ? { ...assembly.config, sources: [] } : assembly.config;
  if (config.sources.length === 0 && !config.managedFolder) return [];
  const { instructionsExtension } = await import("../../features/instructions/extension.ts");
  const byRules = readGuard(assembly);
  // An import shows the model a file, so what keeps a Read from it, such as the sandbox, keeps the import from it too.
  const guardOf = (host: Host) => async (path: string) => {
    if (!host.tools().some((tool) => tool.name === "Read")) return byRules(path);
    return (await host.judge("Read", { file_path: path })).decision !== "deny";
  };
  return [(host) => instructionsExtension(host, { config, env, services, mayRead: guardOf(host) })];
};
