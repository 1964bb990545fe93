import { messageOf } from "../../core/errors.ts";
import type { ExtensionFactory } from "../../core/extension.ts";
import { estimateTokens } from "../../core/model/tokens.ts";
import type { Services } from "../../core/services.ts";
import { type TaskStore, taskStore, tasksTopic } from "./store.ts";
import { detailsOf, isOpen, overviewOf, summaryOf } from "./task.ts";
import { taskTools } from "./tools.ts";

/** A larger list is pinned without descriptions, so that a compaction does not cut tasks out of it. */
const PINNED = { share: 0.04, tokens: 8_000 };

interface TaskListOptions {
  services: Pick<Services, "fireHook" | "pinned" | "shareTasks">;
  /** The file to use when a list without `path` is first shared. */
  spare(): string;
  /** The shared file, if there is one. */
  path?: string;
  /** This session's name on a shared list. */
  member?: string;
}

export function taskList({ services, path, spare, member }: TaskListOptions): ExtensionFactory {
  return (host) => {
    const store = taskStore(host.log, path);
    const tools = taskTools({ store, member, services });
    let stopFollowing: (() => void) | undefined;
    services.shareTasks = async () => {
      const file = await store.share(spare());
      // Teammates' changes are in their own logs, and a front end that shows the list needs them too.
      stopFollowing ??= store.follow(file, (changed) => host.emit(tasksTopic.note({ changed })));
      return file;
    };
    const pinnedByOthers = services.pinned;
    services.pinned = () => [...pinnedByOthers(), ...openTasks(store, host.model().window)];
    return {
      name: "tasks",
      tools: () => tools,
      commands: () => [
        { name: "tasks", description: "Show the task list", instant: true, run: () => overviewOf(store.read()) },
      ],
      async afterRewind() {
        // A list that the caller shares holds other sessions' work too.
        const isOwn = path === undefined || path === spare();
        if (isOwn && host.log.entries.some(tasksTopic.read)) await store.rewind();
      },
      async onStart() {
        // A forked session has its tasks only in its log. An empty change writes them to the shared file.
        if (host.log.entries.some(tasksTopic.read)) await store.change(() => {});
      },
      close: () => stopFollowing?.(),
    };
  };
}

function openTasks(store: TaskStore, window: number): string[] {
  try {
    const tasks = store.read();
    const open = tasks.filter(isOpen);
    if (open.length === 0) return [];
    const full = `Open tasks:\n${open.map((task) => detailsOf(tasks, task)).join("\n\n")}`;
    if (estimateTokens(full) <= Math.min(PINNED.tokens, window * PINNED.share)) return [full];
    return [`Open tasks (TaskGet has the descriptions):\n${open.map((task) => summaryOf(tasks, task)).join("\n")}`];
  } catch (error) {
    // A damaged list must not stand in the way of a compaction.
    return [messageOf(error)];
  }
}
