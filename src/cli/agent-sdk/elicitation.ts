// Puts an MCP server's question to the host's `onElicitation`. If the program has none, the SDK declines.
import * as z from "zod";
import type { SessionOptions } from "../../sdk/index.ts";
import { type HostProgram, parsed } from "./host.ts";

const answerSchema = z.object({
  action: z.enum(["accept", "decline", "cancel"]),
  content: z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.array(z.string())])).optional(),
});

export function hostElicitation(host: HostProgram): SessionOptions["onElicitation"] {
  return async ({ server, message, mode = "form", url, elicitationId, requestedSchema }, signal) => {
    const request = {
      subtype: "elicitation",
      mcp_server_name: server,
      message,
      mode,
      url,
      elicitation_id: elicitationId,
      requested_schema: requestedSchema,
    };
    return parsed(answerSchema, await host.request(request, signal), "The answer of onElicitation");
  };
}
