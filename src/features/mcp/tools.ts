// The tools through which the model uses the servers' tools and resources.

import { type Schema, Validator } from "@cfworker/json-schema";
import * as z from "zod";
import { messageOf } from "../../core/errors.ts";
import type { JsonSchema } from "../../core/model/model.ts";
import { estimateTokens } from "../../core/model/tokens.ts";
import { objectSchema } from "../../core/tools/json-schema.ts";
import { mcpName } from "../../core/tools/mcp-name.ts";
import { defineTool, specOf, type Tool } from "../../core/tools/tool.ts";
import { clip, oneLine } from "../../core/util/text.ts";
import type { RemoteTool } from "./catalog.ts";
import { resourceContent, resultContent } from "./content.ts";
import type { Server } from "./server.ts";

const MAX_DESCRIPTION_CHARS = 2_048;
const MAX_NAME_LENGTH = 64;
/** What may go into every request: a share of the window, tokens, and tools. */
const BUDGET = { share: 0.05, tokens: 10_000, tools: 64 };

/** Every server's tools. Whole servers are shown while they fit the budget, smallest first; the rest is deferred. */
export function toolsOf(servers: readonly Server[], window: number): Tool[] {
  const taken = new Set<string>();
  const groups = servers.map((server) => {
    const tools = server.catalog().tools.map((remote) => {
      return toolOf(unique(mcpName(server.source.name, remote.name), taken), server, remote);
    });
    return { tools, tokens: estimateTokens(JSON.stringify(tools.map(specOf))) };
  });
  const room = { tokens: Math.min(BUDGET.tokens, window * BUDGET.share), tools: BUDGET.tools };
  for (const { tools, tokens } of groups.toSorted((a, b) => a.tokens - b.tokens)) {
    const fits = tokens <= room.tokens && tools.length <= room.tools;
    // Providers reject a long name. It gets an alias only in the conversation's requests, so it is always deferred.
    for (const tool of tools) tool.deferred = !fits || tool.name.length > MAX_NAME_LENGTH;
    if (!fits) continue;
    room.tokens -= tokens;
    room.tools -= tools.length;
  }
  return groups.flatMap(({ tools }) => tools);
}

/** `a.b` and `a_b` get the same qualified name, so the second is numbered. */
function unique(name: string, taken: Set<string>): string {
  let free = name;
  for (let serial = 2; taken.has(free); serial++) free = `${name}_${serial}`;
  taken.add(free);
  return free;
}

function toolOf(name: string, server: Server, remote: RemoteTool): Tool<Record<string, unknown>> {
  return {
    name,
    description: clip(remote.description ?? remote.name, MAX_DESCRIPTION_CHARS),
    schema: inputChecker(remote.inputSchema),
    jsonSchema: objectSchema(remote.inputSchema),
    // The server's readOnlyHint is not verified. It lets the tool run in parallel, but never skips approval.
    effect: "execute",
    alwaysOffered: true,
    concurrent: remote.annotations?.readOnlyHint === true,
    async run(input, { signal, progress }) {
      const { content, structuredContent, isError } = await server.request(signal, (client, options) =>
        client.callTool(
          { name: remote.name, arguments: input },
          {
            ...options,
            // Over HTTP, the schema may ask for some arguments to be repeated as headers.
            toolDefinition: { name: remote.name, inputSchema: { ...remote.inputSchema, type: "object" } },
            onprogress(step) {
              options.onprogress?.(step);
              progress(`${step.message ?? `${step.progress}/${step.total ?? "?"}`}\n`);
            },
          },
        ),
      );
      return { content: resultContent(content, structuredContent), isError, data: content };
    },
  };
}

/** Checks input before rules and hooks see it. If the schema cannot be evaluated, only the server checks. */
function inputChecker(schema: JsonSchema): z.ZodType<Record<string, unknown>> {
  let validator: Validator | undefined;
  const faultsOf = (input: unknown) => {
    try {
      validator ??= new Validator(structuredClone(schema) as Schema, isDraft4(schema) ? "4" : "2020-12");
      return validator.validate(input).errors;
    } catch {
      return [];
    }
  };
  return z.looseObject({}).superRefine((input, context) => {
    for (const { error } of faultsOf(input)) context.addIssue({ code: "custom", message: error });
  });
}

/** Schemas made from OpenAPI 3.0 have the boolean bounds of draft 4, and do not say so. */
function isDraft4(schema: JsonSchema): boolean {
  return /draft-04/.test(String(schema.$schema)) || /"exclusiveM(in|ax)imum":(true|false)/.test(JSON.stringify(schema));
}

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
