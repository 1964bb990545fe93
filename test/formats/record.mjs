// Records histories of the built workflow on the Temporal server at TEMPORAL_ADDRESS, with scripted steps.
// Usage: node test/formats/record.mjs <workflow.js> <folder> <scenario>...
import { join, resolve } from "node:path";
import { Context } from "@temporalio/activity";
import { Client, Connection } from "@temporalio/client";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { writeHistory } from "./histories.mjs";

const judged = (verdict, more) => ({ end: "judged", verification: { verdict }, commit: "c0ffee", ...more });
const issue = { id: "a", title: "A", body: "", createdAt: "2026-01-01T00:00:00Z", blockedBy: [] };
const followUp = { causes: ["request"], events: ["comment-1"], brief: "Mend it.", budgetUsd: 1 };

/** What each attempt and each try at publishing returns, in order. An error is thrown. */
const SCENARIOS = {
  restart: {
    attempts: [judged("verified"), judged("verified")],
    publishes: [{ restart: { issue, brief: "Edited." } }],
  },
  recheck: {
    job: { state: "done", outcome: "verified", recheck: { head: "c0ffee", base: "ba5e" } },
    attempts: [judged("failed")],
  },
  "second-try": { attempts: [judged("passed", { wantsSecondTry: true }), judged("failed")] },
  "round-out-of-budget": { job: { followUp }, attempts: [judged("failed", { costUsd: 2 })] },
  "free-attempts": {
    attempts: [
      { end: "outage" },
      { end: "usage_limit", resetsAt: 1 },
      { end: "overflow" },
      new Error("Lost."),
      judged("blocked"),
    ],
  },
  "out-of-attempts": { attempts: [judged("failed"), { end: "error" }] },
  "publishing-fails": { attempts: [judged("verified")], publishes: [new Error("Down."), new Error("Down.")] },
  // An upgraded machine did the attempt of a job that an old one had claimed.
  "mixed-fleet": { version: 1, attempts: [judged("passed", { wantsSecondTry: true }), judged("verified")] },
};

const [workflowsPath, folder, ...names] = process.argv.slice(2);
const address = process.env.TEMPORAL_ADDRESS;
const client = new Client({ connection: await Connection.connect({ address }) });
const taskQueue = `record-${Date.now()}`;
let scenario;

function next(script = []) {
  const step = script.shift() ?? {};
  if (step instanceof Error) throw step;
  return step;
}

const activities = {
  async attempt() {
    const { activityId, workflowExecution } = Context.current().info;
    const acceptance = { offer: activityId, machine: "host", queue: taskQueue };
    await client.workflow.getHandle(workflowExecution.workflowId).executeUpdate("begin", { args: [acceptance] });
    return next(scenario.attempts);
  },
  publish: async () => next(scenario.publishes),
};

Runtime.install({ logger: new DefaultLogger("ERROR") });
const connection = await NativeConnection.connect({ address });
const worker = await Worker.create({ connection, taskQueue, workflowsPath: resolve(workflowsPath), activities });
await worker.runUntil(async () => {
  for (const name of names) {
    scenario = SCENARIOS[name];
    const queued = { issue, board: { kind: "task" }, branch: "gaffer/a", claim: "claim", claimedAt: 0, after: [] };
    const job = { ...queued, state: "queued", attempts: [], earlier: [], ...scenario.job };
    const policy = { attempts: 2, retryDelayMs: 10, bigContext: true };
    const input = { version: scenario.version ?? 2, job, policy, offers: taskQueue, lostAfterMs: 60_000 };
    const handle = await client.workflow.start("gafferIssue", { workflowId: name, taskQueue, args: [input] });
    await handle.result();
    writeHistory(join(folder, `${name}.jsonl`), name);
  }
});
await connection.close();
