// CI on Gitea. Every CI reports by commit status, Gitea's own Actions too.
import * as z from "zod";
import type { CiCheck } from "../../tracker.ts";
import type { ForgeAccess } from "../github-compatible/adapter.ts";
import { absentOn } from "../github-compatible/api.ts";
import * as schemas from "../github-compatible/schemas.ts";
import { list } from "./list.ts";

const status = schemas.commitStatus.extend({ id: z.number(), status: z.string() });
const linked = z.object({ id: z.number(), html_url: z.string() });
const runs = z.object({ workflow_runs: z.array(linked).nullable() });
const jobs = z.object({ jobs: z.array(linked).nullable() });
const PLACE_IN_ACTIONS = /\/actions\/runs\/\d+\/jobs\/\d+$/;

export async function checksOn({ api }: ForgeAccess, commit: string): Promise<CiCheck[]> {
  const all = (await list(api, `/commits/${commit}/statuses`, status)).sort((a, b) => a.id - b.id);
  const newest = new Map(all.map((one) => [one.context, one]));
  return [...newest.values()].map((one) => schemas.checkOf(one, one.status));
}

/** A status links to its job's page, whose numbers are not the ids that the API takes. */
export async function logOf({ api, log }: ForgeAccess, { url = "" }: CiCheck, commit: string) {
  const place = PLACE_IN_ACTIONS.exec(url)?.[0];
  if (!place) return undefined;
  // Gitea lists runs from version 1.25 on.
  const found = await api.get("/actions/runs", runs, { head_sha: commit, limit: 50 }).catch(absentOn(404));
  const run = found?.workflow_runs?.find(({ html_url }) => html_url.endsWith(place.replace(/\/jobs\/\d+$/, "")));
  const ofRun = run && (await api.get(`/actions/runs/${run.id}/jobs`, jobs, { limit: 50 })).jobs;
  const job = ofRun?.find(({ html_url }) => html_url.endsWith(place));
  return job && log(`/actions/jobs/${job.id}/logs`);
}
