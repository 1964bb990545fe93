import type { ExtensionFactory } from "../core/extension.ts";
import { type Content, mediaOf } from "../core/model/message.ts";
import type { Tool } from "../core/tools/tool.ts";
import type { LspConfig } from "./code/servers.ts";
import { codeTools } from "./code/tools.ts";
import type { ToolDependencies } from "./dependencies.ts";
import { fileTools } from "./files/tools.ts";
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
    let askingForSearch = false;
    /** Whether the rules would let Read show this file, even in a session that does not have Read. */
    async function mayShow(file_path: string): Promise<boolean> {
      // `host.judge` calls each `judge` seam synchronously, so no real call can run while the flag is set.
      askingForSearch = true;
      const pending = host.judge("Read", { file_path });
      askingForSearch = false;
      const { decision } = await pending;
      return decision === "allow" || decision === "open";
    }

    const dependencies: ToolDependencies = { ...rest, host, mayShow };
    async function fitMedia(content: Content[], origin: string): Promise<Content[]> {
      if (mediaOf(content).length === 0) return content;
      return (await import("./files/fit-media.ts")).withMediaFitted(dependencies, content, origin);
    }
    dependencies.services.fitMedia = fitMedia;
    const files = fileTools(dependencies);
    const shell = shellTools(dependencies);
    const code = codeTools(dependencies, languages);
    const tools = [...files.tools, ...searchTools(dependencies), ...shell.tools, ...code.tools];
    return {
      name: "tools",
      ...files.seams,
      tools: () => tools,
      commands: () => shell.commands,
      reviseInput: (content) => fitMedia(content, "in the prompt"),
      async afterTool({ name }, result) {
        // Read has fitted its own.
        if (name === "Read" || mediaOf(result.content).length === 0) return undefined;
        return { ...result, content: await fitMedia(result.content, `from ${name}`) };
      },
      hides: (tool) => !isOffered(tool),
      judge({ name, tool }) {
        if (askingForSearch || isOffered(tool)) return undefined;
        return { decision: "deny", reason: `${name} is not among the tools of this session (--tools).` };
      },
      afterRewind: shell.afterRewind,
      close: () => code.close().finally(shell.close),
    };
  };
}
