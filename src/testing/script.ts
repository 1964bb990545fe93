import type { StopReason, Usage } from "../core/model/message.ts";
import type { ModelRequest } from "../core/model/model.ts";
import { noUsage } from "../core/model/spending.ts";
import { estimateTokens } from "../core/model/tokens.ts";

/** What a model says in one turn. A plain string is short for `{ text }`. */
export interface Reply {
  text?: string;
  thinking?: string;
  /** `arguments` is sent as it is in place of `input`, to script JSON that is broken. */
  calls?: { name: string; input?: unknown; arguments?: string; id?: string }[];
  stopReason?: StopReason;
  usage?: Partial<Usage>;
  /** Waits this long before it answers. */
  delayMs?: number;
}

/** An Error is thrown in place of a reply. */
type Turn<ReplyType> = string | ReplyType | Error;
type Responder<ReplyType> = (request: ModelRequest, index: number) => Turn<ReplyType> | Promise<Turn<ReplyType>>;
export type Script<ReplyType = Reply> = readonly (Turn<ReplyType> | Responder<ReplyType>)[] | Responder<ReplyType>;

export async function turnOf<ReplyType extends Reply>(script: Script<ReplyType>, request: ModelRequest, index: number) {
  const next = typeof script === "function" ? script : script[index];
  if (next === undefined) throw new Error(`The script has no turn for request ${index + 1}.`);
  const turn = typeof next === "function" ? await next(request, index) : next;
  return typeof turn === "string" ? { text: turn } : turn;
}

export type WholeReply = ReturnType<typeof completeReply>;

/** Fills in every default. */
export function completeReply(reply: Reply, countInput: () => number) {
  const { text = "", thinking = "" } = reply;
  const calls = (reply.calls ?? []).map(({ id, name, input = {}, ...call }) => {
    return { id, name, arguments: call.arguments ?? JSON.stringify(input) };
  });
  const input_tokens = reply.usage?.input_tokens ?? countInput();
  const output_tokens = estimateTokens(thinking + text + calls.map((call) => call.name + call.arguments).join(""));
  const usage = { ...noUsage(), input_tokens, output_tokens, ...reply.usage };
  return { text, thinking, calls, usage, stopReason: reply.stopReason ?? (calls.length > 0 ? "tool_use" : "end_turn") };
}
