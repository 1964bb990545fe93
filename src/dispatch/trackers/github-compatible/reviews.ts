// Follows open pull requests. A look at an unchanged one costs no request of its own, even in a new process.
import { join } from "node:path";
import { DAY_MS, midnightBefore } from "../../accounts.ts";
import { STATUS_NAME } from "../../follow-up/status.ts";
import type { CiCheck, ForgeActivity, Reviews } from "../../tracker.ts";
import type { PullVersions } from "./adapter.ts";
import { absentOn } from "./api.ts";
import { cacheIn } from "./cache.ts";
import { type Connection, isOwnPull, writeAccess } from "./connection.ts";
import { pullOf } from "./pulls.ts";
import { maintainersRemarks, readDiscussion } from "./remarks.ts";
import * as schemas from "./schemas.ts";

/** GitHub's limit. */
const MAX_DESCRIPTION_CHARS = 140;

/** The version of an issue when it was last listed. Undefined if it was not listed. */
export type ListedAs = (id: string) => { version?: string } | undefined;

export function forgeReviews(connection: Connection, listedAs: ListedAs): Reviews {
  const { api, adapter, cacheFolder, ifPermitted, redact } = connection;
  const discussions = cacheIn<Omit<ForgeActivity, "checks">>(join(cacheFolder, "requests.json"));
  const checks = cacheIn<{ commit: string; checks: CiCheck[] }>(join(cacheFolder, "checks.json"));
  /** By the number of an open pull request, as of the last listing. */
  let pullVersions = new Map<string, PullVersions>();

  let recentIssues: Promise<schemas.ForgeIssue[]> | undefined;

  /** An issue may have lost its mark and still be written on. One listing in each poll covers all of those. */
  async function versionOfUnlisted(id: string): Promise<string | undefined> {
    const since = new Date(midnightBefore(Date.now()) - DAY_MS).toISOString();
    recentIssues ??= adapter.list(api, "/issues", schemas.issue, { ...adapter.issueFilter, state: "all", since });
    const issue = (await recentIssues).find(({ number }) => String(number) === id);
    return issue ? connection.versionOf(issue) : `unchanged since ${since}`;
  }

  async function discussionOn(id: string, pullId: string | undefined) {
    const listed = listedAs(id);
    const versions = [
      listed ? listed.version : await versionOfUnlisted(id),
      pullId ? pullVersions.get(pullId)?.discussion : "none",
    ];
    const version = versions.includes(undefined) ? undefined : `${pullId} ${versions.join(" ")}`;
    return discussions.get(id, version, async () => {
      const pull = pullId ? Number(pullId) : undefined;
      const { remarks, replied } = await readDiscussion(connection, writeAccess(connection), id, pull);
      const requests = remarks
        .filter(({ request }) => request)
        .map(({ id, at, author, request }) => ({ id, at, author, request, text: "" }))
        .sort((a, b) => (a.at ?? 0) - (b.at ?? 0));
      return { requests, replied };
    });
  }

  async function checksOn(pullId: string, commit: string): Promise<CiCheck[]> {
    const summary = pullVersions.get(pullId)?.checks;
    const redacted = (check: CiCheck) => ({ ...check, description: redact(check.description) });
    const read = async () => ({ commit, checks: (await adapter.checksOn(connection, commit)).map(redacted) });
    return (await checks.get(pullId, summary && `${commit} ${summary}`, read)).checks;
  }

  return {
    async openPulls() {
      recentIssues = undefined;
      const pulls = (await adapter.list(api, "/pulls", schemas.pull, { state: "open" })).filter(isOwnPull);
      pullVersions = pulls.length > 0 ? await adapter.pullVersions(connection, pulls) : new Map();
      return pulls.map(({ number, html_url, head, base }) => ({
        id: String(number),
        url: html_url,
        branch: head.ref,
        head: head.sha,
        base: base.ref,
      }));
    },
    async stateOf(url) {
      // Gitea can delete one.
      const pull = await api.get(`/pulls/${url.split("/").at(-1)}`, schemas.pull).catch(absentOn(404));
      return pull ? pullOf(pull).state : "closed";
    },
    activity: async (id, pull) => ({
      ...(await discussionOn(id, pull?.id)),
      checks: pull ? await checksOn(pull.id, pull.head) : [],
    }),
    keepOnly(ids) {
      const kept = new Set(ids);
      discussions.keepOnly((id) => kept.has(id));
      checks.keepOnly((pullId) => pullVersions.has(pullId));
    },
    remarks: (id, branch) => maintainersRemarks(connection, writeAccess(connection), id, branch),
    logOf: (check, commit) => adapter.logOf(connection, check, commit).then((log) => log && redact(log)),
    async putStatus(commit, { state, description, url }) {
      // A new description under the same state would not change the summary.
      checks.keepOnly((_, known) => known.commit !== commit);
      const status = { context: STATUS_NAME, state, description: description.slice(0, MAX_DESCRIPTION_CHARS) };
      const send = () => api.send("POST", `/statuses/${commit}`, { ...status, target_url: url });
      await ifPermitted("write commit statuses", send);
    },
  };
}
