// Subagents, teammates and workers, as the SDK's tasks and as messages with a `parent_tool_use_id`.
import { type Event, promptTokens, topics, type WorkerStatus } from "../../sdk/index.ts";
import type { Line } from "../headless/stream-json.ts";
import { assistantLine, type MessageEntry, system, userLine } from "./shapes.ts";

interface Task {
  status: WorkerStatus;
  tokens: number;
  calls: number;
}

const ENDS = {
  done: { patch: "completed", notification: "completed" },
  failed: { patch: "failed", notification: "failed" },
  killed: { patch: "killed", notification: "stopped" },
};

/** Without `forwardText`, a child's own text and thinking are left out. */
export function createTasks(forwardText: boolean) {
  const running = new Map<string, Task>();

  const about = ({ status }: Task) => ({ task_id: status.id, tool_use_id: status.callId });
  const described = (task: Task) => ({
    ...about(task),
    description: task.status.label,
    subagent_type: task.status.agent,
  });
  const usage = ({ status, tokens, calls }: Task) => ({
    total_tokens: tokens,
    tool_uses: calls,
    duration_ms: Date.now() - status.startedAt,
  });

  function statusLines(status: WorkerStatus): Line[] {
    const known = running.get(status.id);
    const task = { tokens: 0, calls: 0, ...known, status };
    if (status.state === "running") {
      running.set(status.id, task);
      return known ? [] : [system("task_started", { ...described(task), task_type: "local_agent" })];
    }
    if (!running.delete(status.id)) return [];
    const { patch, notification } = ENDS[status.state];
    const outcome = { status: notification, output_file: status.logPath ?? "", summary: status.result ?? "" };
    return [
      system("task_updated", { task_id: status.id, patch: { status: patch, end_time: status.endedAt } }),
      system("task_notification", { ...about(task), ...outcome, usage: usage(task) }),
    ];
  }

  function messageLines(task: Task, entry: MessageEntry): Line[] {
    const { id, callId = id, agent } = task.status;
    const own = (line: Line) => ({ ...line, parent_tool_use_id: callId, agent_id: id, subagent_type: agent });
    if (entry.type === "user") return entry.isMeta ? [] : [own(userLine(entry))];
    task.tokens = promptTokens(entry.message.usage) + entry.message.usage.output_tokens;
    return entry.message.content.flatMap((block) => {
      const line = own(assistantLine(entry, block));
      if (block.type !== "tool_use") return forwardText ? [line] : [];
      task.calls++;
      return [system("task_progress", { ...described(task), usage: usage(task), last_tool_name: block.name }), line];
    });
  }

  return {
    running: running as ReadonlyMap<string, unknown>,
    linesFor(event: Event): Line[] {
      const status = topics.worker.read(event);
      if (status) return statusLines(status);
      const message = topics.workerMessage.read(event);
      const task = message && running.get(message.id);
      return task ? messageLines(task, message.entry) : [];
    },
  };
}
