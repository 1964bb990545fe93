// What the model sees, as a fold over the log. Nothing else is stored, so a resumed session sees the same.

import { EMPTY_MESSAGE, withdrawalTopic } from "../../core/log/conversation.ts";
import type { Entry, Log } from "../../core/log/log.ts";
import type { MessageEntry } from "../../core/log/message-entry.ts";
import { foldConversation } from "../../core/log/rewind.ts";
import { callsOf, type Message } from "../../core/model/message.ts";
import { promptTokens } from "../../core/model/spending.ts";
import { blockMessage, excerptOf, fromHarness } from "./messages.ts";
import { tokensOf, totalTokens } from "./tokens.ts";
import { type Block, type Excerpt, type Rewrite, rewriteTopic, type Span } from "./topics.ts";

/** One message of the log, or a block in place of many. */
export interface Item extends Span {
  /** `assistant`, `summary`, or the source of a user entry. */
  source: string;
  message: Message;
  tokens: number;
  /** Of the log entry. A block has none. */
  uuid?: string;
  /** The tool that a result comes from. */
  tool?: string;
  block?: Block;
}

/** The provider's count of a request, beside our estimate of the view that was in it. */
export interface ProviderCount {
  model: string;
  reported: number;
  viewTokens: number;
  rewrites: number;
}

export interface View {
  /** Every message as it was logged. Ref `n` is at index `n - 1`. */
  originals: Item[];
  /** Those of them that are kept word for word: the user's, and skills. */
  instructions: Item[];
  items: Item[];
  kept: Excerpt[];
  /** Shown after the message that was the last when it was written, so that later requests keep the same prefix. */
  pinned?: { after: number; message: Message; tokens: number };
  tokens: number;
  rewrites: number;
  /** The ref of the last reply. */
  replied: number;
  /** The ref after which the current input begins: the last reply, or the last message of a finished run. */
  settled: number;
  count?: ProviderCount;
}

export function foldView(log: Pick<Log, "entries">): () => View {
  const empty = (): View => ({
    originals: [],
    instructions: [],
    items: [],
    kept: [],
    tokens: 0,
    rewrites: 0,
    replied: 0,
    settled: 0,
  });
  return foldConversation(log, empty, advance);
}

function advance(view: View, entry: Entry): View {
  if (entry.type === "user" || entry.type === "assistant") addMessage(view, entry);
  if (entry.type === "terminal") view.settled = view.originals.length;
  const withdrawal = withdrawalTopic.read(entry);
  if (withdrawal) return withEmptied(view, withdrawal.uuids);
  const rewrite = rewriteTopic.read(entry);
  return rewrite ? rewritten(view, rewrite) : view;
}

function addMessage(view: View, entry: MessageEntry): void {
  const { message, uuid } = entry;
  const ref = view.originals.length + 1;
  const source = entry.type === "user" ? entry.source : "assistant";
  const item = { first: ref, last: ref, uuid, source, message, tokens: tokensOf(message), tool: toolOf(view, message) };
  if (message.role === "assistant") {
    const reported = promptTokens(message.usage);
    if (reported > 0) view.count = { model: message.model, reported, viewTokens: view.tokens, rewrites: view.rewrites };
    view.replied = ref;
    view.settled = ref;
  }
  if (source === "user" || source.startsWith("skill:")) view.instructions.push(item);
  view.originals.push(item);
  view.items.push(item);
  view.tokens += item.tokens;
}

/** Withdrawn messages keep their refs, which later rewrites refer to, and lose their content. */
function withEmptied(view: View, uuids: readonly string[]): View {
  const isWithdrawn = ({ uuid }: Item) => uuid !== undefined && uuids.includes(uuid);
  const emptied = (item: Item): Item =>
    isWithdrawn(item) ? { ...item, source: "withdrawn", message: EMPTY_MESSAGE, tokens: 0 } : item;
  const items = view.items.map(emptied);
  return {
    ...view,
    items,
    originals: view.originals.map(emptied),
    instructions: view.instructions.filter((item) => !isWithdrawn(item)),
    tokens: totalTokens(items) + (view.pinned?.tokens ?? 0),
  };
}

function toolOf(view: View, message: Message): string | undefined {
  const [result] = message.content;
  const reply = view.originals[view.replied - 1]?.message;
  if (result?.type !== "tool_result" || reply?.role !== "assistant") return undefined;
  return callsOf(reply).find((call) => call.id === result.tool_use_id)?.name;
}

/** The view after a rewrite. It leaves `view` as it is, so that a rewrite can be tried out. */
export function rewritten(view: View, { cuts, blocks, kept, pinned: text }: Rewrite): View {
  const cutsByRef = new Map(cuts.map((cut) => [cut.ref, cut]));
  const items = view.items.flatMap((item): Item[] => {
    const cover = blocks.find((block) => covers(block, item.first));
    if (cover) return cover.first === item.first ? [blockItem(view, cover, kept)] : [];
    if (item.block) return [blockItem(view, item.block, kept)];
    const cut = cutsByRef.get(item.first);
    return cut ? excerpted(view, cut) : [item];
  });
  const message: Message = { role: "user", content: [fromHarness(text)] };
  const pinned = text ? { after: view.originals.length, message, tokens: tokensOf(message) } : undefined;
  const tokens = totalTokens(items) + (pinned?.tokens ?? 0);
  return { ...view, items, kept, pinned, tokens, rewrites: view.rewrites + 1 };
}

export function covers({ first, last }: Span, ref: number): boolean {
  return first <= ref && ref <= last;
}

/** Empty if the log has no such message, which happens only when lines of it were damaged. */
function excerpted(view: View, excerpt: Excerpt): Item[] {
  const original = view.originals[excerpt.ref - 1];
  if (!original) return [];
  const message = excerptOf(original.message, excerpt);
  return [message === original.message ? original : { ...original, message, tokens: tokensOf(message) }];
}

function blockItem(view: View, block: Block, kept: readonly Excerpt[]): Item {
  const inside = kept.flatMap((excerpt) => (covers(block, excerpt.ref) ? excerpted(view, excerpt) : []));
  const message = blockMessage(block, inside);
  return { first: block.first, last: block.last, source: "summary", message, tokens: tokensOf(message), block };
}

/**
 * The messages to send. `offered` is the whole conversation after other extensions' `aroundModel`.
 * Their changes to messages that are still shown whole are kept, and so are the messages that they appended.
 */
export function messagesOf(view: View, offered: readonly Message[], withRefs: boolean): Message[] {
  const aligned = offered.length >= view.originals.length;
  const messages: Message[] = [];
  for (const item of view.items) {
    const whole = aligned && item === view.originals[item.first - 1];
    const message = (whole && offered[item.first - 1]) || item.message;
    if (item.message !== EMPTY_MESSAGE) messages.push(withRefs && !item.block ? tagged(message, item.first) : message);
    if (view.pinned?.after === item.last) messages.push(view.pinned.message);
  }
  return messages.concat(offered.slice(view.originals.length));
}

/** Replies carry no ref, or the model would begin to write refs of its own. */
function tagged(message: Message, ref: number): Message {
  if (message.role === "assistant") return message;
  const tag = { type: "text" as const, text: `[m${ref}]` };
  const [first, ...rest] = message.content;
  if (first?.type !== "tool_result") return { role: "user", content: [tag, ...message.content] };
  return { role: "user", content: [{ ...first, content: [tag, ...first.content] }, ...rest] };
}
