// The entries of the log that hold the conversation. Events carry them too.
import type { AssistantMessage, UserMessage } from "../model/message.ts";

export type MessageDraft =
  /** `source` is `user` for the user's own words, `tool` for a result, else the sender's name. */
  | { type: "user"; message: UserMessage; source: string; isMeta?: true; key?: string; toolUseResult?: unknown }
  | { type: "assistant"; message: AssistantMessage; costUsd: number | null };

/** What the log adds to every entry. */
export interface Stamp {
  uuid: string;
  parentUuid: string | null;
  sessionId: string;
  timestamp: string;
}

export type MessageEntry = MessageDraft & Stamp;
