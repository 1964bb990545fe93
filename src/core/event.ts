import type { MessageEntry } from "./log/message-entry.ts";
import type { Note } from "./log/topic.ts";
import type { StopReason, Usage } from "./model/message.ts";
import type { Ending } from "./run/ending.ts";
import type { Question } from "./run/question.ts";
import type { CallResult } from "./tools/call.ts";
import type { CallDescription } from "./tools/describe.ts";
import type { Effect } from "./tools/tool.ts";
import type { Verification } from "./verification.ts";

/** What extensions add to a terminal event. */
export interface Findings {
  verification?: Verification;
  structuredOutput?: unknown;
  /** @internal Listed after the run's own. */
  denials?: Denial[];
}

export interface Denial {
  tool_name: string;
  tool_use_id: string;
  tool_input: Record<string, unknown>;
}

/** The last event of every run. */
export interface Terminal extends Ending, Findings {
  type: "terminal";
  /** The model's last words, which are a claim; or what a command printed. */
  text: string;
  stopReason?: StopReason;
  turns: number;
  durationMs: number;
  /** Of this run, side calls and children included. */
  usage: Usage;
  /** Null when a price is unknown. */
  costUsd: number | null;
  denials: Denial[];
}

export type Event =
  /** The first event of a run, once the session has started up. */
  | { type: "start"; sessionId: string; model: string; tools: string[] }
  | { type: "text"; text: string }
  | { type: "thinking"; text: string }
  /** The text and thinking streamed since the last message are to be discarded; the request is made again. */
  | { type: "retry"; attempt: number; maxRetries: number; delayMs: number; error: string; status?: number }
  | { type: "message"; entry: MessageEntry }
  | ({ type: "tool_start"; id: string; name: string; input: Record<string, unknown>; effect: Effect } & CallDescription)
  | { type: "tool_progress"; id: string; text: string }
  /** Comes for every call, also for one that never started. */
  | { type: "tool_end"; result: CallResult }
  /** Awaits `answer(id, …)`. It expires when the run ends. */
  | { type: "question"; id: string; question: Question }
  /** `isInResult` is set if the result of a call says the same. */
  | { type: "notice"; level: "info" | "warning"; text: string; isInResult?: boolean }
  /** Something arrived while no run was active. `prompt()` with no argument deals with it. */
  | { type: "wake" }
  | Note
  | Terminal;
