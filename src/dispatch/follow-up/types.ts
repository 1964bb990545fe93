// What a job records about its pull request, and about the maintainers' requests.
import type { Verdict } from "../../core/verification.ts";

/** What a maintainer asks of Gaffer. `changes` is a review that requests them, and `work` any other `/gaffer …`. */
export type Request = "changes" | "work" | "retry" | "stop" | "accept";

/** A maintainer's comment or review. */
export interface Remark {
  author: string;
  text: string;
  /** @internal Unique within the repository. */
  id?: string;
  /** @internal Changes when the remark is edited. */
  digest?: string;
  /** @internal In epoch milliseconds, on the forge's clock. */
  at?: number;
  /** @internal The lines of the diff that it is about. */
  code?: string;
  /** @internal */
  request?: Request;
  /** @internal No earlier worker has seen it. */
  isNew?: true;
}

/** Why a follow-up started. `broken`: the checks fail once the base is merged in. */
export type Cause = "request" | "answer" | "retry" | "red_ci" | "conflict" | "broken";

/** Marks a job that something on the forge started. */
export interface FollowUp {
  causes: Cause[];
  /** The ids of the requests and other events that it deals with. Its reply names them. */
  events: string[];
  /** What its workers are told. */
  brief: string;
  /** The pull request that was open when it started, as `Forge.putComment` takes it. */
  pullId?: string;
  /** What all rounds on the pull request may cost together. Absent if this job is not a round. */
  budgetUsd?: number;
}

/** Marks a job that started again before it published, because a maintainer had edited, commented or pushed. */
export interface Revision {
  count: number;
  /** What its workers are told. */
  brief: string;
  /** The work that was about to be published. */
  commit?: string;
  /** The keys of the attempts that made it. */
  attemptKeys: string[];
}

/** The commits of a pull request's branch and of its base branch. */
export interface Tips {
  head: string;
  base: string;
}

/** The gate's verdict on a pull request's head, merged with its base. */
export interface Measurement extends Tips {
  verdict: Verdict | "conflict" | "error";
  reason?: string;
  /** The name of the first test that fails. */
  failingTest?: string;
  /** What a worker should be told. */
  evidence?: string;
  /** It fails, but so does the base alone. */
  redBefore?: true;
  /** It fails because the base has moved. */
  brokenByBase?: true;
  /** The last commit that Gaffer itself pushed to the branch. */
  ownCommit?: string;
  /** When this was measured, and when this head first was, in epoch milliseconds. */
  at: number;
  headSince: number;
}

/** Each job of an issue hands this on to the next. */
export interface Review {
  /** The ids of the events that have been dealt with. */
  handled: string[];
  /** The rounds since the last retry, and their cost without that of this job's attempts. */
  rounds: number;
  spentUsd: number;
  /** No worker starts until a maintainer asks for one. */
  stopped?: true;
  ended?: "merged" | "closed";
  /** The names of the CI checks that fail on the head. */
  redChecks?: string[];
  /** A maintainer has accepted this verdict on this head. */
  accepted?: { head: string; verdict: Measurement["verdict"]; by: string };
}

export const NO_REVIEW: Review = { handled: [], rounds: 0, spentUsd: 0 };
