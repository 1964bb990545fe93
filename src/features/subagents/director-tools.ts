// The director's five tools.
import * as z from "zod";
import type { Model } from "../../core/model/model.ts";
import { defineTool, type Tool } from "../../core/tools/tool.ts";
import { oneLine } from "../../core/util/text.ts";
import type { ChildAgent } from "./child-agent.ts";
import { GENERAL } from "./definitions.ts";
import type { Pool } from "./pool.ts";
import { listOf } from "./report.ts";
import { isolationInput, MAX_BRIEF_CHARS } from "./tools.ts";
import type { Tier } from "./topics.ts";

export const MAX_WORKERS = 8;
const WAIT_SECONDS = { default: 600, most: 86_400 };

export function createDirectorTools(pool: Pool, models: Record<Tier, Model>): Tool[] {
  const workers = () => [...pool.children.values()].filter(({ spec }) => spec.kind === "worker");
  const running = () => workers().filter((worker) => worker.working);
  const ids = (some: ChildAgent[]) => some.map(({ spec }) => spec.id).join(", ");
  const list = () => listOf(workers().map((worker) => worker.status()));
  const text = z.string().trim().min(1).max(MAX_BRIEF_CHARS);
  const worker_id = z.string().trim();

  function find(id: string): ChildAgent {
    const worker = workers().find(({ spec }) => spec.id === id);
    if (worker) return worker;
    throw new Error(`There is no worker ${id}. There are: ${ids(workers()) || "none"}.`);
  }

  /** Keeps the number of worker processes within the limit, by suspending the oldest idle workers. */
  function makeRoom(wanted?: ChildAgent) {
    const busy = running();
    if (busy.length >= MAX_WORKERS) {
      throw new Error(
        `${MAX_WORKERS} workers are running, which is the limit: ${ids(busy)}. Wait for one, or kill one.`,
      );
    }
    const idle = workers().filter((worker) => worker.open && !worker.working && worker !== wanted);
    const excess = Math.max(0, idle.length + busy.length + 1 - MAX_WORKERS);
    for (const worker of idle.slice(0, excess)) void worker.suspend();
  }

  return [
    defineTool({
      name: "vibe_spawn",
      description: "Starts a worker, and returns at once. The brief is all that the worker will know.",
      schema: z.object({
        brief: text.describe("Files, the exact change, commands to run, and what done means"),
        tier: z.enum(["fast", "good"]).default("fast"),
        label: z.string().optional().describe("A word or two"),
        isolation: isolationInput(),
      }),
      effect: "session",
      delegates: "spawn",
      alwaysOffered: true,
      run({ brief, tier, label: given, isolation }) {
        makeRoom();
        const id = pool.nextId("w");
        const label = oneLine(given || brief, 48);
        const model = models[tier];
        const spec = { id, label, tier, model, definition: GENERAL, isolated: isolation === "worktree" };
        void pool.add({ ...spec, kind: "worker" }, pool.hold).run(brief);
        return { content: `Started ${id} [${tier}] ${label}.`, data: { worker_id: id, model: model.id } };
      },
    }),
    defineTool({
      name: "vibe_list",
      description: "Lists the workers, with tier, state, time and last result.",
      schema: z.object({}),
      effect: "session",
      alwaysOffered: true,
      run: list,
    }),
    defineTool({
      name: "vibe_send",
      description: "Gives a worker that has finished its turn another one. It remembers its earlier turns.",
      schema: z.object({ worker_id, message: text }),
      effect: "session",
      delegates: "message",
      alwaysOffered: true,
      run({ worker_id: id, message }) {
        const worker = find(id);
        if (worker.working) throw new Error(`${id} is still running. Wait for it, or kill it and spawn another.`);
        if (worker.ended) throw new Error(`${id} has been stopped. Spawn another, with a whole brief.`);
        makeRoom(worker);
        void worker.run(message);
        return `${id} is running again.`;
      },
    }),
    defineTool({
      name: "vibe_wait",
      description: "Waits for one worker, or without worker_id for the first to finish, and returns its result.",
      schema: z.object({
        worker_id: worker_id.optional(),
        timeout: z.number().min(0).max(WAIT_SECONDS.most).default(WAIT_SECONDS.default).describe("Seconds"),
      }),
      effect: "session",
      alwaysOffered: true,
      run: ({ worker_id: id, timeout }, { signal }) =>
        pool.awaitResult(id ? find(id).spec.id : undefined, timeout * 1000, signal),
    }),
    defineTool({
      name: "vibe_kill",
      description: "Stops a worker and all that it started. Edits that it made in the shared checkout stay.",
      schema: z.object({ worker_id }),
      effect: "session",
      alwaysOffered: true,
      run: ({ worker_id: id }) => pool.killAndReport(find(id).spec.id),
    }),
  ];
}
