import type { ExtensionFactory } from "../core/extension.ts";
import type { Tool } from "../core/tools/tool.ts";
import type { LspConfig } from "./code/servers.ts";
import { codeTools } from "./code/tools.ts";
import type { ToolDependencies } from "./dependencies.ts";
import { fileTools } from "./files/tools.ts";
import { limitTools } from "./limit.ts";
import { searchTools } from "./search/tools.ts";
import { shellTools } from "./shell/tools.ts";

export interface BuiltinTools extends Omit<ToolDependencies, "host" | "mayShow"> {
  /** Asked of every tool of the session, whichever extension brings it. */
  isOffered(tool: Tool): boolean;
  languages: LspConfig;
}

/** Each folder's `tools.ts` holds names and schemas only, and loads the rest on first use. */
export function builtinTools({ isOffered, languages, ...rest }: BuiltinTools): ExtensionFactory {
  return (host) => {
    const { hides, judge, mayShow } = limitTools(host, isOffered);
    const dependencies: ToolDependencies = { ...rest, host, mayShow };
    const shell = shellTools(dependencies);
    const code = codeTools(dependencies, languages);
    const tools = [...fileTools(dependencies), ...searchTools(dependencies), ...shell.tools, ...code.tools];
    const close = () => code.close().finally(shell.close);
    return { name: "tools", tools: () => tools, hides, judge, close };
  };
}
