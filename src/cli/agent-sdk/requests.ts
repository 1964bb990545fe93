// The program's control requests. What a handler throws becomes an error response.

import * as z from "zod";
import { mcpName } from "../../sdk/index.ts";
import type { Conversation } from "./conversation.ts";
import { parsed } from "./program.ts";
import type { UserMessage } from "./runs.ts";

type Handler = (conversation: Conversation, request: unknown) => unknown;

function handler<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (conversation: Conversation, request: z.infer<z.ZodObject<Shape>>) => unknown,
): Handler {
  return (conversation, request) => run(conversation, parsed(z.object(shape), request, "The request"));
}

const uuidsOf = (messages: readonly UserMessage[]) => messages.flatMap(({ uuid }) => uuid ?? []);

const HANDLERS: Record<string, Handler> = {
  initialize: handler({ hooks: z.unknown().optional() }, ({ init, describe }, { hooks }) => {
    if (hooks && !init.hooks) throw new Error("The session has begun, so it is too late to add hooks.");
    return describe();
  }),

  interrupt: handler({ cancel_queued: z.boolean().optional() }, ({ session, runs }, { cancel_queued }) => {
    const cancelled = cancel_queued ? uuidsOf(runs.take(() => true)) : undefined;
    session.abort();
    return { still_queued: uuidsOf(runs.queue), cancelled };
  }),

  cancel_async_message: handler({ message_uuid: z.string() }, ({ runs }, { message_uuid }) => ({
    cancelled: runs.take(({ uuid }) => uuid === message_uuid).length > 0,
  })),

  set_model: handler({ model: z.string().nullish() }, async ({ session, output, firstModel }, { model }) => {
    await session.setModel(!model || model === "default" ? firstModel : model);
    // Programs show the change in their transcript from this message.
    const content = `<local-command-stdout>The model is now ${session.model.id}.</local-command-stdout>`;
    output.write([{ type: "user", message: { role: "user", content }, parent_tool_use_id: null, isReplay: true }]);
  }),

  set_permission_mode: handler({ mode: z.string() }, async ({ session, setMode }, { mode }) => {
    await setMode(mode);
    return { mode: session.mode };
  }),

  stop_task: handler({ task_id: z.string() }, async ({ session, output }, { task_id }) => {
    if (!output.runningTasks.has(task_id)) throw new Error(`No task ${task_id} is running.`);
    await session.command(`/kill ${task_id}`);
  }),

  mcp_message: handler({ server_name: z.string(), message: z.looseObject({}) }, ({ servers }, request) =>
    servers.receive(request.server_name, request.message),
  ),

  mcp_status: async (conversation) => ({ mcpServers: await serverStatus(conversation) }),

  mcp_reconnect: handler({ serverName: z.string() }, async (conversation, { serverName }) => {
    const find = async () => (await serverStatus(conversation)).find(({ name }) => name === serverName);
    if (!(await find())) throw new Error(`There is no MCP server ${serverName}.`);
    await conversation.session.command(`/mcp reconnect ${serverName}`);
    const error = (await find())?.error;
    if (error) throw new Error(error);
  }),
};

async function serverStatus({ output, runs, toolNames }: Conversation) {
  await runs.started(output.quietly);
  return (output.servers() ?? []).map((server) => {
    const prefix = mcpName(server.name, "");
    const own = toolNames().filter((name) => name.startsWith(prefix));
    return { ...server, tools: own.map((name) => ({ name: name.slice(prefix.length) })) };
  });
}

/** These can take long, so what the program sends next does not wait for them. */
export const isSlow = (subtype: string) => ["mcp_status", "mcp_reconnect", "stop_task"].includes(subtype);

export async function answer(conversation: Conversation, request: { subtype: string }): Promise<unknown> {
  const run = Object.hasOwn(HANDLERS, request.subtype) ? HANDLERS[request.subtype] : undefined;
  if (!run) throw new Error(`Gaffer does not support the request ${request.subtype}.`);
  return run(conversation, request);
}
