// Puts an MCP server's question to the program's `onElicitation`. If it has none, the SDK declines.
import * as z from "zod";
import type { SessionOptions } from "../../sdk/index.ts";
import { type Program, parsed } from "./program.ts";

const answerSchema = z.object({
  action: z.enum(["accept", "decline", "cancel"]),
  content: z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.array(z.string())])).optional(),
});

export function programElicitation(program: Program): SessionOptions["onElicitation"] {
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
    return parsed(answerSchema, await program.request(request, signal), "The answer of onElicitation");
  };
}
