// The kinds of worker. Each loads only when it is used.
import type { Assignment, Worker, WorkerReport } from "../worker.ts";
import { loadWorkerConfig, type WorkerConfigRequest } from "./config.ts";

/** `worker` is a program's own function, `gaffer`, `claude`, `codex`, or else a shell command. */
export async function runWorker(worker: Worker | string, assignment: Assignment): Promise<WorkerReport> {
  const context = { ...assignment, ...(await loadWorkerConfig({ ...assignment, env: assignment.processes.env })) };
  // The others do not say what they spend as they go.
  if (worker !== "gaffer" && worker !== "claude") assignment.onProgress({ costUsd: null });
  if (typeof worker === "function") return (await import("./custom.ts")).customWorker(worker, context);
  if (worker === "gaffer") return (await import("./gaffer.ts")).gafferWorker(context);
  if (worker === "claude") return (await import("./claude/index.ts")).claudeWorker(context);
  if (worker === "codex") return (await import("./codex/index.ts")).codexWorker(context);
  return (await import("./command.ts")).commandWorker(worker, context);
}

/**
 * For the start of a run, with `cwd` the main checkout. Throws a UsageError if this worker could do no
 * issue at all: no key, no such program, a contract with an unknown skill. Returns warnings to show once.
 */
export async function checkWorker(worker: Worker | string, request: WorkerConfigRequest): Promise<string[]> {
  // A function is checked as a shell command is: neither reads the user's hooks and rules.
  return (await import("./check.ts")).check(typeof worker === "function" ? "a function" : worker, request);
}
