import type { Client, Prompt, RequestOptions } from "@modelcontextprotocol/client";
import * as z from "zod";

const MAX_PAGES = 1_000;

const remoteTool = () =>
  z.object({
    name: z.string(),
    description: z.string().optional().catch(undefined),
    inputSchema: z.record(z.string(), z.unknown()).catch({}),
    annotations: z.object({ readOnlyHint: z.boolean().optional() }).optional().catch(undefined),
  });

export type RemoteTool = z.infer<ReturnType<typeof remoteTool>>;

/** What a server offers. It is kept while the server is down, so that a call can bring the server back. */
export interface Catalog {
  tools: RemoteTool[];
  prompts: Prompt[];
  hasResources: boolean;
  instructions?: string;
}

export async function readCatalog(client: Client, options: RequestOptions): Promise<Catalog> {
  const capabilities = client.getServerCapabilities() ?? {};
  const [tools, prompted] = await Promise.all([
    capabilities.tools ? listTools(client, options) : [],
    // Some servers announce prompts and have none to list. Their tools work all the same.
    capabilities.prompts && client.listPrompts(undefined, { ...options, cacheMode: "refresh" }).catch(() => undefined),
  ]);
  const instructions = client.getInstructions();
  return { tools, prompts: prompted?.prompts ?? [], hasResources: !!capabilities.resources, instructions };
}

/** The client's own `listTools` refuses the whole list if one tool's schema is not plainly an object. */
async function listTools(client: Client, options: RequestOptions): Promise<RemoteTool[]> {
  // An entry without a name cannot be called, and is skipped.
  const pageSchema = z.object({
    tools: z.array(remoteTool().optional().catch(undefined)),
    nextCursor: z.string().nullish(),
  });
  const tools = new Map<string, RemoteTool>();
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await client.request({ method: "tools/list", params: { cursor } }, pageSchema, options);
    for (const one of page.tools) if (one) tools.set(one.name, one);
    if (!page.nextCursor || page.nextCursor === cursor) return [...tools.values()];
    cursor = page.nextCursor;
  }
  throw new Error(`Its list of tools did not end after ${MAX_PAGES} pages.`);
}
