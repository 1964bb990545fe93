import type { Host } from "../../core/extension.ts";
import type { Message } from "../../core/model/message.ts";
import type { Services } from "../../core/services.ts";
import type { Meter } from "./meter.ts";
import type { View } from "./view.ts";

export interface SummaryRequest {
  /** The part of the view that the summary is to replace, with any earlier summary. */
  messages: readonly Message[];
  /** The same as plain text, cut down to fit the session's model. */
  transcript: string;
  /** A longer summary is cut. */
  maxTokens: number;
  /** What the user or a PreCompact hook wants kept. */
  focus?: string;
  signal: AbortSignal;
}

/** A host's own way to summarise. A throw or an empty text counts as a failed summary, and loses nothing. */
export interface ContextStrategy {
  summarize(request: SummaryRequest): string | Promise<string>;
}

/** What the files of this feature share in one session. */
export interface CompactionContext {
  host: Host;
  services: Pick<Services, "fireHook" | "pinned">;
  view(): View;
  meter: Meter;
  strategy?: ContextStrategy;
}

/** The share of the room at which the harness compacts. */
export const COMPACT_AT = 0.85;
