// Repairs the calls of a reply where they have only one reading. This comes before the pipeline, so rules, hooks and
// approvers see the very call that runs.
import { orUndefined } from "../../core/errors.ts";
import type { Host } from "../../core/extension.ts";
import type { AssistantMessage, ToolUseBlock } from "../../core/model/message.ts";
import { aliasOf } from "../../core/tools/aliases.ts";
import { specOf, type Tool } from "../../core/tools/tool.ts";
import { nearToolName } from "./names.ts";
import { repairInput } from "./repair-input.ts";

export function repairCalls(
  host: Host,
  reply: AssistantMessage,
  mayChangeInput: (call: ToolUseBlock) => boolean,
): AssistantMessage {
  const content = reply.content.map((block) => {
    if (block.type !== "tool_use") return block;
    const { tool, name } = toolMeantBy(host, block.name);
    const input = tool && !block.malformed && mayChangeInput(block) ? inputFor(tool, block.input) : block.input;
    return { ...block, name, input };
  });
  return { ...reply, content };
}

/** An exact name wins, also that of a hidden tool, whose call must be refused and not go to a namesake. */
function toolMeantBy(host: Host, written: string): { tool?: Tool; name: string } {
  const exact = host.findTool(written);
  if (exact) return { tool: exact, name: written };
  const offered = new Map(host.tools().map((tool) => [aliasOf(tool.name), tool]));
  const name = nearToolName(written, [...offered.keys()]) ?? written;
  return { tool: offered.get(name), name };
}

function inputFor(tool: Tool, input: ToolUseBlock["input"]): ToolUseBlock["input"] {
  // A tool whose schema throws gets its input as it is, and the pipeline reports the error.
  const repaired = orUndefined(() => {
    // With a `jsonSchema`, the zod schema may accept anything and leave the check to the tool.
    const parsed = tool.jsonSchema ? undefined : tool.schema.safeParse(input);
    if (parsed?.success && !losesField(input, parsed.data)) return input;
    return repairInput(input, specOf(tool).input_schema);
  });
  return repaired ?? input;
}

/** zod drops a field that it does not know without a word, and that may be an optional one that was misspelled. */
function losesField(given: unknown, parsed: unknown): boolean {
  if (typeof given !== "object" || typeof parsed !== "object" || !given || !parsed) return false;
  return Object.entries(given).some(([key, value]) => !(key in parsed) || losesField(value, Reflect.get(parsed, key)));
}
