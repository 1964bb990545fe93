// What a task list is, and which changes it allows. Nothing here reads or writes.

export const STATUSES = ["pending", "in_progress", "completed", "deleted"] as const;

/** A deleted task stays in the list, unseen, so that its id is never given out again. */
export interface Task {
  id: string;
  subject: string;
  description: string;
  status: (typeof STATUSES)[number];
  blockedBy: string[];
  activeForm?: string;
  owner?: string;
  metadata?: Record<string, unknown>;
}

export interface Update extends Partial<Omit<Task, "id" | "blockedBy">> {
  taskId: string;
  addBlocks?: string[];
  addBlockedBy?: string[];
}

export const isOpen = ({ status }: Task) => status === "pending" || status === "in_progress";
export const existing = (tasks: readonly Task[]) => tasks.filter((task) => task.status !== "deleted");

export function find(tasks: readonly Task[], id: string): Task {
  const task = existing(tasks).find((one) => one.id === id.replace(/^#/, ""));
  if (!task) throw new Error(`There is no task ${id}. TaskList shows the ids.`);
  return task;
}

export function openBlockers(tasks: readonly Task[], task: Task): string[] {
  return tasks.filter((other) => task.blockedBy.includes(other.id) && isOpen(other)).map((other) => other.id);
}

/** Changes `tasks` in place, or throws. `member` is who asks; the list's lead has no name. */
export function applyUpdate(tasks: Task[], update: Update, member?: string): Task {
  const { taskId, addBlocks = [], addBlockedBy = [], owner, metadata, ...fields } = update;
  const task = find(tasks, taskId);
  for (const id of addBlockedBy) addDependency(tasks, task, find(tasks, id));
  for (const id of addBlocks) addDependency(tasks, find(tasks, id), task);
  if (owner !== undefined || fields.status) updateOwner(task, update, member);

  const blockers = openBlockers(tasks, task);
  if (blockers.length > 0 && (fields.status === "in_progress" || fields.status === "completed")) {
    throw new Error(`Task ${task.id} is blocked by task ${blockers.join(", ")}. Finish that first.`);
  }
  if (metadata) {
    const merged = Object.entries({ ...task.metadata, ...metadata });
    task.metadata = Object.fromEntries(merged.filter(([, value]) => value !== null));
  }
  return Object.assign(task, fields);
}

function updateOwner(task: Task, { owner, status }: Update, member: string | undefined): void {
  const holder = task.owner ?? (task.status === "in_progress" ? "the lead" : undefined);
  if (member && holder && holder !== member) throw new Error(`Task ${task.id} belongs to ${holder}. Take another.`);
  if (!member && owner && task.owner && owner !== task.owner) {
    throw new Error(`Task ${task.id} belongs to ${task.owner}. To reassign it, first set its owner to "".`);
  }
  if (owner === "") {
    delete task.owner;
    if (task.status === "in_progress") task.status = "pending";
    return;
  }
  const newOwner = owner ?? (status === "in_progress" ? member : undefined);
  if (newOwner) task.owner = newOwner;
}

function addDependency(tasks: readonly Task[], waiter: Task, blocker: Task): void {
  // A set that grows while it is walked visits everything that the blocker waits for.
  const upstream = new Set([blocker.id]);
  for (const id of upstream) {
    for (const next of existing(tasks).find((task) => task.id === id)?.blockedBy ?? []) upstream.add(next);
  }
  if (upstream.has(waiter.id)) {
    throw new Error(`Task ${waiter.id} cannot wait for task ${blocker.id}: that would make a cycle.`);
  }
  if (!waiter.blockedBy.includes(blocker.id)) waiter.blockedBy.push(blocker.id);
}

export function summaryOf(tasks: readonly Task[], task: Task): string {
  const blockers = openBlockers(tasks, task).map((id) => `#${id}`);
  const notes = [task.owner && `owner: ${task.owner}`, blockers.length > 0 && `blocked by ${blockers.join(", ")}`];
  const aside = notes.filter(Boolean).join("; ");
  return `#${task.id} [${task.status}] ${task.subject}${aside && ` (${aside})`}`;
}

export function detailsOf(tasks: readonly Task[], task: Task): string {
  return `${summaryOf(tasks, task)}\n${task.description}`.trimEnd();
}

export function overviewOf(tasks: readonly Task[]): string {
  const lines = existing(tasks).map((task) => summaryOf(tasks, task));
  return lines.join("\n") || "There are no tasks.";
}
