import { hash } from "node:crypto";
import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { savingAbandonedWork } from "../dispatch/abandoned.ts";
import type { DispatchClient } from "../dispatch/client.ts";
import { allAttempts, isOneOff } from "../dispatch/job.ts";
import { reportOf } from "../dispatch/report.ts";
import { tracesIn } from "../dispatch/traces/index.ts";
import { watchBoards } from "./boards.ts";
import { type Warning, watchOverview } from "./overview.ts";

/** Pages that ask within this time share one reading of the engine. */
const SHARED_MS = 500;

export interface ApiOptions {
  /** Public keys to trust besides the user's own. */
  keys: string[];
  /** What the engine and the trackers have warned of so far, oldest first. */
  warnings: Warning[];
}

export function api(given: DispatchClient, { keys, warnings }: ApiOptions) {
  const client = savingAbandonedWork(given);
  const { engine } = client;
  const traces = tracesIn(client, keys);
  const boards = watchBoards(client);
  const overview = watchOverview(client, boards, traces, warnings);
  const read = async () => {
    const body = JSON.stringify(await overview());
    return { body, tag: `"${hash("sha256", body, "base64url")}"` };
  };
  let shared: { reading: ReturnType<typeof read>; until: number } | undefined;
  const share = () => {
    const mine = { reading: read(), until: Number.POSITIVE_INFINITY };
    const expire = () => (mine.until = Date.now() + SHARED_MS);
    mine.reading.then(expire, expire);
    return mine;
  };
  const jobIn = async (context: Context) => {
    const id = context.req.param("id") ?? "";
    const job = engine.outage?.() ? (await engine.jobs()).find(({ issue }) => issue.id === id) : await engine.job(id);
    return job ?? refuse(404, `No dispatcher has taken up issue ${id}.`);
  };

  return new Hono()
    .get("/board", async (context) => {
      if (!shared || shared.until < Date.now()) shared = share();
      const { body, tag } = await shared.reading;
      if (context.req.header("If-None-Match") === tag) return context.body(null, 304, { ETag: tag });
      return context.body(body, 200, { ETag: tag, "Content-Type": "application/json" });
    })
    .get("/next/:id", async (context) => {
      const id = context.req.param("id");
      const { issues } = await boards.current(await engine.jobs());
      return context.json(issues.get(id) ?? refuse(404, `The board has no issue ${id}.`));
    })
    .get("/issues", async (context) => context.json({ issues: (await engine.jobs()).map(reportOf) }))
    .get("/issues/:id", async (context) => context.json(await jobIn(context)))
    .get("/issues/:id/changes", async (context) => context.json(await traces.changes(await jobIn(context))))
    .get("/issues/:id/patch", async (context) => {
      const path = context.req.query("path") || refuse(400, "Name a changed file, as in ?path=src/a.ts.");
      return context.json(await traces.patch(await jobIn(context), path, context.req.query("from")));
    })
    .get("/issues/:id/attestation", async (context) => context.json(await traces.attestation(await jobIn(context))))
    .get("/issues/:id/transcripts/:key", async (context) => {
      const job = await jobIn(context);
      const key = context.req.param("key");
      const attempt = allAttempts(job).find((one) => one.key === key);
      return context.json(
        traces.transcript(job, attempt ?? refuse(404, `Issue ${job.issue.id} has no attempt ${key}.`)),
      );
    })
    .post("/issues/:id/retry", async (context) => {
      const { issue, board } = await jobIn(context);
      // No dispatcher would take it up.
      if (isOneOff(board)) refuse(409, `This began with "gaffer run". Run "gaffer retry ${issue.id}" at a terminal.`);
      await client.retry(issue.id);
      shared = undefined;
      return context.json(reportOf(await jobIn(context)));
    })
    .post("/issues/:id/cancel", async (context) => {
      const { id } = (await jobIn(context)).issue;
      if (!(await engine.cancel(id))) refuse(409, `Issue ${id} is finished already.`);
      shared = undefined;
      return context.json(reportOf(await jobIn(context)));
    });
}

function refuse(status: 400 | 404 | 409, message: string): never {
  throw new HTTPException(status, { message });
}
