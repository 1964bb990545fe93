// The shell tool as the model sees it in the mode auto.
import * as z from "zod";
import type { Call } from "../../core/tools/call.ts";
import type { Tool } from "../../core/tools/tool.ts";

/** Claude Code's name for it, which hooks and models know. */
const WAY_OUT = "dangerouslyDisableSandbox";

const LIMIT_IN_OUTPUT =
  /read-only file system|EROFS|operation not permitted|network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|resolve host|name resolution|ECONNREFUSED|connection refused|(failed to|couldn't) connect/i;

export const ADVICE = `[It ran in the sandbox. If that is why it failed, run it again with "${WAY_OUT}": true, and the user is asked.]`;

export const asksToLeave = (input: Call["input"]): boolean => input[WAY_OUT] === true;

export const mayHaveMetLimit = (output: string): boolean => LIMIT_IN_OUTPUT.test(output);

export function withWayOut(tool: Tool, hasNetwork: boolean): Tool {
  const limits =
    ` Commands run in a sandbox${hasNetwork ? "" : " with no network, each with its own localhost"}: credentials are ` +
    "hidden, and only the workspace (not .git), temporary folders and package caches are writable.";
  const wayOut = z.boolean().optional().describe("Asks the user to run it outside. Only if it needs more than that");
  const schema = (tool.schema as z.ZodObject).extend({ [WAY_OUT]: wayOut });
  return { ...tool, schema, description: tool.description + limits };
}
