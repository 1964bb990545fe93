// The log records every change that this session sees, so a fork or a resume needs nothing else.
// When several sessions share a list, it is also kept in a file, which takes precedence over the log.

import { unwatchFile, watchFile } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { orUndefined } from "../../core/errors.ts";
import { fold, type Log } from "../../core/log/log.ts";
import { branchOf } from "../../core/log/rewind.ts";
import { defineTopic, notesOf } from "../../core/log/topic.ts";
import { readText, writeAtomically } from "../../platform/files/files.ts";
import { withLock } from "../../platform/files/lock.ts";
import { makePrivateDir } from "../../platform/state/state.ts";
import { STATUSES, type Task } from "./task.ts";

const VERSION = 1;
const MAX_BYTES = 64 * 2 ** 20;
const FOLLOW_MS = 300;

/** The tasks that changed, each one whole. */
export const tasksTopic = defineTopic<{ changed: Task[] }>("tasks");

export type TaskStore = ReturnType<typeof taskStore>;

export function taskStore(log: Log, given?: string) {
  let path = given;
  const logged = fold(log, new Map<string, Task>(), (tasks, entry) => {
    for (const task of tasksTopic.read(entry)?.changed ?? []) tasks.set(task.id, task);
    return tasks;
  });
  /** A copy of the list. */
  const read = () => (path && readShared(path)) || structuredClone([...logged().values()]);

  function commit<Result>(edit: (tasks: Task[]) => Result): Result {
    const tasks = read();
    const result = edit(tasks);
    if (path) writeAtomically(path, JSON.stringify({ version: VERSION, tasks }));
    const changed = tasks.filter((task) => JSON.stringify(task) !== JSON.stringify(logged().get(task.id)));
    if (changed.length > 0) log.append(tasksTopic.note({ changed }));
    return result;
  }

  /** Lets `edit` change the list in place while no one else can. If it throws, nothing changes. */
  async function change<Result>(edit: (tasks: Task[]) => Result): Promise<Result> {
    if (!path) return commit(edit);
    makePrivateDir(dirname(path));
    return withLock(`${path}.lock`, () => commit(edit));
  }

  /** Moves the list into this file, unless it is in one. Returns the file that it is in. */
  function share(file: string): Promise<string> {
    path ??= file;
    return change(() => path ?? file);
  }

  /** Reports the tasks that change in the shared file, whoever changes them, until the returned function is called. */
  function follow(file: string, onChange: (changed: Task[]) => void): () => void {
    const seen = new Map(read().map((task) => [task.id, JSON.stringify(task)]));
    function look(): void {
      // A damaged list is reported by the next tool that uses it.
      const changed = (orUndefined(read) ?? []).filter((task) => JSON.stringify(task) !== seen.get(task.id));
      for (const task of changed) seen.set(task.id, JSON.stringify(task));
      if (changed.length > 0) onChange(changed);
    }
    watchFile(file, { interval: FOLLOW_MS, persistent: false }, look);
    return () => unwatchFile(file, look);
  }

  /** Puts the list back as it was at the point that the conversation has gone back to. Ids are never used again. */
  function rewind(): Promise<void> {
    const changes = notesOf(tasksTopic, branchOf(log.entries)).flatMap(({ changed }) => changed);
    const earlier = new Map(changes.map((task) => [task.id, task]));
    return change((tasks) => {
      for (const [at, task] of tasks.entries()) tasks[at] = earlier.get(task.id) ?? { ...task, status: "deleted" };
    });
  }

  return { read, share, change, follow, rewind };
}

function readShared(path: string): Task[] | undefined {
  const text = readText(path, MAX_BYTES);
  if (text === undefined) return undefined;
  const task = z.object({
    id: z.string(),
    subject: z.string(),
    description: z.string(),
    status: z.enum(STATUSES),
    blockedBy: z.array(z.string()),
  });
  try {
    const stored: { tasks: Task[] } = JSON.parse(text);
    z.object({ version: z.literal(VERSION), tasks: z.array(task) }).parse(stored);
    return stored.tasks;
  } catch {
    throw new Error(`${path} is not a task list of version ${VERSION}. Remove it to go on from this session's copy.`);
  }
}
