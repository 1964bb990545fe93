// Keeps a child's status, and tells the front ends of each change.
import { messageOf } from "../../core/errors.ts";
import type { Event } from "../../core/event.ts";
import type { Note } from "../../core/log/topic.ts";
import { addSpending, noUsage, type Spending } from "../../core/model/spending.ts";
import { type ChildReport, callSummary, reportTopic } from "./report.ts";
import { type WorkerState, type WorkerStatus, workerMessageTopic, workerTopic } from "./topics.ts";
import type { ChildSpec, SubagentContext } from "./types.ts";

export function trackStatus({ host, logPathOf }: SubagentContext, spec: ChildSpec, sessionId: string) {
  const { id, kind, label, tier, definition, model, isolated } = spec;
  let status: WorkerStatus = {
    state: "done",
    startedAt: Date.now(),
    costUsd: 0,
    ...spec.earlier,
    id,
    kind: kind === "hook" ? "subagent" : kind,
    label,
    ...(spec.callId && { callId: spec.callId }),
    tier,
    agent: definition.name,
    model: model.id,
    sessionId,
    logPath: isolated ? undefined : logPathOf(host.identity.cwd, sessionId),
  };
  let turnSpending: Spending = { usage: noUsage(), costUsd: 0 };

  function update(change: Partial<WorkerStatus>) {
    const before = status;
    status = { ...status, ...change };
    if (kind === "hook" || JSON.stringify(status) === JSON.stringify(before)) return;
    if (status.state === before.state) return host.emit(workerTopic.note(status));
    record(workerTopic.note(status));
  }

  function record(note: Note) {
    try {
      host.log.append(note);
    } catch (error) {
      // No one is waiting for a child in the background, so a throw would bring the process down.
      host.halt("error", messageOf(error));
    }
  }

  return {
    update,
    read: () => status,
    begin() {
      turnSpending = { usage: noUsage(), costUsd: 0 };
      update({ state: "running", startedAt: Date.now(), endedAt: undefined });
    },
    observe(event: Event) {
      if (event.type === "message" && kind !== "hook") host.emit(workerMessageTopic.note({ id, entry: event.entry }));
      if (event.type === "tool_start") update({ tool: callSummary(event) });
      if (event.type === "tool_end") update({ tool: undefined });
    },
    charge(spending: Spending) {
      turnSpending = addSpending(turnSpending, spending);
      update({ costUsd: addSpending({ usage: noUsage(), costUsd: status.costUsd }, spending).costUsd });
    },
    report({ problem, evidence }: ChildReport) {
      if (kind !== "hook") record(reportTopic.note({ status, problem, evidence }));
    },
    /** Returns what the turn cost. */
    end(state: WorkerState, result: string): Spending {
      update({ state, result, endedAt: Date.now(), tool: undefined });
      return turnSpending;
    },
  };
}
