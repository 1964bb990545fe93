import type * as z from "zod";
import type { CiCheck, PullText } from "../../tracker.ts";
import type { Api, Query } from "./api.ts";
import type { HttpReply } from "./http.ts";
import type { IfPermitted } from "./permissions.ts";
import type { Blocker, ForgeComment, ForgeIssue, ForgeLabel, ForgePull } from "./schemas.ts";

/** The ways to read one repository. */
export interface ForgeAccess {
  api: Api;
  /** `owner/name`. */
  repo: string;
  /** Reads an address of the website, below the repository's own. */
  webPage(path: string): Promise<HttpReply>;
  /** Downloads the end of a log from a path of the API. Undefined if it is gone. */
  log(path: string): Promise<string | undefined>;
  ifPermitted: IfPermitted;
  /**
   * Tells this state of an issue or pull request from every later one. Undefined if it changed in the current second,
   * since a forge's times are whole seconds.
   */
  versionOf(item: { updated_at: string }): string | undefined;
}

/** Texts that change whenever that part of a pull request does. A part without one must be read each time. */
export interface PullVersions {
  discussion?: string;
  checks?: string;
}

/** Who did something, if that is a known account, and when, in epoch milliseconds. */
export interface Action {
  by?: string;
  at: number;
}

/** A label was added, the title was changed, or GitHub's draft flag was. */
export type HistoryEvent = Action &
  ({ kind: "label"; label: string } | { kind: "title"; from: string; to: string } | { kind: "draft" });

/** Where the forges with GitHub's REST API differ from one another. */
export interface ForgeAdapter {
  /** Every page of a list. */
  list<Item extends { id: unknown }>(api: Api, path: string, item: z.ZodType<Item>, query?: Query): Promise<Item[]>;
  /** Added to the query for a list of issues. */
  issueFilter: Query;
  /** Of an issue or a pull request, oldest first. */
  history(api: Api, issue: number): Promise<HistoryEvent[]>;
  /** The edits of an issue's body. Undefined if the forge does not show them. */
  bodyEdits(forge: ForgeAccess, issue: number): Promise<Action[] | undefined>;
  blockers(api: Api, issue: ForgeIssue): Promise<Blocker[]>;
  /** Newest first. They may include those of forks. */
  pullsFrom(api: Api, branch: string): Promise<ForgePull[]>;
  /** Comments on lines of code, from the reviews given. */
  lineComments(api: Api, pull: number, reviews: readonly ForgeComment[]): Promise<ForgeComment[]>;
  /** The newest result of each check on a commit. */
  checksOn(forge: ForgeAccess, commit: string): Promise<CiCheck[]>;
  /** By number. Each of these pull requests has an entry. */
  pullVersions(forge: ForgeAccess, pulls: readonly ForgePull[]): Promise<Map<string, PullVersions>>;
  logOf(forge: ForgeAccess, check: CiCheck, commit: string): Promise<string | undefined>;
  openPull(api: Api, text: PullText): Promise<unknown>;
  /** False if the forge has no such flag, so that the title must say it. */
  setDraftFlag(api: Api, pull: ForgePull, draft: boolean): Promise<boolean>;
  /** Where there is no draft flag: the prefix that we give a draft's title, and the pattern that recognises one. */
  draftTitle: { prefix: string; pattern: RegExp };
  /** The most characters that a description or a comment may have. */
  maxBodyLength: number;
  /** Makes the label first, if the repository lacks it. */
  addLabel(api: Api, issue: string, name: string): Promise<unknown>;
  /** How a label is named in an address. */
  labelKey(label: ForgeLabel): string;
  /** Whether this is the account of an app or of the forge's CI, which has no permission to look up. */
  isBot(login: string): boolean;
  /** Advice for when the forge refuses to say who has write access. */
  permissionHint: string;
}

/** What marks an issue as ready: a label, or a column of a project. */
export interface ReadyRule {
  /** Ends the sentence "… it was", as in `labelled "gaffer"`. */
  description: string;
  /** The issues that may have the mark. */
  candidates(): Promise<ForgeIssue[]>;
  /** After a listing: forgets what it has cached of other issues. */
  keepOnly(ids: ReadonlySet<string>): void;
  /** Undefined if the issue lacks the mark; else who put it there, and when. */
  markedBy(issue: ForgeIssue, options: { fresh: boolean }): Promise<Action | undefined>;
}
