import type { Denial } from "../event.ts";
import type { Extension, Host } from "../extension.ts";
import type { StopReason } from "../model/message.ts";
import type { RetryPolicy } from "../model/request.ts";
import type { Ending } from "./ending.ts";
import type { Drain, Inbox } from "./inbox.ts";

export interface Limits {
  /** Turns of one run, not counting the last one, in which the model wraps up. */
  maxTurns?: number;
  timeLimitMs?: number;
  /** The cap on a tool result's text. */
  maxResultChars?: number;
}

/** A session's fixed parts, as the loop and the pipeline see them. */
export interface Kernel {
  host: Host;
  inbox: Inbox & Drain;
  extensions: readonly Extension[];
  limits: Limits;
  retry: RetryPolicy;
  /** Stores a text that is past the cap, and returns the file's path. */
  spill?(text: string): string | undefined;
}

/** What changes during one run. */
export interface Run {
  id: string;
  signal: AbortSignal;
  /** Fires with `signal`, and also at the time limit. */
  toolSignal: AbortSignal;
  turns: number;
  text: string;
  stopReason?: StopReason;
  denials: Denial[];
  halted?: Ending;
  /** Set when the user takes the prompt back. It says which other senders' messages are withdrawn with it. */
  cameWithPrompt?(source: string): boolean;
}
