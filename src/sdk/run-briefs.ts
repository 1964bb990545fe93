// Many briefs, each in a subagent, with a limit on how many run at once and an order among them.

import { UsageError } from "../core/errors.ts";
import type { ExtensionFactory, Host } from "../core/extension.ts";
import { textOf } from "../core/model/message.ts";
import type { Verification } from "../core/verification.ts";
import { createSession } from "./create-session.ts";
import { type OptionNames, refuseBadOptions, SESSION_OPTIONS } from "./option-names.ts";
import type { SessionOptions } from "./options.ts";

export interface Brief {
  id: string;
  /** All that its agent is told, besides the reports of the briefs that it comes after. */
  prompt: string;
  /** The ids of briefs that must complete first. If one does not, this one is skipped. */
  after?: readonly string[];
  /** The name of an agent definition. */
  agent?: string;
  /** `fast`, `good`, or a model of the session's provider. */
  model?: string;
  isolation?: "worktree";
}

export interface BriefResult {
  id: string;
  status: "completed" | "failed" | "skipped";
  /** The agent's claim beside what was measured, or why it did not run. */
  report: string;
}

export interface BriefsOptions extends SessionOptions {
  /** 4 by default. */
  concurrency?: number;
  signal?: AbortSignal;
}

const OPTIONS: OptionNames<BriefsOptions> = { ...SESSION_OPTIONS, concurrency: "public", signal: "public" };

export interface BriefsOutcome {
  /** In the order of the briefs. */
  results: BriefResult[];
  /** The checks, run once over the combined result. Absent if none is known, or the run was cut short. */
  verification?: Verification;
  costUsd: number | null;
}

/** The options are those of one session, whose rules, hooks, budget and time limit hold for all briefs together. */
export async function runBriefs(briefs: readonly Brief[], given: BriefsOptions = {}): Promise<BriefsOutcome> {
  refuseBadOptions("runBriefs", given, OPTIONS);
  const { concurrency = 4, signal, extensions = [], ...options } = given;
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    throw new UsageError(`The concurrency must be a whole number from 1 up, not ${concurrency}.`);
  }
  checkOrder(briefs);
  signal?.throwIfAborted();
  const results = new Map<string, BriefResult>();
  const runner: ExtensionFactory = (host) => {
    const run = () => runAll(host, briefs, concurrency, results).then(() => undefined);
    return { name: "briefs", commands: () => [{ name: "run-briefs", description: "Run the briefs", run }] };
  };
  const session = await createSession({ ...options, extensions: [...extensions, runner] });
  signal?.addEventListener("abort", session.abort);
  try {
    signal?.throwIfAborted();
    const work = await session.run("/run-briefs");
    const check = work.reason === "completed" && !signal?.aborted ? await session.run("/verify") : undefined;
    const report = `The run ended first (${work.reason}). ${work.message ?? ""}`.trim();
    return {
      results: briefs.map(({ id }) => results.get(id) ?? { id, status: "skipped", report }),
      verification: check?.verification,
      costUsd: work.costUsd,
    };
  } finally {
    signal?.removeEventListener("abort", session.abort);
    await session.close();
  }
}

async function runAll(host: Host, briefs: readonly Brief[], concurrency: number, results: Map<string, BriefResult>) {
  const waiting = new Set(briefs);
  const running = new Set<Promise<unknown>>();
  while (waiting.size > 0 && !host.workSignal.aborted) {
    const ready = [...waiting].find(({ after = [] }) => after.every((id) => results.has(id)));
    if (!ready || running.size >= concurrency) {
      await Promise.race(running);
      continue;
    }
    waiting.delete(ready);
    const earlier = (ready.after ?? []).flatMap((id) => results.get(id) ?? []);
    const work: Promise<unknown> = runOne(host, ready, earlier)
      .then((result) => results.set(result.id, result))
      .finally(() => running.delete(work));
    running.add(work);
  }
  await Promise.all(running);
  if (host.workSignal.aborted && !host.signal.aborted) host.halt("time_limit", "The time limit is reached.");
  host.signal.throwIfAborted();
}

async function runOne(host: Host, brief: Brief, earlier: readonly BriefResult[]): Promise<BriefResult> {
  const { id, agent: subagent_type, model, isolation } = brief;
  const missing = earlier.find(({ status }) => status !== "completed");
  if (missing) return { id, status: "skipped", report: `It comes after ${missing.id}, which did not complete.` };
  const reports = earlier.map((one) => `The result of an earlier task, ${one.id}:\n${one.report}`);
  const prompt = [brief.prompt, ...reports].join("\n\n");
  const input = { prompt, description: id, subagent_type, model, run_in_background: false };
  const { content, isError } = await host.call("Agent", { ...input, ...(isolation && { isolation }) });
  return { id, status: isError ? "failed" : "completed", report: textOf(content) };
}

/** Refuses an order that cannot be kept, before anything is spent. */
function checkOrder(briefs: readonly Brief[]): void {
  const ids = new Set<string>();
  for (const { id } of briefs) {
    if (ids.has(id)) throw new UsageError(`Two briefs have the id ${id}. Give each its own.`);
    ids.add(id);
  }
  for (const { id, after = [] } of briefs) {
    const unknown = after.find((other) => !ids.has(other));
    if (unknown !== undefined) throw new UsageError(`The brief ${id} comes after ${unknown}, which is no brief.`);
  }
  for (let left = briefs; left.length > 0; ) {
    const blocked = left.filter(({ after = [] }) => after.some((other) => ids.has(other)));
    if (blocked.length === left.length) {
      throw new UsageError(`These briefs wait on a cycle, so none could start: ${[...ids].join(", ")}.`);
    }
    ids.clear();
    for (const { id } of blocked) ids.add(id);
    left = blocked;
  }
}
