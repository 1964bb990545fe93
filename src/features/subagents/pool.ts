// A session's children: who they are, their results until those are delivered, and stopping them all.

import { messageOf } from "../../core/errors.ts";
import type { Denial } from "../../core/event.ts";
import { notesOf } from "../../core/log/topic.ts";
import { clampDelay } from "../../core/util/abort.ts";
import { count } from "../../core/util/text.ts";
import { type ChildAgent, createChildAgent } from "./child-agent.ts";
import { createNotes } from "./notes.ts";
import { createChildApprover } from "./parent-guards.ts";
import { type ChildOutcome, listOf, reportOf } from "./report.ts";
import { createCheckout } from "./shared-checkout.ts";
import { type WorkerStatus, workersStoppedTopic, workerTopic } from "./topics.ts";
import type { ChildSpec, SubagentContext } from "./types.ts";

export type Pool = ReturnType<typeof createPool>;

export function createPool(context: SubagentContext) {
  const { host } = context;
  const denials: Denial[] = [];
  const onDenied = (more: readonly Denial[]) => void denials.push(...more);
  const shared = {
    checkout: createCheckout(context),
    ask: createChildApprover(context),
    onTurnStart: watchRun,
    onDenied,
  };
  const apartFromRuns = { ...shared, onTurnStart() {}, onDenied() {} };
  const children = new Map<string, ChildAgent>();
  const hookAgents = new Set<ChildAgent>();
  const earlier = earlierChildren(context);
  const taken = new Set(earlier.map(({ id }) => id));
  /** Results that the model has not seen. They go to the inbox between steps, unless a tool has returned them first. */
  const results: ChildOutcome[] = [];
  const waiters = new Set<() => void>();
  const ofRuns = () => [...children.values()].filter(({ spec }) => !spec.until);
  const working = () => ofRuns().filter((child) => child.working);
  let watched: AbortSignal | undefined;
  let stopping: Promise<void> | undefined;

  /** Stops the children as soon as the run is interrupted, without waiting for it to end. */
  function watchRun() {
    if (watched === host.workSignal) return;
    watched = host.workSignal;
    const stop = () => void stopAll("the run was interrupted").catch((error) => host.halt("error", messageOf(error)));
    if (watched.aborted) queueMicrotask(stop);
    else watched.addEventListener("abort", stop, { once: true });
  }

  async function stopAll(why: string, which = (_: ChildAgent) => true): Promise<void> {
    while (stopping) await stopping;
    const chosen = ofRuns().filter((child) => (child.working || !child.ended) && which(child));
    const atWork = chosen.filter((child) => child.working && !child.ended).length;
    const stopOne = (child: ChildAgent) => (child.spec.kind === "teammate" ? child.interrupt() : child.end());
    stopping = Promise.allSettled(chosen.map(stopOne)).then(() => (stopping = undefined));
    await stopping;
    if (atWork === 0 && !chosen.some(({ spec }) => spec.kind === "worker")) return;
    host.log.append(workersStoppedTopic.note({ count: atWork, why }));
    const text = `Stopped ${count(atWork, "agent")} at work, as ${why}.`;
    if (atWork > 0) host.emit({ type: "notice", level: "info", text });
  }

  function take(id?: string): string | undefined {
    const at = results.findIndex(({ status }) => matches(status, id));
    const [outcome] = at < 0 ? [] : results.splice(at, 1);
    return outcome && reportOf(outcome);
  }

  function deliver(passive = false) {
    for (const outcome of results.splice(0)) {
      host.inbox.push({ source: `${outcome.status.kind}:${outcome.status.id}`, content: reportOf(outcome), passive });
    }
  }

  /** Returns when `isOver` holds, the signal fires, or something else arrives for the model. */
  async function waitUntil(isOver: () => boolean, signal: AbortSignal) {
    while (!isOver() && !host.inbox.waking && !signal.aborted) {
      const change = new AbortController();
      const wake = () => change.abort();
      waiters.add(wake);
      signal.addEventListener("abort", wake);
      await host.inbox.arrival(change.signal);
      signal.removeEventListener("abort", wake);
      waiters.delete(wake);
    }
  }

  /** Returns one child's result, or without an id any worker's. If none comes, it says why. */
  async function awaitResult(id: string | undefined, waitMs: number, signal: AbortSignal): Promise<string> {
    const statuses = (some: Iterable<ChildAgent>) =>
      [...some].map((one) => one.status()).filter((one) => matches(one, id));
    const isOver = () => results.some(({ status }) => matches(status, id)) || statuses(working()).length === 0;
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), clampDelay(waitMs));
    await waitUntil(isOver, AbortSignal.any([signal, limit.signal]));
    clearTimeout(timer);
    if (!isOver()) return `No result yet. It will come by itself.\n${listOf(statuses(working()))}`;
    const none = `${id ? `${id} is not` : "No worker is"} running, and every result so far has been sent to you.`;
    return take(id) ?? (id ? `${none}\n${listOf(statuses(children.values()))}` : none);
  }

  return {
    children,
    earlier,
    checkout: shared.checkout,
    notes: createNotes(host),
    stopAll,
    deliver,
    awaitResult,
    /** Whether children are being stopped, so that nothing should wake another, or the model. */
    isStopping: () => stopping !== undefined || host.workSignal.aborted || host.promptId === undefined,
    isAtWork: () => working().length > 0,
    hold: (outcome: ChildOutcome) => void results.push(outcome),
    nextId(prefix: string): string {
      let serial = 1;
      while (taken.has(prefix + serial)) serial++;
      taken.add(prefix + serial);
      return prefix + serial;
    },
    /** `onOutcome` is called as each turn ends, before anyone can see the child idle. */
    add(spec: ChildSpec, onOutcome?: (outcome: ChildOutcome) => void): ChildAgent {
      const child = createChildAgent(context, spec, spec.until ? apartFromRuns : shared, (outcome) => {
        onOutcome?.(outcome);
        for (const wake of waiters) wake();
      });
      children.set(spec.id, child);
      spec.until?.addEventListener("abort", () => void child.end().catch(() => {}), { once: true });
      return child;
    },
    /** Runs a hook's agent. It is not listed, and the end of the run does not stop it, since a hook can fire later. */
    async runHookAgent(spec: ChildSpec, brief: string, signal?: AbortSignal): Promise<ChildOutcome> {
      signal?.throwIfAborted();
      const child = createChildAgent(context, spec, apartFromRuns, () => {});
      hookAgents.add(child);
      signal?.addEventListener("abort", () => void child.end().catch(() => {}), { once: true });
      return child.run(brief).finally(() => hookAgents.delete(child));
    },
    async killAndReport(id: string): Promise<string> {
      await children.get(id)?.kill();
      const reports = [`${id} is stopped, and nothing that it started is running.`];
      for (let report = take(id); report; report = take(id)) reports.push(report);
      return reports.join("\n\n");
    },
    async waitForResults() {
      const hadWork = working().length > 0;
      await waitUntil(() => results.length > 0 || working().length === 0, host.workSignal);
      if (!host.workSignal.aborted) deliver();
      else if (hadWork && !host.signal.aborted) host.halt("time_limit", "The time limit is reached.");
    },
    async endRun() {
      await stopAll("the run ended");
      deliver(true);
      return denials.splice(0);
    },
    async close() {
      await stopAll("the session closed");
      await Promise.all([...children.values(), ...hookAgents].map((child) => child.end()));
    },
  };
}

/** Whether this is the child of that id, or without an id, any worker. */
function matches(status: WorkerStatus, id: string | undefined): boolean {
  return id === undefined ? status.kind === "worker" : status.id === id;
}

/** The children in a resumed session's log. One that is still marked as running died with the session: log that. */
function earlierChildren({ host }: SubagentContext): WorkerStatus[] {
  const statuses = notesOf(workerTopic, host.log.entries);
  return [...new Map(statuses.map((status) => [status.id, status])).values()].map((status) => {
    if (status.state !== "running") return status;
    const state = status.kind === "teammate" ? "failed" : "killed";
    const ended = { ...status, state, endedAt: status.startedAt, result: "Its session was cut off." } as const;
    host.log.append(workerTopic.note(ended));
    return ended;
  });
}
