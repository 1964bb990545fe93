import { taskList } from "../../features/tasks/tasks.ts";
import type { Assembly, Part } from "../assembly.ts";

export interface TaskOptions {
  /** Shares the task list with every session that is given this file. `owner` is this session's name on it. */
  taskList?: { path: string; owner?: string };
}

/** The file that holds a session's list. Another session joins the list by getting it as `taskList.path`. */
function taskListPath({ options, state }: Assembly<TaskOptions>): string | undefined {
  return options.taskList?.path ?? (state.durable ? state.path("session", "tasks.json") : undefined);
}

export const tasksPart: Part<TaskOptions> = (assembly) => [
  taskList({
    path: taskListPath(assembly),
    spare: () => assembly.state.path("session", "tasks.json"),
    member: assembly.options.taskList?.owner,
    services: assembly.services,
  }),
];
