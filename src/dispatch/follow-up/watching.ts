import { amend, type Engine } from "../engine.ts";
import type { Board, Job, Policy } from "../job.ts";
import type { Forge, Reviews, Tracker } from "../tracker.ts";
import type { Sighting } from "./decide.ts";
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
  /** A recheck that could not run before this time is due again. */
  retryErrorsBefore(): number;
}

/** What following a forge's pull requests works with. */
export interface Watching extends WatchOptions {
  forge: Forge;
  reviews: Reviews;
}

interface Update {
  /** These need nothing more. */
  events?: string[];
  changes?: Partial<Review>;
  /** Posted on the pull request, or else on the issue, unless the events have a reply there already. */
  reply?: string;
}

/** Updates a finished job without any work. The reply goes first, so that a crash cannot lose it. */
export async function record(watching: Watching, job: Job, seen: Pick<Sighting, "pull" | "replied">, update: Update) {
  const { engine, forge, policy } = watching;
  const { pull, replied } = seen;
  const { events = [], changes, reply } = update;
  if (reply && !events.every((id) => replied.includes(id)))
    await forge.putComment(pull?.id ?? job.issue.id, replyKey(events), reply);
  const old = job.review ?? NO_REVIEW;
  const review = { ...old, ...changes, handled: [...old.handled, ...events] };
  await amend(engine, job, { review, ...(pull && { pullUrl: pull.url }) }, policy);
}
