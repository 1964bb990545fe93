// The tracker of a forge that has GitHub's REST API, as Gitea and Forgejo do. A forge with another API implements
// `Tracker` directly.
import { join } from "node:path";
import { UsageError } from "../../../core/errors.ts";
import { hashOf } from "../../../core/util/hash.ts";
import { createMutex } from "../../../core/util/mutex.ts";
import { gafferHome } from "../../../platform/state/state.ts";
import type { JobState, Outcome } from "../../job.ts";
import type { Tracker } from "../../tracker.ts";
import type { TrackerContext } from "../context.ts";
import type { ForgeAdapter, ReadyRule } from "./adapter.ts";
import { absentOn, createApi, type ForgeEndpoint } from "./api.ts";
import { putComment } from "./comments.ts";
import { type Connection, pullFrom, readIssue } from "./connection.ts";
import { createHttpClient, type HttpClient } from "./http.ts";
import { forgeIssues } from "./issues.ts";
import { labelRule } from "./label-rule.ts";
import { createLogin } from "./login.ts";
import { downloadLog } from "./logs.ts";
import { markedBodiesIn } from "./marked-bodies.ts";
import { optionalPermissions } from "./permissions.ts";
import { pullOf, putPull } from "./pulls.ts";
import { withRateLimits } from "./rate-limit.ts";
import { forgeReviews } from "./reviews.ts";
import * as schemas from "./schemas.ts";

export interface ForgeTrackerOptions {
  endpoint: ForgeEndpoint;
  adapter: ForgeAdapter;
  writeGapMs: number;
  /** "" stands for any open issue. */
  label: string;
  /** Takes the label's place. */
  readyRule?(connection: Connection): ReadyRule;
}

/**
 * A poll is repeated anyway, so it gives up on a long rate limit. Publishing waits one out, which takes up to an hour.
 */
const POLL_MAX_WAIT_MS = 65_000;
const PUBLISH_MAX_WAIT_MS = 3_700_000;

export function createForgeTracker(
  options: ForgeTrackerOptions,
  { processes, warn = () => {}, signal }: TrackerContext,
): Tracker {
  const { endpoint, adapter, writeGapMs, label } = options;
  if (isStatusLabel(label)) throw new UsageError(`Gaffer shows a status with the label "${label}". Choose another.`);
  const repoUrl = `${endpoint.webUrl}/${endpoint.repo}`;
  let forgeTime = Number.NaN;
  const http = createHttpClient(new URL(endpoint.apiUrl).origin, processes.env, (time) => (forgeTime = time));
  const shared = {
    adapter,
    warn,
    repo: endpoint.repo,
    cacheFolder: join(gafferHome(processes.env), "forge-cache-v1", hashOf(`${repoUrl} ${label}`.toLowerCase())),
    redact: processes.redactor.redactStrictly,
    ifPermitted: optionalPermissions(warn),
    versionOf: ({ updated_at }: { updated_at: string }) =>
      Date.parse(updated_at) < forgeTime ? updated_at : undefined,
  };
  const login = createLogin(endpoint, processes, warn);
  const withToken: HttpClient = (url, init) => login.send(init.headers, (headers) => http(url, { ...init, headers }));
  const limited = withRateLimits(withToken, { writeGapMs, warn, signal });
  const connect = (maxWaitMs: number): Connection => {
    const send = limited(maxWaitMs);
    const headers = { "user-agent": "gaffer" };
    // A redirect to a sign-in page, which may be on another host, only means that the page cannot be read.
    const webPage = (path: string) => send(`${repoUrl}${path}`, { method: "GET", headers, redirect: "manual" });
    const log = (path: string) => downloadLog(`${endpoint.apiUrl}/repos/${endpoint.repo}${path}`, login, processes.env);
    return { ...shared, api: createApi(endpoint, send, processes.redactor), webPage, log };
  };
  const polling = connect(POLL_MAX_WAIT_MS);
  const publishing = connect(PUBLISH_MAX_WAIT_MS);
  const noWait = connect(0);
  const readyRule = options.readyRule?.(polling) ?? (label ? labelRule(polling, label) : undefined);
  const boardName = hashOf(`${repoUrl} ${readyRule?.description}`.toLowerCase());
  const markedBodies = markedBodiesIn(join(gafferHome(processes.env), "marked-issues-v1", boardName));
  // Each write first looks for an existing comment or pull request, so two at once could both create one.
  const exclusively = createMutex();
  const { ready, get, listedAs } = forgeIssues(polling, readyRule, markedBodies);
  return {
    name: repoUrl,
    ready,
    get,
    forge: {
      reviews: forgeReviews(polling, listedAs),
      async remote() {
        // This request also renews a token that has expired, before git is given it.
        const { default_branch } = await publishing.api.get("", schemas.repository);
        return {
          url: `${repoUrl}.git`,
          defaultBranch: default_branch,
          env: login.forGit(),
        };
      },
      findPull: (branch) => pullFrom(publishing, branch).then((pull) => pull && pullOf(pull)),
      putPull: (pull) => exclusively(() => putPull(publishing, noWait, pull)),
      putComment: (id, key, body) => exclusively(() => putComment(publishing, id, key, body)),
      showStatus: (id, status) => exclusively(() => showStatus(publishing, id, status)),
    },
  };
}

/** Steps that pass in a moment share a label, since each change is two writes and a line in the issue's history. */
const LABELS: Record<JobState | Outcome, string | undefined> = {
  queued: "gaffer:working",
  working: "gaffer:working",
  publishing: "gaffer:working",
  waiting: "gaffer:waiting",
  done: undefined,
  verified: "gaffer:verified",
  passed: "gaffer:passed",
  suspect: "gaffer:suspect",
  failed: "gaffer:failed",
  tests_changed: "gaffer:tests-changed",
  blocked: "gaffer:blocked",
  unchanged: "gaffer:unchanged",
  unchecked: "gaffer:unchecked",
  error: "gaffer:error",
  cancelled: "gaffer:cancelled",
};

function isStatusLabel(name: string): boolean {
  return Object.values(LABELS).includes(name.toLowerCase());
}

/** Labels are added and removed one by one: to replace the whole set would undo a person's change of that moment. */
async function showStatus({ api, adapter }: Connection, id: string, status: JobState | Outcome): Promise<void> {
  const wanted = LABELS[status];
  const issue = await readIssue(api, id);
  if (!issue) return;
  const shown = issue.labels.filter((label) => isStatusLabel(label.name));
  const stale = shown.filter((label) => label.name.toLowerCase() !== wanted);
  if (wanted && stale.length === shown.length) await adapter.addLabel(api, id, wanted);
  for (const label of stale) {
    await api.send("DELETE", `/issues/${id}/labels/${adapter.labelKey(label)}`).catch(absentOn(404));
  }
}
