// A reply as the stream events of Anthropic's Messages API, whatever the provider's own format.
import type { AssistantMessage } from "../../sdk/index.ts";
import type { Line } from "../headless/stream-json.ts";

type Block = AssistantMessage["content"][number];

const wrap = (event: Line): Line => ({ type: "stream_event", event, parent_tool_use_id: null });

/** `head` is the message before it has any content. Make one for each attempt at a request. */
export function partialReply(head: Line) {
  let started = false;
  let open: string | undefined;
  let index = -1;

  function begin(): Line[] {
    if (started) return [];
    started = true;
    return [wrap({ type: "message_start", message: head })];
  }

  function closeBlock(): Line[] {
    if (!open) return [];
    open = undefined;
    return [wrap({ type: "content_block_stop", index })];
  }

  function openBlock(content_block: { type: string } & Line): Line[] {
    const before = [...begin(), ...closeBlock()];
    open = content_block.type;
    return [...before, wrap({ type: "content_block_start", index: ++index, content_block })];
  }

  const delta = (delta: Line) => wrap({ type: "content_block_delta", index, delta });

  function piece(type: "text" | "thinking", text: string): Line[] {
    const before = open === type ? [] : openBlock({ type, [type]: "" });
    return [...before, delta({ type: `${type}_delta`, [type]: text })];
  }

  /** A call is known only once the reply is whole, so its input comes in one piece. */
  function call({ type, id, name, input }: Extract<Block, { type: "tool_use" }>): Line[] {
    const before = openBlock({ type, id, name, input: {} });
    return [...before, delta({ type: "input_json_delta", partial_json: JSON.stringify(input) })];
  }

  return {
    piece,
    /** The rest of the events. Each block's `assistant` message, from `lineOf`, comes before the block is closed. */
    finish({ content, stop_reason, usage }: AssistantMessage, lineOf: (block: Block) => Line): Line[] {
      return [
        ...begin(),
        ...content.flatMap((block) => [...(block.type === "tool_use" ? call(block) : []), lineOf(block)]),
        ...closeBlock(),
        wrap({ type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage }),
        wrap({ type: "message_stop" }),
      ];
    },
    /** Ends a reply that broke off. */
    abandon: (): Line[] => (started ? [...closeBlock(), wrap({ type: "message_stop" })] : []),
  };
}
