import { defineTopic } from "../../core/log/topic.ts";

export type Trigger = "auto" | "manual" | "overflow";
/** How room was made: one of the three steps in compact.ts, or the model's own `Compress` call. */
export type Method = "clear" | "summary" | "evict" | "compress";

/** An event only. Every `started` is followed by one `ended`, which has no method if nothing changed. */
export const compactionTopic = defineTopic<
  | { phase: "started"; trigger: Trigger; tokensBefore: number }
  | { phase: "ended"; trigger: Trigger; tokensBefore: number; tokensAfter: number; method?: Method }
>("compaction");

/** An event only, after each reply and each compaction. */
export const contextUsageTopic = defineTopic<{ tokens: number; window: number }>("context-usage");

/** The messages from `first` to `last`. A message's ref is its number in the log, counted from 1. */
export interface Span {
  first: number;
  last: number;
}

/** A message as it is to be shown: whole, or cut down to about `tokens`. */
export interface Excerpt {
  ref: number;
  tokens?: number;
}

/** A summary that stands for its span. One that replaces other blocks is a tier above them. */
export interface Block extends Span {
  summary: string;
  tier: number;
}

/** One change to the view. It is a single log entry, so a kill leaves all of it or none. */
export interface Rewrite {
  method: Method;
  cuts: Excerpt[];
  blocks: Block[];
  /** Instructions inside blocks that stay in view. Replaces the list of the rewrite before. */
  kept: Excerpt[];
  /** What other features want in view, such as the task list. Replaces that of the rewrite before. */
  pinned: string;
}

export const rewriteTopic = defineTopic<Rewrite>("context-rewrite");
