// Tells which open pull requests have changed, with one request for each hundred. REST would need several for each.
import * as z from "zod";
import type { ForgeAccess, PullVersions } from "../github-compatible/adapter.ts";
import { isRateLimited } from "../github-compatible/rate-limit.ts";
import type { ForgePull } from "../github-compatible/schemas.ts";
import { PULL_SUMMARIES } from "./queries.ts";

const summary = z.object({
  number: z.number(),
  totalCommentsCount: z.number().nullable(),
  reviews: z.object({ totalCount: z.number() }),
  commits: z.unknown(),
});
const answer = z.object({
  repository: z.object({
    pullRequests: z.object({
      pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
      nodes: z.array(summary),
    }),
  }),
});

export async function pullVersions(forge: ForgeAccess, pulls: readonly ForgePull[]) {
  // Where GraphQL will not say, as behind a proxy that passes only REST, everything is read each time.
  const summaries = await readSummaries(forge).catch((error) => (isRateLimited(error) ? Promise.reject(error) : []));
  const byNumber = new Map(summaries.map((one) => [one.number, one]));
  function versionsOf(pull: ForgePull): PullVersions {
    const found = byNumber.get(pull.number);
    if (!found) return {};
    const updated = forge.versionOf(pull);
    // GitHub does not promise that every comment and review changes the pull request's time.
    const counts = `${found.totalCommentsCount} ${found.reviews.totalCount}`;
    return { discussion: updated && `${updated} ${counts}`, checks: JSON.stringify(found.commits) };
  }
  return new Map(pulls.map((pull) => [String(pull.number), versionsOf(pull)]));
}

async function readSummaries({ api, repo }: ForgeAccess) {
  const [owner, name] = repo.split("/");
  const summaries: z.infer<typeof summary>[] = [];
  let after: string | undefined;
  do {
    const { nodes, pageInfo } = (await api.graphql(PULL_SUMMARIES, answer, { owner, name, after })).repository
      .pullRequests;
    summaries.push(...nodes);
    after = (pageInfo.hasNextPage && pageInfo.endCursor) || undefined;
  } while (after);
  return summaries;
}
