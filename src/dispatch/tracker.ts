import { UsageError } from "../core/errors.ts";
import type { Environment } from "../platform/process/spawn.ts";
import type { Remark } from "./follow-up/types.ts";
import type { Issue, Job, JobState, Outcome } from "./job.ts";

export type PreviousJob = Pick<Job, "issue" | "claimedAt">;

/** An issue is marked, but its text may no longer be what was marked. The message says why, and what to do. */
export class EditedIssueError extends UsageError {
  /** In epoch milliseconds. It tells this marking from a later one. */
  readonly markedAt: number;

  constructor(message: string, markedAt: number) {
    super(message);
    this.markedAt = markedAt;
  }
}

/** Where issues come from. A method that fails must throw: an empty answer stops the work on the missing issues. */
export interface Tracker {
  /** Tells its issues from other trackers' issues with the same ids, so it must stay the same from run to run. */
  name: string;
  /** The issues that are marked as ready, in any order. A worker is given the text from `get`, never from here. */
  ready(): Promise<Issue[]>;
  /**
   * One issue as it is now. Undefined if it is closed, no longer marked, or was marked by someone
   * without write access. With `branch`, also maintainers' comments on it and on that branch's pull request.
   * A forge's tracker throws `EditedIssueError` if someone else may have edited it since it was marked.
   */
  get(id: string, branch?: string, previous?: PreviousJob): Promise<Issue | undefined>;
  /** Where results are published. Without it, the result is a local branch. */
  forge?: Forge;
}

export interface PullText {
  branch: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
}

export interface Pull {
  url: string;
  state: "open" | "merged" | "closed";
  /** @internal In epoch milliseconds, on the forge's clock. */
  openedAt?: number;
}

/** Each write may be repeated after a crash, and must then not create a duplicate. */
export interface Forge {
  /** The repository's address for git and its default branch, with any variables that git needs to log in. */
  remote(): Promise<{ url: string; defaultBranch: string; env: Environment }>;
  /** The newest pull request from this branch. */
  findPull(branch: string): Promise<Pull | undefined>;
  /**
   * Opens a pull request, or puts `body` in place of our last one in the open pull request from that branch.
   * That keeps its title, its base, what people wrote, and a draft state that a person chose.
   */
  putPull(pull: PullText): Promise<Pull>;
  /** Comments on an issue, or rewrites our comment with the same key. */
  putComment(id: string, key: string, body: string): Promise<void>;
  /** Shows a state as a label. It is for people only: the dispatcher never reads it. */
  showStatus(id: string, status: JobState | Outcome): Promise<void>;
  /** @internal Without it, a pull request is not followed up. */
  reviews?: Reviews;
}

export interface OpenPull {
  /** As `putComment` takes it. */
  id: string;
  url: string;
  branch: string;
  /** The commit that the branch is at, and the name of the branch that it goes to. */
  head: string;
  base: string;
}

export interface CommitStatus {
  state: "pending" | "success" | "failure" | "error";
  description: string;
  url?: string;
}

/** The newest result of one check on a commit. */
export interface CiCheck extends CommitStatus {
  name: string;
  /** The id of its job, if the forge's own CI ran it. */
  job?: number;
}

/** What has happened on an issue and on its open pull request. */
export interface ForgeActivity {
  /** The maintainers' remarks that ask something of Gaffer, oldest first and without their text. */
  requests: Remark[];
  /** The ids of the events that Gaffer's replies name. */
  replied: string[];
  /** Of the pull request's head. */
  checks: CiCheck[];
}

/** What a forge offers for following a pull request to its merge. */
export interface Reviews {
  /** Those from the repository's own branches. */
  openPulls(): Promise<OpenPull[]>;
  stateOf(pullUrl: string): Promise<Pull["state"]>;
  /** Costs no request if the last `ready` and `openPulls` showed that nothing has changed. */
  activity(id: string, pull: OpenPull | undefined): Promise<ForgeActivity>;
  /** Drops what `activity` has cached of all other issues. */
  keepOnly(ids: readonly string[]): void;
  /** The maintainers' remarks as they are now, whether or not the issue is marked. */
  remarks(id: string, branch: string): Promise<Remark[]>;
  /** The end of a check's log. Undefined if the forge does not hold it. */
  logOf(check: CiCheck, commit: string): Promise<string | undefined>;
  /** Sets the status `gaffer`. If the token may not, that is only a warning. */
  putStatus(commit: string, status: CommitStatus): Promise<void>;
}
