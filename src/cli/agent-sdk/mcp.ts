// The program's in-process MCP servers. Each JSON-RPC message travels inside a request of subtype `mcp_message`.
import * as z from "zod";
import { messageOf } from "../../core/errors.ts";
import type { SessionOptions } from "../../sdk/index.ts";
import { type Program, parsed } from "./program.ts";

type Server = NonNullable<SessionOptions["inProcessServers"]>[string];
type Transport = ReturnType<Server["connect"]>;

export type ProgramServers = ReturnType<typeof programServers>;

const INTERNAL_ERROR = -32603;
const replySchema = z.object({ mcp_response: z.looseObject({}) });

export function programServers(program: Program) {
  const open = new Map<string, Transport>();

  async function exchange(name: string, message: object, transport: Transport) {
    const answer = program.request({ subtype: "mcp_message", server_name: name, message });
    // The program acknowledges a notification or a response too, with a reply that means nothing.
    if (!("id" in message && "method" in message)) return void (await answer.catch(() => {}));
    const reply = await answer
      .then((value) => parsed(replySchema, value, "The program's answer").mcp_response)
      .catch((error) => ({
        jsonrpc: "2.0",
        id: message.id,
        error: { code: INTERNAL_ERROR, message: messageOf(error) },
      }));
    transport.onmessage?.(reply);
  }

  return {
    connect(name: string): Transport {
      const transport: Transport = {
        start: async () => void open.set(name, transport),
        send: async (message) => void exchange(name, message, transport),
        async close() {
          if (open.get(name) === transport) open.delete(name);
          transport.onclose?.();
        },
      };
      return transport;
    },
    /** A message that a server sends by itself, such as a change of its tools. */
    receive(name: string, message: object) {
      const transport = open.get(name);
      if (!transport) throw new Error(`The MCP server ${name} is not connected.`);
      transport.onmessage?.(message);
    },
  };
}
