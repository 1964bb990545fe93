// Reads a forge's issues, and passes on only those that a maintainer marked as ready and no outsider edited since.
import { UsageError } from "../../../core/errors.ts";
import type { Issue } from "../../job.ts";
import { EditedIssueError, type PreviousJob, type Tracker } from "../../tracker.ts";
import { MAX_ISSUE_BYTES } from "../context.ts";
import { asShown, withoutInvisible } from "../markdown/text.ts";
import { priorityOfLabels } from "../priority.ts";
import type { Action, ReadyRule } from "./adapter.ts";
import { type Connection, type MayWrite, readIssue, writeAccess } from "./connection.ts";
import { sameName } from "./label-rule.ts";
import type { MarkedBodies } from "./marked-bodies.ts";
import { maintainersRemarks } from "./remarks.ts";
import type { ListedAs } from "./reviews.ts";
import { type ForgeIssue, repository } from "./schemas.ts";

/** An issue is read a moment before its job is queued, and our clock may be ahead of the forge's. */
const CLOCK_MARGIN_MS = 5 * 60_000;

/** Without a `readyRule`, `ready` lists nothing and `get` returns any open issue. */
export function forgeIssues(
  connection: Connection,
  readyRule: ReadyRule | undefined,
  markedBodies: MarkedBodies,
): Pick<Tracker, "ready" | "get"> & { listedAs: ListedAs } {
  const { api, adapter, warn } = connection;
  /** For each issue whose text was refused, when it had been marked. Polls pass over it until it is marked again. */
  const refused = new Map<number, number>();
  let listed = new Map<string, { version?: string }>();

  /** Undefined unless someone with write access put the mark there. */
  async function markingOf(issue: ForgeIssue, mayWrite: MayWrite, fresh: boolean): Promise<Action | undefined> {
    const marking = await readyRule?.markedBy(issue, { fresh });
    if (!marking || (await mayWrite(marking.by))) return marking;
    const who = marking.by ? `${marking.by}, who is not known to have write access` : "no known person";
    warn(
      `Issue ${issue.number} is skipped: it was ${readyRule?.description} by ${who}. A maintainer can mark it again.`,
    );
    return undefined;
  }

  /**
   * Why the text cannot be used, as a clause. Undefined if only people with write access have changed it `since` a
   * maintainer read it; an edit at that very time counts as a later one. With `knownBody`, Gaffer's own records show
   * that the body is the one that was read.
   */
  async function findUntrustedEdit(issue: ForgeIssue, mayWrite: MayWrite, since: number, knownBody: boolean) {
    const titleEdits = (await adapter.history(api, issue.number)).filter((event) => event.kind === "title");
    const bodyEdits = await adapter.bodyEdits(connection, issue.number);
    for (const [part, edits] of Object.entries({ title: titleEdits, body: bodyEdits ?? [] })) {
      for (const { by, at } of edits) {
        if (at < since || (await mayWrite(by))) continue;
        return `its ${part} was edited by ${by ? `${by}, who is not known to have write access` : "no known person"}`;
      }
    }
    // Besides its author, a forge lets only those who manage the repository's issues edit one.
    if (bodyEdits || knownBody || (await mayWrite(issue.user))) return undefined;
    return "something in it changed, and the forge does not show whether that was its body, or who edited that";
  }

  /** The issue with the text that was marked, or undefined if it is not marked. Throws if it has another text. */
  async function asMarked(found: ForgeIssue, mayWrite: MayWrite, previous: PreviousJob | undefined) {
    const marking = await markingOf(found, mayWrite, true);
    // Read again, since a text from before the marking is not the one that was marked.
    const issue = marking && (await readIssue(api, found.number));
    if (!issue) return undefined;
    markedBodies.note(issue, marking.at);
    const knownBody = markedBodies.matches(issue, marking.at) || asShown(issue.body) === previous?.issue.body;
    const untrustedEdit = await findUntrustedEdit(issue, mayWrite, marking.at, knownBody);
    if (!untrustedEdit) return { ...issue, markedAt: marking.at };
    refused.set(issue.number, marking.at);
    throw new EditedIssueError(
      `Issue ${issue.number} is skipped. After it was ${readyRule?.description}, ${untrustedEdit}. ` +
        "A maintainer can read it, take the mark off, and mark it again.",
      marking.at,
    );
  }

  /** An issue that the user chose by its address was never marked, so edits count from when its previous job began. */
  async function asChosen(issue: ForgeIssue, mayWrite: MayWrite, previous: PreviousJob | undefined) {
    if (!previous) return issue;
    const knownBody = asShown(issue.body) === previous.issue.body;
    if (knownBody && withoutInvisible(issue.title) === previous.issue.title) return issue;
    const since = previous.claimedAt - CLOCK_MARGIN_MS;
    const untrustedEdit = await findUntrustedEdit(issue, mayWrite, since, knownBody);
    if (!untrustedEdit) return issue;
    const advice = `Read it, and then "gaffer run ${issue.html_url}" takes it as it is now.`;
    throw new EditedIssueError(`After issue ${issue.number} was taken, ${untrustedEdit}. ${advice}`, since);
  }

  async function issueOf(issue: ForgeIssue & { markedAt?: number }): Promise<Issue> {
    const repo = repoOf(issue);
    const open = (await adapter.blockers(api, issue)).filter((blocker) => blocker.state === "open");
    return {
      id: String(issue.number),
      title: withoutInvisible(issue.title),
      body: asShown(issue.body),
      priority: priorityOfLabels(issue.labels.map((label) => label.name)),
      createdAt: issue.created_at,
      blockedBy: open.map((other) => `${repoOf(other) === repo ? "" : `${repoOf(other)}#`}${other.number}`),
      url: issue.html_url,
      markedAt: issue.markedAt,
    };
  }

  return {
    listedAs: (id) => listed.get(id),
    async ready() {
      const mayWrite = writeAccess(connection);
      const issues = new Map<number, Issue>();
      const candidates = ((await readyRule?.candidates()) ?? []).filter(isOpenIssue);
      listed = new Map(candidates.map((issue) => [String(issue.number), { version: connection.versionOf(issue) }]));
      if (readyRule) markedBodies.keepOnly(candidates);
      for (const issue of candidates) {
        const marking = await markingOf(issue, mayWrite, false);
        if (!marking || refused.get(issue.number) === marking.at) continue;
        markedBodies.note(issue, marking.at);
        const tooLarge = sizeError(issue);
        if (tooLarge) warn(`Issue ${issue.number} is skipped. ${tooLarge.message}`);
        // A page can repeat an issue, when a new one pushes the list down.
        else issues.set(issue.number, await issueOf({ ...issue, markedAt: marking.at }));
      }
      readyRule?.keepOnly(new Set(listed.keys()));
      return [...issues.values()];
    },
    async get(id, branch, previous) {
      if (!/^\d+$/.test(id)) return undefined;
      // First, because a token that has lost its access gets the same 404 as a deleted issue.
      const { full_name } = await api.get("", repository);
      const found = await readIssue(api, id);
      // A transferred issue redirects to its new repository.
      if (!found || !sameName(repoOf(found), full_name) || !isOpenIssue(found)) return undefined;
      const mayWrite = writeAccess(connection);
      const issue = await (readyRule ? asMarked : asChosen)(found, mayWrite, previous);
      if (!issue) return undefined;
      const tooLarge = sizeError(issue);
      if (tooLarge) throw tooLarge;
      const comments = branch ? { comments: await maintainersRemarks(connection, mayWrite, id, branch) } : {};
      return { ...(await issueOf(issue)), ...comments };
    },
  };
}

function isOpenIssue(issue: ForgeIssue): boolean {
  return issue.state === "open" && !issue.pull_request;
}

function repoOf({ html_url }: { html_url: string }): string {
  return html_url.split("/").slice(-4, -2).join("/");
}

function sizeError({ body, html_url }: ForgeIssue): Error | undefined {
  const bytes = Buffer.byteLength(body);
  if (bytes <= MAX_ISSUE_BYTES) return undefined;
  return new UsageError(`${html_url} has ${bytes} bytes, and the limit is ${MAX_ISSUE_BYTES}.`);
}
