// Turns settings and flags into all that unattended work needs: the board, the steps and the engine. To list, cancel or
// retry jobs, `openDispatchClient` is enough.

import { resolve } from "node:path";
import { problemText } from "../config/problem.ts";
import { UsageError } from "../core/errors.ts";
import { realIfPresent } from "../platform/files/real-path.ts";
import { FORGE_KINDS, FORGES, forgeBoard } from "../platform/forges.ts";
import { chooseChecks } from "../verification/index.ts";
import { savingAbandonedWork } from "./abandoned.ts";
import { type DispatchClient, type DispatchClientOptions, openDispatchClient } from "./client.ts";
import { type Board, isForgeBoard } from "./job.ts";
import { openStepContext } from "./step-context.ts";
import type { StepContext } from "./steps/context.ts";
import { createSteps, whileSweeping } from "./steps/index.ts";
import { reportingSteps } from "./steps/progress.ts";
import { openRemote } from "./steps/remote.ts";
import { checkUsable } from "./steps/repository.ts";
import { localCommit } from "./steps/starting-point.ts";
import type { Forge, Tracker } from "./tracker.ts";
import type { Worker } from "./worker.ts";
import { checkWorker } from "./workers/index.ts";

export interface ProjectOptions extends DispatchClientOptions {
  /** One line on what is being done for an issue. */
  onActivity?(id: string, text: string): void;
  /** Your own worker, in place of `settings.dispatch.worker`. It runs in this process, outside the sandbox. */
  worker?: Worker;
}

export type Project = Awaited<ReturnType<typeof openProject>>;

export async function openProject(given: ProjectOptions) {
  const { stop = new AbortController().signal } = given;
  const session = sessionOptionsOf(given);
  const bareClient = await openDispatchClient({ untrusted: "refuse", ...given });
  const { home, config, engine, warn, dailyBudgetUsd } = bareClient;
  const settings = config.settings.dispatch ?? {};
  const { concurrency = 4, followUpRounds = 10, followUpBudgetUsd = 50 } = settings;
  const context = await openStepContext(bareClient, session, given);
  const client = savingAbandonedWork(bareClient, context);
  const { repository } = context;
  const close = () => client.close().finally(repository.processes.close);
  const steps = reportingSteps(createSteps(context), home);
  for (const problem of config.problems) warn(problemText(problem));
  try {
    return {
      ...client,
      close,
      concurrency,
      limits: { rounds: followUpRounds, budgetUsd: followUpBudgetUsd },
      async branchesOn(forge: Forge) {
        const address = await forge.remote();
        const base = settings.base ?? address.defaultBranch;
        return { base, commits: await openRemote(repository, address, stop).branches([base, "gaffer/*"]) };
      },
      /** Absent if neither the settings nor the option `tracker` name one. */
      board: boardOf(client, given.tracker),
      /** Throws a UsageError if this machine could do no issue of the board at all. */
      check: (board: Board) => check(context, board),
      /** Runs a board's jobs until `drain` or `stop` fires. With `only`, it runs just that job. */
      work: (board: Board, drain: AbortSignal, only?: string) =>
        whileSweeping(context, engine, stop, () =>
          engine.work({ board, steps, concurrency, only, dailyBudgetUsd, drain, stop }),
        ),
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** A worker gets its own folder and environment, and none of the dispatcher's options. */
function sessionOptionsOf({ cwd, env, warn, stop, onActivity, tracker, worker, ...session }: ProjectOptions) {
  return session;
}

function boardOf({ config, env }: DispatchClient, custom?: Tracker): Board | undefined {
  if (custom) return { kind: "custom", name: custom.name };
  const { tracker = {}, label = "gaffer" } = config.settings.dispatch ?? {};
  const { project, column } = tracker;
  const sources = ["board" as const, ...FORGE_KINDS];
  const [kind, second] = sources.filter((source) => tracker[source]);
  if (second) {
    const flags = sources.map((source) => `--${source}`).join(", ");
    throw new UsageError(`Issues come from one place. Give only one of ${flags}.`);
  }
  const withProjects = FORGE_KINDS.filter((forge) => FORGES[forge].hasProjects);
  if ((project || column) && !withProjects.some((forge) => forge === kind)) {
    throw new UsageError(`--project and --column need --${withProjects.join(" or --")}.`);
  }
  const address = kind && tracker[kind];
  if (!kind || !address) return undefined;
  if (kind === "board") return { kind: "folder", path: realIfPresent(resolve(config.projectDir, address)) };
  return forgeBoard(kind, address, { label, project, column }, env);
}

async function check(context: StepContext, board: Board): Promise<void> {
  const { repository, options, env, warn } = context;
  const cwd = resolve(repository.root, context.subfolder);
  // Throws if one is empty.
  chooseChecks({ given: options.checks });
  await checkUsable(repository);
  if (!isForgeBoard(board) && !(await context.trackerFor(board))?.forge) await localCommit(context);
  const warnings = await checkWorker(context.worker, {
    cwd,
    env,
    options,
    contract: context.contractFor(board),
  });
  for (const text of warnings) warn(text);
}
