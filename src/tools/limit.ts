import type { Extension, Host } from "../core/extension.ts";
import type { Tool } from "../core/tools/tool.ts";

export interface ToolLimit extends Required<Pick<Extension, "hides" | "judge">> {
  /** Whether the rules would let Read show this file, even in a session that does not have Read. */
  mayShow(path: string): Promise<boolean>;
}

/** Takes away every tool that `isOffered` turns down. */
export function limitTools(host: Host, isOffered: (tool: Tool) => boolean): ToolLimit {
  let askingForSearch = false;
  return {
    hides: (tool) => !isOffered(tool),
    judge({ name, tool }) {
      if (askingForSearch || isOffered(tool)) return undefined;
      return { decision: "deny", reason: `${name} is not among the tools of this session (--tools).` };
    },
    async mayShow(file_path) {
      // `host.judge` calls each `judge` seam synchronously, so no real call can run while the flag is set.
      askingForSearch = true;
      const pending = host.judge("Read", { file_path });
      askingForSearch = false;
      const { decision } = await pending;
      return decision === "allow" || decision === "open";
    },
  };
}
