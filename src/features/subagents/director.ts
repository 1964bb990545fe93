// Director mode: the session can only read, and changes the repository through workers.

import * as z from "zod";
import type { Step } from "../../core/extension.ts";
import { notesOf } from "../../core/log/topic.ts";
import type { Model } from "../../core/model/model.ts";
import type { Call, PermissionDecision } from "../../core/tools/call.ts";
import { defineTool, specOf, type Tool } from "../../core/tools/tool.ts";
import { folded, oneLine } from "../../core/util/text.ts";
import type { ChildAgent } from "./child-agent.ts";
import { GENERAL } from "./definitions.ts";
import type { Pool } from "./pool.ts";
import { listOf } from "./report.ts";
import { isolationInput, MAX_BRIEF_CHARS } from "./tools.ts";
import { directorTopic, type Tier } from "./topics.ts";
import type { SubagentContext } from "./types.ts";

const MAX_WORKERS = 8;
const DELEGATE = "Give the work to vibe_spawn.";
const ADVICE_FOR: Record<string, string> = {
  TaskOutput: "Use vibe_wait.",
  TaskStop: "Use vibe_kill.",
  SendMessage: "Use vibe_send.",
};

const PROMPT = `# Director mode
You direct, and workers edit. You can read and search, but not edit or run commands: the repository changes only through vibe_spawn.

- Read enough to split the goal into briefs that touch different files. Spawn them in one reply, ${MAX_WORKERS} at most. Work that needs another's result waits for it.
- A worker has never seen this conversation, so its brief is all that it knows. Name the files, the exact change with any names and types, the commands to run, and what done means. "Now do the others" means nothing to it.
- Tier fast is for mechanical work that is spelt out. Tier good is for design, judgement and review. Often several fast workers edit, and then one good worker reviews what they did together.
- Results come by themselves. With nothing else to do, end your turn, and you are woken. Use vibe_wait only when you cannot go on without one answer.
- A worker's report is a claim. Compare it with the measured part of its result, then read its diff, which vibe_list gives for a worker_id. After a wave of edits, lsp with action "diagnostics" and file "*" is the quickest check.
- Send a small correction to a finished worker with vibe_send. If one has lost its way, vibe_kill it with discard, and spawn another with a better brief: that is cheaper than arguing.
- When no worker runs and you end your turn, the run ends, and the harness runs any checks over the combined result. Report only what you read or the harness measured.`;

export function createDirector(context: SubagentContext, pool: Pool) {
  const { host } = context;
  let on: { directorTools: Tool[]; models: Record<Tier, Model> } | undefined;
  const isKept = (tool: Tool) =>
    (tool.neverWrites && (tool.effect === "read" || tool.effect === "session")) ||
    on?.directorTools.includes(tool) === true;
  // A resumed session starts with the mode off, even if it was killed while the mode was on.
  if (notesOf(directorTopic, host.log.entries).at(-1)?.on) logOff();

  function logOff() {
    host.log.append(directorTopic.note({ on: false }));
  }

  async function enter(): Promise<string> {
    const models = { fast: await context.resolveModel("fast"), good: await context.resolveModel("good") };
    on = { models, directorTools: createDirectorTools(context, pool, models) };
    const fast = models.fast.id;
    const good = models.good.id;
    host.log.append(directorTopic.note({ on: true, models: { fast, good } }));
    return `Director mode is on. Workers: fast is ${fast}, good is ${good}.`;
  }

  async function leave(): Promise<string> {
    if (!on) return "Director mode is not on.";
    await pool.stopAll("director mode ended", ({ spec }) => spec.kind === "worker");
    pool.deliver(true);
    on = undefined;
    logOff();
    const content = "Director mode is off, and its workers are stopped. You have your own tools again.";
    host.inbox.push({ source: "director", content, passive: true });
    return "Director mode is off.";
  }

  return {
    async command(goal: string): Promise<string | undefined> {
      if (/^off$/i.test(goal)) return leave();
      const text = on && goal ? undefined : await enter();
      if (goal) host.inbox.push({ source: "user", content: goal });
      return text;
    },
    system: () => on && PROMPT,
    tools: () => on?.directorTools ?? [],
    hides: (tool: Tool) => on !== undefined && !isKept(tool),
    /** Reading is all that a director does, so it is shown the deferred reading tools at once. */
    adjust(step: Step): Step {
      if (!on) return step;
      const deferred = host.tools().filter((tool) => tool.deferred && tool.neverWrites && tool.effect === "read");
      return { ...step, tools: [...step.tools, ...deferred.map(specOf)] };
    },
    /** A hypothetical call passes: it is the harness asking, for example whether the gate may run a check. */
    judge({ tool, name, effect, hypothetical }: Call): PermissionDecision | undefined {
      if (!on || hypothetical || (isKept(tool) && (effect === "read" || effect === "session"))) return undefined;
      return { decision: "deny", reason: `In director mode you cannot use ${name}. ${ADVICE_FOR[name] ?? DELEGATE}` };
    },
    close() {
      if (on) logOff();
    },
  };
}

// The director's five tools.

const WAIT_SECONDS = { default: 600, most: 86_400 };
const MAX_DIFF_CHARS = 20_000;

function createDirectorTools(context: SubagentContext, pool: Pool, models: Record<Tier, Model>): Tool[] {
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
        // A label such as "w1" would be taken for the id of another worker.
        const looksLikeId = /^w\d+$/.test(folded(given ?? ""));
        const label = oneLine(given && !looksLikeId ? given : brief, 48);
        const model = models[tier];
        const spec = { id, label, tier, model, definition: GENERAL, isolated: isolation === "worktree" };
        void pool.add({ ...spec, kind: "worker" }, pool.hold).run(brief);
        return { content: `Started ${id} [${tier}] ${label}.`, data: { worker_id: id, model: model.id } };
      },
    }),
    defineTool({
      name: "vibe_list",
      description:
        "Lists the workers, with tier, state, time and last result. With worker_id, shows the diff of that worker so far.",
      schema: z.object({
        worker_id: worker_id.optional(),
        path: z.string().optional().describe("Only this file or folder of the diff"),
      }),
      effect: "session",
      alwaysOffered: true,
      async run({ worker_id: id, path }) {
        if (!id) return list();
        const heading = listOf([find(id).status()]);
        const { diffOf } = await import("./diff.ts");
        return `${heading}\n${await diffOf(context, pool, id, { path, maxChars: MAX_DIFF_CHARS })}`;
      },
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
      description:
        "Stops a worker, running or finished, and all that it started. Its changes stay, unless you discard.",
      schema: z.object({
        worker_id,
        discard: z.boolean().optional().describe("Also take its changes, and no one else's, out of the checkout"),
      }),
      effect: "session",
      alwaysOffered: true,
      async run({ worker_id: id, discard }) {
        const report = await pool.killAndReport(find(id).spec.id);
        if (!discard) return report;
        const { discardChanges } = await import("./discard.ts");
        return `${report}\n\n${await discardChanges(context, pool, id, "director")}`;
      },
    }),
  ];
}
