// The kinds of worker. Each loads only when it is used.
import type { Assignment, Worker, WorkerReport } from "../worker.ts";
import { loadSetup, type SetupRequest } from "./setup.ts";

/** `worker` is a program's own function, `gaffer`, `claude`, `codex`, or else a shell command. */
export async function runWorker(worker: Worker | string, assignment: Assignment): Promise<WorkerReport> {
  const setup = await loadSetup({ ...assignment, env: assignment.processes.env });
  if (typeof worker === "function") return (await import("./custom.ts")).customWorker(worker, assignment, setup);
  if (worker === "gaffer") return (await import("./gaffer.ts")).gafferWorker(assignment, setup);
  if (worker === "claude") return (await import("./claude/index.ts")).claudeWorker(assignment, setup);
  if (worker === "codex") return (await import("./codex/index.ts")).codexWorker(assignment, setup);
  return (await import("./command.ts")).commandWorker(worker, assignment, setup);
}

/**
 * For the start of a run, with `cwd` the main checkout. Throws a UsageError if this worker could do no
 * issue at all: no key, no such program, a contract with an unknown skill. Returns warnings to show once.
 */
export async function checkWorker(worker: Worker | string, request: SetupRequest): Promise<string[]> {
  // A function is checked as a shell command is: neither reads the user's hooks and rules.
  return (await import("./check.ts")).check(typeof worker === "function" ? "a function" : worker, request);
}
