// Opens a repository's engine, which is enough to list, cancel and retry jobs. It needs no model, key or trust.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "../config/load.ts";
import { findProject } from "../config/locations.ts";
import { UsageError } from "../core/errors.ts";
import { realIfPresent } from "../platform/files/real-path.ts";
import { repositoryAt } from "../platform/git/layout.ts";
import { createProcesses } from "../platform/process/spawn.ts";
import { redactorFor } from "../platform/secrets/index.ts";
import { makePrivateDir, workspaceHome } from "../platform/state/state.ts";
import type { SessionOptions } from "../sdk/options.ts";
import { budgetInForce, localDispatchers } from "./dispatchers.ts";
import { type Board, isOneOff, type Job, type Policy } from "./job.ts";
import { pauseOf } from "./pause.ts";
import { redactingEngine } from "./redacting.ts";
import { retry } from "./retry.ts";
import type { Tracker } from "./tracker.ts";

/** The dispatcher's own options are the settings under `dispatch`, from files or from `settings`. */
export interface DispatchClientOptions extends SessionOptions {
  /** Each warning is given once. */
  warn?(text: string): void;
  /** Stops the workers now. Their work is saved, and their jobs are left for the next dispatcher. */
  stop?: AbortSignal;
  /** Your own source of issues, in place of `settings.dispatch.tracker`. */
  tracker?: Tracker;
}

export type DispatchClient = Awaited<ReturnType<typeof openDispatchClient>>;

export async function openDispatchClient(options: DispatchClientOptions) {
  const { env = process.env } = options;
  const cwd = realIfPresent(options.cwd ?? ".");
  const root = repositoryAt(cwd)?.top;
  if (!root)
    throw new UsageError(`${cwd} is not in a git repository. Work is handed back as branches: run "git init".`);
  const config = await loadConfig({ untrusted: "restrict", ...options }, env, cwd);
  const redactor = redactorFor(env, config);
  const warned = new Set<string>();
  const warn = (text: string, issueId?: string) => {
    const warning = issueId === undefined ? text : `Issue ${issueId}: ${text}`;
    if (!warned.has(text) && !warned.has(warning)) options.warn?.(redactor.redact(warning));
    warned.add(warning);
  };
  if (config.withheld.some(({ what }) => what === "dispatch.engine"))
    warn(`The project's dispatch.engine is not in force until the folder is trusted. Run "gaffer trust".`);

  // Linked worktrees share their branches, so they must share one queue.
  const home = realpathSync(makePrivateDir(join(workspaceHome(env, findProject(cwd, env).main ?? root), "dispatch")));
  const processes = createProcesses(env, [], redactor);
  const trackers = new Map<string, Promise<Tracker | undefined>>();
  const trackerFor = (board: Board) => {
    const key = JSON.stringify(board);
    const open = async () =>
      (await import("./trackers/index.ts")).openTracker(board, {
        processes,
        warn,
        signal: options.stop,
        customTracker: options.tracker,
        tokenCommands: config.settings.dispatch?.tokenCommands,
      });
    const tracker = trackers.get(key) ?? open();
    trackers.set(key, tracker);
    tracker.catch(() => trackers.delete(key));
    return tracker;
  };
  const {
    attempts = 3,
    retryDelay = 10,
    lostAfter = 60,
    engine: kind,
    dailyBudgetUsd,
  } = config.settings.dispatch ?? {};
  const policy = { attempts, retryDelayMs: retryDelay * 1000, bigContext: !!config.settings.models?.bigContext };
  const remoteOf = async (board: Board) => (await trackerFor(board))?.forge?.remote();
  if (options.tracker && kind === "temporal")
    throw new UsageError("The option tracker needs the local engine: other machines could not read that tracker.");
  const bareEngine =
    kind === "temporal"
      ? await (await import("./engines/temporal/index.ts")).temporalEngine({
          root,
          home,
          env,
          warn,
          remoteOf,
          redactor,
          lostAfterMs: lostAfter * 1000,
        })
      : (await import("./engines/local/engine.ts")).localEngine(join(home, "queue.db"));
  const engine = redactingEngine(bareEngine, redactor);

  async function job(id: string): Promise<Job> {
    const found = await engine.job(id);
    if (!found)
      throw new UsageError(`No issue ${id} has been claimed in ${root}. "gaffer status" lists those that have.`);
    return found;
  }
  const dispatchers = async () => [...localDispatchers(home), ...((await engine.remoteDispatchers?.()) ?? [])];
  return {
    /** The real paths of the checkout's top, and of the folder in it that we were started in. */
    root,
    cwd,
    /** Holds the queue, the worktrees and the attempts' files. */
    home,
    env,
    config,
    dailyBudgetUsd,
    /** All of the dispatcher's work shares their redactor. */
    processes,
    engine,
    /** For new jobs. */
    policy,
    /** Gives each warning once. One that was given for the whole project is not repeated for an issue. */
    warn,
    trackerFor,
    /** Throws a UsageError if there is no such job. */
    job,
    /** Whether a dispatcher, or a worker of the fleet, runs in any process. `gaffer run` is neither. */
    hasDispatcher: async () => (await dispatchers()).some(({ isRunning }) => isRunning),
    /** Why the board starts nothing now, if so. It goes by the dispatchers' own budgets, which flags may have set. */
    async pause() {
      const budget = budgetInForce(await dispatchers(), dailyBudgetUsd);
      return pauseOf(await engine.jobs(), budget, Date.now(), ({ board }) => !isOneOff(board));
    },
    /** Queues a new job for a finished or stalled issue, under its old policy with these changes. */
    async retry(id: string, changes?: Partial<Policy>) {
      const old = await job(id);
      await retry(engine, await trackerFor(old.board), old, { ...policy, ...old.policy, ...changes });
    },
    close: () => engine.close().finally(processes.close),
  };
}
