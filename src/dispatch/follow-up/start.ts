// Queues the job that deals with some events, or says on the forge why none will.
import { messageOf } from "../../core/errors.ts";
import { isProven } from "../../verification/verdicts.ts";
import { byId, type Job, marksOnlyUntilPull, reviewAfter } from "../job.ts";
import { newJob } from "../pick.ts";
import { briefFor } from "./brief.ts";
import { currentIssueOf } from "./current-issue.ts";
import type { Event, Sighting } from "./decide.ts";
import { isBefore } from "./remarks.ts";
import { declined, limitReached, OTHER_BASE, UNMARKED, WAS_AT_WORK } from "./replies.ts";
import { record, type Watching } from "./watching.ts";

export async function startFollowUp(watching: Watching, old: Job, sighting: Sighting, seen: Event[]): Promise<void> {
  const { engine, tracker, reviews, board, policy, limits, warn } = watching;
  const { pull, tips } = sighting;
  const { issue, obstacle } = await currentIssueOf(tracker, old);
  // The sighting may come from a cache. By now a remark may be deleted, or its author may have lost write access.
  const events = seen.filter(({ remark }) => !remark || issue.comments?.some(({ id }) => id === remark.id));
  const ids = seen.map(({ id }) => id);
  if (events.length === 0) return record(watching, old, sighting, { events: ids });

  const causes = [...new Set(events.map(({ cause }) => cause))];
  const isRound = pull !== undefined && !causes.includes("retry");
  const review = reviewAfter(old);
  const needsMark = !isRound || !marksOnlyUntilPull(board);
  const cameDuringWork = ({ remark }: Event) => remark?.request === "retry" && isBefore(remark, old.finishedAt ?? 0);
  const refusal = [
    obstacle === "unmarked" && needsMark && UNMARKED,
    obstacle instanceof Error && !isRound && obstacle.message,
    isProven(old.outcome) && events.every(cameDuringWork) && WAS_AT_WORK,
    pull && !tips && OTHER_BASE,
    isRound && (review.rounds >= limits.rounds || review.spentUsd >= limits.budgetUsd) && limitReached(review),
  ].find(Boolean);
  if (refusal) return record(watching, old, sighting, { events: ids, reply: declined(causes, refusal) });

  const brief = await briefFor(old, events, (check) =>
    reviews
      .logOf(check, pull?.head ?? "")
      .catch((error) => void warn(`The log of "${check.name}" could not be read: ${messageOf(error)}`)),
  );
  const job: Job = {
    ...newJob(issue, old.board, byId(await engine.jobs())),
    policy,
    followUp: { causes, events: ids, brief, pullId: pull?.id, ...(isRound && { budgetUsd: limits.budgetUsd }) },
    review: {
      handled: [...review.handled, ...ids],
      rounds: isRound ? review.rounds + 1 : 0,
      spentUsd: isRound ? review.spentUsd : 0,
      accepted: review.accepted,
    },
  };
  await engine.enqueue(job, policy, old);
}
