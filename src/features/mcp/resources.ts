import * as z from "zod";
import { messageOf } from "../../core/errors.ts";
import { defineTool, type Tool } from "../../core/tools/tool.ts";
import { oneLine } from "../../core/util/text.ts";
import { resourceContent } from "./content.ts";
import type { Server } from "./server.ts";

export function resourceTools(servers: readonly Server[]): Tool[] {
  if (servers.length === 0) return [];
  const names = servers.map((server) => server.source.name);
  const chosen = (name?: string) => servers.filter((server) => !name || server.source.name === name);
  const list = defineTool({
    name: "ListMcpResourcesTool",
    description: "List the resources of MCP servers.",
    schema: z.object({ server: z.enum(names).optional() }),
    effect: "read",
    deferred: true,
    async run({ server }, { signal }) {
      const lists = chosen(server).map(
        async (one) => `${one.source.name}:\n${await listOf(one, signal).catch(messageOf)}`,
      );
      return (await Promise.all(lists)).join("\n\n");
    },
  });
  const read = defineTool({
    name: "ReadMcpResourceTool",
    description: "Read a resource of an MCP server.",
    schema: z.object({ server: z.enum(names), uri: z.string() }),
    // The server decides what an address leads to, which may be any file or host.
    effect: "execute",
    concurrent: true,
    deferred: true,
    subject: ({ server }) => ({ name: server }),
    async run({ server, uri }, { signal }) {
      const [one] = chosen(server);
      const found = await one?.request(signal, (client, options) => client.readResource({ uri }, options));
      const contents = found?.contents ?? [];
      return { content: contents.map(resourceContent), data: { contents } };
    },
  });
  return [list, read];
}

function listOf(server: Server, signal: AbortSignal): Promise<string> {
  return server.request(signal, async (client, options) => {
    const { resources } = await client.listResources(undefined, options);
    // Templates are optional, and many servers answer the question with an error.
    const templates = await client.listResourceTemplates(undefined, options).catch(() => undefined);
    const all = server.redact([
      ...resources,
      ...(templates?.resourceTemplates ?? []).map((one) => ({ ...one, uri: one.uriTemplate })),
    ]);
    return all.map(({ uri, name, description }) => `${uri} ${oneLine(description ?? name, 160)}`).join("\n") || "None.";
  });
}
