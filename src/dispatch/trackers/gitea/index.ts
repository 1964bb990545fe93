// Gitea, and its fork Forgejo.
import * as z from "zod";
import { UsageError } from "../../../core/errors.ts";
import { FORGES, type ForgeBoard } from "../../../platform/forges.ts";
import type { Tracker } from "../../tracker.ts";
import type { ForgeModule, TrackerContext } from "../context.ts";
import type { Action, ForgeAccess, ForgeAdapter, HistoryEvent } from "../github-compatible/adapter.ts";
import { splitIssueRepoUrl, splitRepoUrl } from "../github-compatible/address.ts";
import { absentOn } from "../github-compatible/api.ts";
import { sameName } from "../github-compatible/label-rule.ts";
import * as schemas from "../github-compatible/schemas.ts";
import { createForgeTracker } from "../github-compatible/tracker.ts";
import { configuredToken } from "../token-command.ts";
import { tokenIn } from "../tokens.ts";
import { checksOn, logOf } from "./checks.ts";
import { list } from "./list.ts";

const event = z.object({
  id: z.number(),
  type: z.string(),
  user: schemas.user,
  created_at: schemas.time,
  body: z.string(),
  old_title: z.string(),
  new_title: z.string(),
  label: schemas.label.nullish(),
});
const DRAFT_PREFIX = "WIP: ";
const lineComment = schemas.comment.extend({
  position: z.number().optional(),
  original_position: z.number().optional(),
});

export const gitea: ForgeModule = { openTracker, boardAt };

/** A server that requires a sign-in does not say what it is, so any host is accepted. */
async function boardAt(repoUrl: string): Promise<ForgeBoard | undefined> {
  const address = splitIssueRepoUrl(repoUrl);
  return address && { kind: "gitea", url: `${address.webUrl}/${address.repo}`, label: "" };
}

async function openTracker(board: ForgeBoard & { kind: "gitea" }, context: TrackerContext): Promise<Tracker> {
  const address = splitRepoUrl(board.url.trim());
  if (!address) throw new UsageError(`"${board.url}" is not a repository's address. Write https://host/owner/name.`);
  const token =
    (await configuredToken(address.webUrl, context)) ?? tokenIn(context.processes.env, FORGES.gitea.tokenVariables);
  if (!token) {
    const where = `${address.webUrl}/user/settings/applications`;
    throw new UsageError(
      `Set GITEA_TOKEN or FORGEJO_TOKEN to a token that can write issues and repositories: ${where}`,
    );
  }
  const endpoint = { ...address, apiUrl: `${address.webUrl}/api/v1`, token };
  return createForgeTracker({ endpoint, adapter, writeGapMs: 0, label: board.label }, context);
}

const adapter: ForgeAdapter = {
  list,
  // Leaves out pull requests. To GitHub, `type` means something else.
  issueFilter: { type: "issues" },
  async history(api, issue) {
    // Without a page, the timeline comes whole. Its pages can be empty in the middle, where it hides events from us.
    const events = await list(api, `/issues/${issue}/timeline`, event, { page: undefined });
    return events.flatMap(({ type, body, label, user: by, created_at: at, old_title, new_title }): HistoryEvent[] => {
      if (type === "change_title") return [{ kind: "title", from: old_title, to: new_title, by, at }];
      // The body is "1" for a label that was added, and empty for one that was removed.
      return type === "label" && body === "1" && label ? [{ kind: "label", label: label.name, by, at }] : [];
    });
  },
  bodyEdits,
  // A repository can have dependencies turned off.
  blockers: async (api, { number }) =>
    (await list(api, `/issues/${number}/dependencies`, schemas.blocker).catch(absentOn(404))) ?? [],
  async pullsFrom(api, branch) {
    // There is no filter by branch. But the list is newest first, and no pull request is older than its issue.
    const issue = Number(/\/(\d+)$/.exec(branch)?.[1] ?? 0);
    const pulls = await list(api, "/pulls", schemas.pull, { state: "all" }, (pull) => pull.number < issue);
    // Once the branch is deleted, only `label` still names it.
    return pulls.filter(({ head }) => head.label === branch || head.ref === branch);
  },
  async lineComments(api, pull, reviews) {
    const comments = [];
    for (const { id } of reviews)
      comments.push(...(await list(api, `/pulls/${pull}/reviews/${id}/comments`, lineComment)));
    // A comment on a removed line has only the line's old number.
    return comments.map((comment) => ({ ...comment, line: comment.position || comment.original_position }));
  },
  checksOn,
  pullVersions: async ({ versionOf }, pulls) =>
    new Map(pulls.map((pull) => [String(pull.number), { discussion: versionOf(pull) }])),
  logOf,
  openPull: (api, { branch, base, title, body, draft }) =>
    api.send("POST", "/pulls", { head: branch, base, title: draft ? DRAFT_PREFIX + title : title, body }),
  setDraftFlag: async () => false,
  draftTitle: { prefix: DRAFT_PREFIX, pattern: /^(WIP:|\[WIP\])\s*/i },
  maxBodyLength: Number.POSITIVE_INFINITY,
  async addLabel(api, issue, name) {
    const known = (await list(api, "/labels", schemas.label)).find((label) => sameName(label.name, name));
    const { id } = known ?? schemas.label.parse(await api.send("POST", "/labels", { name, color: "#ededed" }));
    return api.send("POST", `/issues/${issue}/labels`, { labels: [id] });
  },
  labelKey: (label) => String(label.id),
  isBot: (login) => /^(gitea|forgejo)-actions$/.test(login),
  permissionHint: "Gitea tells only the repository's administrators, so make the token's user one.",
};

// Who edited an issue's body on Gitea. Its API does not say. The "edited" menu of the issue's page does, but the website
// takes no token, so that works only where the issue can be read without signing in.

/** Past this many, Gitea drops revisions from the middle of the history. */
const MAX_REVISIONS = 20;

/** `name` is HTML, and `value` is the revision's id. An issue that was never edited has no revisions. */
const menu = z.object({ results: z.array(z.object({ name: z.string(), value: z.number() })).nullable() });

/** Undefined if Gitea does not show the menu, or shows it in a form that is not known here. */
async function bodyEdits({ webPage }: ForgeAccess, issue: number): Promise<Action[] | undefined> {
  const { status, headers, text } = await webPage(`/issues/${issue}/content-history/list`);
  if (status >= 500) throw new Error(`Gitea answered ${status} when asked for the edits of issue ${issue}.`);
  if (status !== 200 || !headers.get("content-type")?.includes("json")) return undefined;
  const answer = menu.safeParse(JSON.parse(text)).data;
  if (!answer) return undefined;

  const revisions = (answer.results ?? []).sort((a, b) => a.value - b.value).map(({ name }) => revisionOf(name));
  // The first is the text that the issue was opened with.
  const edits = revisions.slice(1);
  if (edits.some(({ at }) => Number.isNaN(at))) return undefined;
  const last = edits.at(-1);
  return last && revisions.length >= MAX_REVISIONS ? [...edits, { at: last.at }] : edits;
}

/** The login is read from the avatar's address, since the name beside it can be a full name, which anyone can choose. */
function revisionOf(html: string): Action {
  const by = /^<img [^>]*?src="[^"]*\/user\/avatar\/([\w.-]+)\/-?\d+"/.exec(html)?.[1];
  return { by, at: Date.parse(/ datetime="([^"]+)"/.exec(html)?.[1] ?? "") };
}
