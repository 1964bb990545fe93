import type { Engine } from "../engine.ts";
import type { Board, Job, Policy } from "../job.ts";
import type { Forge, OpenPull, Reviews, Tracker } from "../tracker.ts";
import { replyKey } from "./replies.ts";
import { NO_REVIEW, type Review } from "./types.ts";

export interface WatchOptions {
  engine: Engine;
  tracker: Tracker;
  board: Board;
  policy: Policy;
  /** For all follow-ups of one pull request. */
  limits: { rounds: number; budgetUsd: number };
  /** The name of the base branch, and the commits of that and of Gaffer's branches, by name. */
  branchesOn(forge: Forge): Promise<{ base: string; commits: Map<string, string> }>;
  warn(text: string): void;
  signal: AbortSignal;
}

/** What following a forge's pull requests works with. */
export interface Watching extends WatchOptions {
  forge: Forge;
  reviews: Reviews;
}

interface Settlement {
  /** These need nothing more. */
  events?: string[];
  changes?: Partial<Review>;
  /** Posted on the pull request, or else on the issue. */
  reply?: string;
  pull?: OpenPull;
}

/** Updates a finished job without any work. The reply goes first, since it can be repeated after a crash. */
export async function settle(watching: Watching, job: Job, { events = [], changes, reply, pull }: Settlement) {
  const { engine, forge, policy } = watching;
  if (reply) await forge.putComment(pull?.id ?? job.issue.id, replyKey(events), reply);
  const old = job.review ?? NO_REVIEW;
  const review = { ...old, ...changes, handled: [...old.handled, ...events] };
  await engine.enqueue({ ...job, review, ...(pull && { pullUrl: pull.url }) }, policy, job);
}
