// What Gaffer answers on the forge. A reply's hidden key names the events that it answers.
import { dollars } from "../../core/util/format.ts";
import { count } from "../../core/util/text.ts";
import type { Cause, Review } from "./types.ts";

const KEY_PREFIX = "reply.";

export const replyKey = (events: readonly string[]): string => KEY_PREFIX + events.join(".");

export const eventsInKey = (key: string): string[] =>
  key.startsWith(KEY_PREFIX) ? key.slice(KEY_PREFIX.length).split(".") : [];

const CAUSES: Record<Cause, string> = {
  request: "a maintainer's request",
  answer: "a maintainer's answer",
  retry: "a retry",
  red_ci: "red CI",
  conflict: "a conflict with the base",
  broken: "checks that fail with the newest base",
};

export const describeCauses = (causes: readonly Cause[]): string =>
  new Intl.ListFormat("en").format(causes.map((cause) => CAUSES[cause]));

export const STOPPED =
  "**Stopped.** No worker starts here until a maintainer comments `/gaffer retry`, or `/gaffer` and what to do.";

export const accepted = (head: string, verdict: string): string =>
  `**Accepted.** The status \`gaffer\` now passes on ${head}, whose verdict is \`${verdict}\`. A new commit is judged afresh. ` +
  "If the pull request is a draft, mark it as ready yourself.";

export const NOTHING_TO_ACCEPT =
  "**Nothing was accepted.** `/gaffer accept` applies to the verdict `tests_changed`, `suspect` or `unchecked`, " +
  "on a commit that Gaffer had checked before the comment was made.";

export const declined = (causes: readonly Cause[], why: string): string =>
  `**No worker was started** for ${describeCauses(causes)}. ${why}`;

export const holdsRejected = (id: string): string =>
  `**This pull request holds the work on #${id}, whose own pull request was closed without a merge.** ` +
  "Merging this one merges that work too. To have it taken out, comment `/gaffer` and say so.";

export const UNMARKED = "The issue is closed, or no longer marked for Gaffer. Mark it again to go on.";

export const WAS_AT_WORK = "A worker was still at work when that was asked, and its work has passed.";

export const OTHER_BASE = "This pull request does not go to the branch that Gaffer works from.";

export const limitReached = ({ rounds, spentUsd }: Review): string =>
  `This pull request has had ${count(rounds, "follow-up")}${spentUsd > 0 ? ` for ${dollars(spentUsd)}` : ""}, ` +
  "which reaches its limit. `/gaffer retry` starts a worker, and the count afresh.";
