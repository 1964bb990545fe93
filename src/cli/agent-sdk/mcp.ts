// The host's in-process MCP servers. Each JSON-RPC message travels inside a request of subtype `mcp_message`.
import * as z from "zod";
import { messageOf } from "../../core/errors.ts";
import type { SessionOptions } from "../../sdk/index.ts";
import { type HostProgram, parsed } from "./host.ts";

type Server = NonNullable<SessionOptions["inProcessServers"]>[string];
type Transport = ReturnType<Server["connect"]>;

export type HostServers = ReturnType<typeof hostServers>;

const INTERNAL_ERROR = -32603;
const replySchema = z.object({ mcp_response: z.looseObject({}) });

export function hostServers(host: HostProgram) {
  const open = new Map<string, Transport>();

  async function exchange(name: string, message: object, transport: Transport) {
    const answer = host.request({ subtype: "mcp_message", server_name: name, message });
    // The host acknowledges a notification or a response too, with a reply that means nothing.
    if (!("id" in message && "method" in message)) return void (await answer.catch(() => {}));
    const reply = await answer
      .then((value) => parsed(replySchema, value, "The host's answer").mcp_response)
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
