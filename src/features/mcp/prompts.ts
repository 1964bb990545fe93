import type { Prompt } from "@modelcontextprotocol/client";
import type { Command, Host } from "../../core/extension.ts";
import type { Services } from "../../core/services.ts";
import { mcpName } from "../../core/tools/mcp-name.ts";
import { contentOf } from "./content.ts";
import type { Server } from "./server.ts";

export function promptCommands(server: Server, host: Host, services: Services): Command[] {
  return server.catalog().prompts.map((prompt) => {
    const name = mcpName(server.source.name, prompt.name);
    const hint = (prompt.arguments ?? []).map((one) => (one.required ? `<${one.name}>` : `[${one.name}]`)).join(" ");
    return {
      name,
      description: prompt.description ?? prompt.name,
      argumentHint: hint,
      scope: server.source.scope,
      async run(typed) {
        const given = argumentsOf(prompt, typed);
        const lacking = prompt.arguments?.find((one) => one.required && !Object.hasOwn(given, one.name));
        if (lacking) throw new Error(`${lacking.name} is missing. Usage: /${name} ${hint}`);
        const { messages } = await server.request(host.signal, (client, options) =>
          client.getPrompt({ name: prompt.name, arguments: given }, options),
        );
        const content = messages.map((message) => contentOf(message.content));
        if (typed && !prompt.arguments?.length) content.push({ type: "text", text: typed });
        host.inbox.push({ source: "user", content: await services.fitMedia(content, `from /${name}`) });
        return undefined;
      },
    };
  });
}

/** One word or quoted phrase for each argument. The last one takes all that is left. */
function argumentsOf({ arguments: wanted = [] }: Prompt, typed: string): Record<string, string> {
  const words = [...typed.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)];
  const pairs = words.slice(0, wanted.length).map((word, at) => {
    const takesRest = at === wanted.length - 1 && words.length > wanted.length;
    return [wanted[at]?.name, takesRest ? typed.slice(word.index) : (word[1] ?? word[2] ?? word[0])];
  });
  return Object.fromEntries(pairs);
}
