import * as z from "zod";
import type { Services } from "../../core/services.ts";
import { defineTool, type Tool } from "../../core/tools/tool.ts";
import type { TaskStore } from "./store.ts";
import { applyUpdate, detailsOf, existing, find, overviewOf, STATUSES, summaryOf, type Task } from "./task.ts";

interface TaskContext {
  store: TaskStore;
  services: Pick<Services, "fireHook">;
  /** This session's name on a shared list. */
  member?: string;
}

const COMMON = { effect: "session", deferred: true, neverWrites: true, servesTeam: true } as const;

/** Hooks run outside the lock: one may take minutes, and the others need the list meanwhile. */
async function runHooks({ services, member }: TaskContext, event: string, task: Task): Promise<void> {
  const fields = { task_id: task.id, task_subject: task.subject, task_description: task.description };
  const { block } = await services.fireHook(event, { ...fields, ...(member && { teammate_name: member }) });
  if (block !== undefined) throw new Error(`A ${event} hook refused, so the list is unchanged: ${block}`);
}

export function taskTools(context: TaskContext): Tool[] {
  const { store, member } = context;
  // Models often send an id as a number.
  const taskId = z.preprocess((id) => (typeof id === "number" ? String(id) : id), z.string());

  const create = defineTool({
    ...COMMON,
    name: "TaskCreate",
    description: "Keep a task list, for work of many steps. Adds one pending task. The list outlasts compaction.",
    schema: z.object({
      subject: z.string().trim().min(1),
      description: z.string().default(""),
      activeForm: z.string().optional().describe('Shown while in progress, as in "Running tests"'),
      metadata: z.record(z.string(), z.unknown()).optional(),
    }),
    async run(input) {
      // Hooks need the id before the task exists. So the task is added as deleted, and made pending if they allow it.
      const draft = await store.change((tasks) => {
        const task: Task = { id: String(tasks.length + 1), ...input, status: "deleted", blockedBy: [] };
        tasks.push(task);
        return task;
      });
      await runHooks(context, "TaskCreated", draft);
      const { id, subject } = draft;
      await store.change((tasks) => tasks.splice(Number(id) - 1, 1, { ...draft, status: "pending" }));
      return { content: `Created task ${id}: ${subject}`, data: { task: { id, subject } } };
    },
  });

  const update = defineTool({
    ...COMMON,
    name: "TaskUpdate",
    display: { output: "start" },
    description:
      "Change a task. Set in_progress as you start, which claims it, and completed only when it is fully done.",
    schema: z.object({
      taskId,
      status: z.enum(STATUSES).optional(),
      subject: z.string().trim().min(1).optional(),
      description: z.string().optional(),
      activeForm: z.string().optional(),
      owner: z.string().optional().describe('"" releases the task'),
      addBlocks: z.array(taskId).optional(),
      addBlockedBy: z.array(taskId).optional(),
      metadata: z.record(z.string(), z.unknown()).optional().describe("Merged; null removes a key"),
    }),
    async run(input) {
      const trial = store.read();
      const from = find(trial, input.taskId).status;
      const outcome = applyUpdate(trial, input, member);
      if (outcome.status === "completed" && from !== "completed") await runHooks(context, "TaskCompleted", outcome);
      return store.change((tasks) => {
        const task = applyUpdate(tasks, input, member);
        const updatedFields = Object.keys(input).filter((field) => field !== "taskId");
        const statusChange = task.status === from ? undefined : { from, to: task.status };
        return {
          content: summaryOf(tasks, task),
          data: { success: true, taskId: task.id, updatedFields, statusChange },
        };
      });
    },
  });

  const list = defineTool({
    ...COMMON,
    name: "TaskList",
    display: { output: "start" },
    description: "List the tasks, with status, owner and what blocks them.",
    schema: z.object({}),
    run() {
      const tasks = store.read();
      return { content: overviewOf(tasks), data: { tasks: existing(tasks) } };
    },
  });

  const get = defineTool({
    ...COMMON,
    name: "TaskGet",
    description: "Read one task in full.",
    schema: z.object({ taskId }),
    run({ taskId }) {
      const tasks = store.read();
      const task = find(tasks, taskId);
      const blocks = existing(tasks).flatMap((other) => (other.blockedBy.includes(task.id) ? [other.id] : []));
      const lines = [
        detailsOf(tasks, task),
        blocks.length > 0 && `Blocks: ${blocks.join(", ")}`,
        task.metadata && `Metadata: ${JSON.stringify(task.metadata)}`,
      ];
      return { content: lines.filter(Boolean).join("\n"), data: { task: { ...task, blocks } } };
    },
  });

  return [create, update, list, get];
}
