// GitHub and GitHub Enterprise.
import * as z from "zod";
import { messageOf } from "../../../core/errors.ts";
import type { ForgeBoard } from "../../../platform/forges.ts";
import type { Tracker } from "../../tracker.ts";
import type { ForgeModule, TrackerContext } from "../context.ts";
import type { Action, ForgeAccess, ForgeAdapter, HistoryEvent } from "../github-compatible/adapter.ts";
import { type Api, absentOn } from "../github-compatible/api.ts";
import * as schemas from "../github-compatible/schemas.ts";
import { createForgeTracker } from "../github-compatible/tracker.ts";
import { configuredToken } from "../token-command.ts";
import { actor } from "./actor.ts";
import { checksOn } from "./checks.ts";
import { columnOf, columnRule } from "./column-rule.ts";
import { addressOf, boardAt, isHosted, tokenFor } from "./endpoint.ts";
import { pullVersions } from "./pull-versions.ts";
import { BODY_EDITS, MAKE_DRAFT, MAKE_READY } from "./queries.ts";

const event = z.object({
  event: z.string(),
  actor: schemas.user,
  created_at: schemas.time,
  label: z.object({ name: z.string().nullable() }).nullish(),
  rename: z.object({ from: z.string(), to: z.string() }).nullish(),
});
const lineComment = schemas.comment.extend({
  pull_request_review_id: z.number().nullish(),
  original_line: z.number().nullish(),
});
const DRAFT_PREFIX = "[Draft] ";
/** Some plans have no drafts in private repositories, and unproven work must still look unproven. */
const NO_DRAFTS = /draft pull requests are not supported/i;

/** Older servers, which have neither an issue's summary of its blockers nor the route that lists them. */
const lacksDependencies = new WeakSet<Api>();

export const github: ForgeModule = { openTracker, boardAt };

async function openTracker(board: ForgeBoard & { kind: "github" }, context: TrackerContext): Promise<Tracker> {
  const address = addressOf(board, context.processes.env);
  const column = board.project || board.column ? columnOf(address.repo, board.project, board.column) : undefined;
  const token = (await configuredToken(address.webUrl, context)) ?? (await tokenFor(address.webUrl, context.processes));
  return createForgeTracker(
    {
      endpoint: { ...address, token },
      adapter,
      // Only GitHub's own servers ask for a pause between writes.
      writeGapMs: isHosted(address.webUrl) ? 1000 : 0,
      label: board.label,
      readyRule: column && ((connection) => columnRule(connection, column)),
    },
    context,
  );
}

const adapter: ForgeAdapter = {
  list: (api, path, item, query) => api.paginate(path, item, query),
  issueFilter: {},
  async history(api, issue) {
    const events = await api.paginate(`/issues/${issue}/events`, event);
    return events.flatMap(({ event, actor: by, created_at: at, label, rename }): HistoryEvent[] => {
      if (event === "labeled" && label?.name) return [{ kind: "label", label: label.name, by, at }];
      if (event === "renamed") return [{ kind: "title", from: rename?.from ?? "", to: rename?.to ?? "", by, at }];
      return event === "convert_to_draft" || event === "ready_for_review" ? [{ kind: "draft", by, at }] : [];
    });
  },
  bodyEdits,
  async blockers(api, { number, issue_dependencies_summary: summary }) {
    if (summary?.blocked_by === 0 || lacksDependencies.has(api)) return [];
    const blockers = api.paginate(`/issues/${number}/dependencies/blocked_by`, schemas.blocker);
    const found = await (summary ? blockers : blockers.catch(absentOn(404)));
    if (!found) lacksDependencies.add(api);
    return found ?? [];
  },
  async pullsFrom(api, branch) {
    const owner = (await api.get("", schemas.repository)).full_name.replace(/\/.*/, "");
    const pulls = await api.paginate("/pulls", schemas.pull, { state: "all", head: `${owner}:${branch}` });
    return pulls.filter((pull) => pull.head.ref === branch).sort((a, b) => b.number - a.number);
  },
  async lineComments(api, pull, reviews) {
    const comments = await api.paginate(`/pulls/${pull}/comments`, lineComment);
    // A comment has no `line` once a later commit has changed that line.
    return comments
      .filter(({ pull_request_review_id: id }) => !id || reviews.some((review) => review.id === id))
      .map((comment) => ({ ...comment, line: comment.line ?? comment.original_line }));
  },
  checksOn,
  pullVersions,
  logOf: async ({ log }, { job }) => (job ? log(`/actions/jobs/${job}/logs`) : undefined),
  openPull: (api, { branch, base, title, body, draft }) =>
    api.send("POST", "/pulls", { head: branch, base, title, body, draft }).catch((error) => {
      if (!draft || !NO_DRAFTS.test(messageOf(error))) throw error;
      return api.send("POST", "/pulls", { head: branch, base, title: DRAFT_PREFIX + title, body });
    }),
  async setDraftFlag(api, pull, draft) {
    if (!draft && !pull.draft) return false;
    try {
      // REST cannot change it.
      await api.graphql(draft ? MAKE_DRAFT : MAKE_READY, z.unknown(), { id: pull.node_id });
      return true;
    } catch (error) {
      if (!NO_DRAFTS.test(messageOf(error))) throw error;
      return false;
    }
  },
  draftTitle: { prefix: DRAFT_PREFIX, pattern: /^\[Draft\]\s*/i },
  maxBodyLength: 65_536,
  addLabel: (api, issue, name) => api.send("POST", `/issues/${issue}/labels`, { labels: [name] }),
  labelKey: (label) => encodeURIComponent(label.name),
  isBot: (login) => login.endsWith("[bot]"),
  permissionHint: "The token needs push access, and read access to the repository's metadata.",
};

// Who edited an issue's body on GitHub. Only GraphQL says.

/** As many as the query asks for. A list this long may lack some. */
const MAX_REVISIONS = 100;

const revision = z.object({ editedAt: schemas.time, editor: actor });
const issue = z.object({
  includesCreatedEdit: z.boolean(),
  userContentEdits: z.object({ nodes: z.array(revision) }).nullable(),
});
const answer = z.object({ repository: z.object({ issue }) });

/** Undefined if the server has no GraphQL, as behind a proxy that passes only REST. */
async function bodyEdits({ api, repo }: ForgeAccess, number: number): Promise<Action[] | undefined> {
  const [owner, name] = repo.split("/");
  const found = (await api.graphql(BODY_EDITS, answer, { owner, name, number }).catch(absentOn(404)))?.repository.issue;
  if (!found?.userContentEdits) return undefined;
  // The schema promises no order.
  const revisions = found.userContentEdits.nodes
    .map(({ editedAt, editor }) => ({ by: editor, at: editedAt }))
    .sort((a, b) => b.at - a.at);
  const [newest] = revisions;
  if (newest && revisions.length >= MAX_REVISIONS) return [...revisions, { at: newest.at }];
  return found.includesCreatedEdit ? revisions.slice(0, -1) : revisions;
}
