// What front ends learn about a session's children. They act through the instant commands /workers and /kill <id>.
import type { MessageEntry } from "../../core/log/message-entry.ts";
import { defineTopic } from "../../core/log/topic.ts";
import type { FileChange } from "../../platform/checkpoints/topics.ts";

export type Tier = "fast" | "good";

/** `done` and `failed` describe its latest turn. A worker or teammate may be given another. */
export type WorkerState = "running" | "done" | "failed" | "killed";

/** One child, of any kind, as a workers panel shows it. */
export interface WorkerStatus {
  /** `w1` for a director's worker, `a1` for a subagent, and a teammate's name. */
  id: string;
  kind: "worker" | "subagent" | "teammate";
  label: string;
  /** The id of the Agent call that started it, if one did. */
  callId?: string;
  /** The name of its definition. */
  agent: string;
  /** Only a director's workers have one. */
  tier?: Tier;
  model: string;
  state: WorkerState;
  /** When its latest turn began and ended, in milliseconds since 1970. */
  startedAt: number;
  endedAt?: number;
  /** Of all its turns. Null when a price is unknown. */
  costUsd: number | null;
  /** The call that it is making, in one line. */
  tool?: string;
  sessionId: string;
  /** Absent when nothing is stored. */
  logPath?: string;
  /** The start of its last claim, or why it failed. */
  result?: string;
}

/** A child's whole status, whenever any of it changes. It is logged when the state changes, and else only emitted. */
export const workerTopic = defineTopic<WorkerStatus>("worker");

/** Logged when director mode begins, with the tiers' models, and when it ends. */
export const directorTopic = defineTopic<{ on: true; models: Record<Tier, string> } | { on: false }>("director");

/** Logged when the end of the mode, the run or the session stops children that were at work. */
export const workersStoppedTopic = defineTopic<{ count: number; why: string }>("workers-stopped");

/** What a child's worktree holds and the checkout does not. The paths are the checkout's. */
export interface UnappliedWork {
  id: string;
  worktree: string;
  changes: FileChange[];
}

/** Logged when a child ends, and its worktree is kept. */
export const unappliedTopic = defineTopic<UnappliedWork>("worker-unapplied");

/** An event only: a message in the conversation of the child with this id. */
export const workerMessageTopic = defineTopic<{ id: string; entry: MessageEntry }>("worker-message");
