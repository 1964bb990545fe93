// From settings and flags to all that unattended work needs: the board, the steps and the engine.
// To watch and steer, `openOffice` in office.ts is enough.
import { relative, resolve } from "node:path";
import { problemText } from "../config/problem.ts";
import type { Config } from "../config/types.ts";
import { UsageError } from "../core/errors.ts";
import { realIfPresent } from "../platform/real-path.ts";
import { redactorFor } from "../platform/secrets/index.ts";
import type { SessionOptions } from "../sdk/options.ts";
import { chooseChecks } from "../verification/index.ts";
import { type DispatchClient, type DispatchClientOptions, openDispatchClient } from "./client.ts";
import { contractOf } from "./contract.ts";
import type { Steps } from "./engine.ts";
import { type Board, isOneOff } from "./job.ts";
import type { StepContext } from "./steps/context.ts";
import { stepsIn, whileSweeping } from "./steps/index.ts";
import { localCommit } from "./steps/origin.ts";
import { checkUsable, openRepository } from "./steps/repository.ts";
import { withoutForgeTokens } from "./trackers/index.ts";
import { filtersInWorktrees } from "./workers/confinement.ts";
import { checkWorker, workerFor } from "./workers/index.ts";
import { unattendedMode } from "./workers/setup.ts";

export interface ProjectOptions extends DispatchClientOptions {
  /** One line on what is being done for an issue. */
  onActivity?(id: string, text: string): void;
}

export interface Project extends DispatchClient {
  /** The one that the settings name, if they do. */
  board?: Board;
  steps: Steps;
  concurrency: number;
  /** Throws a UsageError if this machine could do no issue of the board at all. */
  check(board: Board): Promise<void>;
  /** Works on a board's claims until `drain` or `stop` fires, or on the one issue that `only` names. */
  work(board: Board, drain: AbortSignal, only?: string): Promise<void>;
}

export async function openProject(given: ProjectOptions = {}): Promise<Project> {
  const { warn: _, stop = new AbortController().signal, onActivity = () => {}, cwd: __, env: ___, ...session } = given;
  const client = await openDispatchClient({ untrusted: "refuse", ...given });
  const { root, cwd, home, config, engine, warn, trackerFor } = client;
  const settings = config.settings.dispatch ?? {};
  const { concurrency = 4, dailyBudgetUsd } = settings;
  const sandbox = unattendedMode(config, session.sandbox);
  const repository = openRepository(root, home, client.env, await filtersInWorktrees(client, sandbox));
  const close = () => client.close().finally(repository.processes.close);
  const { redactor } = client.processes;
  // The worker and the sandbox were tried at the start, so no later settings choose them.
  const worker = workerFor(settings.worker);
  function withConfig(current: Config): StepContext {
    redactor.learnAll(redactorFor({}, current).known());
    return {
      repository,
      home,
      subfolder: relative(root, cwd),
      hostEnv: client.env,
      env: withoutForgeTokens({ ...client.env, ...current.settings.env }),
      redactor,
      config: current,
      withConfig,
      standingOf: () => "local",
      options: withAbsolutePaths(session, cwd),
      sandbox,
      worker,
      contractFor: (board) => contractOf(current.settings.dispatch?.contract, { oneOff: isOneOff(board) }),
      trackerFor,
      warn,
      onActivity: (id, text) => onActivity(id, redactor.redact(text)),
    };
  }
  const context = withConfig(config);
  const steps = stepsIn(context);
  for (const problem of config.problems) warn(problemText(problem));
  try {
    return {
      ...client,
      close,
      steps,
      concurrency,
      board: boardOf(client),
      check: (board) => check(context, board),
      work: (board, drain, only) =>
        whileSweeping(context, engine, stop, () =>
          engine.work({ board, steps, concurrency, only, dailyBudgetUsd, drain, stop }),
        ),
    };
  } catch (error) {
    await close();
    throw error;
  }
}

function boardOf({ config, env }: DispatchClient): Board | undefined {
  const { tracker = {}, label = "gaffer" } = config.settings.dispatch ?? {};
  const { board, github, gitea, project, column } = tracker;
  if ([board, github, gitea].filter(Boolean).length > 1)
    throw new UsageError("Issues come from one place. Give only one of --board, --github and --gitea.");
  if ((project || column) && !github) throw new UsageError("--project and --column need --github.");
  if (board) return { kind: "folder", path: realIfPresent(resolve(config.projectDir, board)) };
  if (github) return { kind: "github", repo: github, apiUrl: env.GITHUB_API_URL || undefined, label, project, column };
  return gitea ? { kind: "gitea", url: gitea, label } : undefined;
}

/** A worker starts in another folder. */
export function withAbsolutePaths(options: SessionOptions, cwd: string): SessionOptions {
  const absolute = <Value>(value: Value | string) =>
    typeof value === "string" && !/^\s*[{[]/.test(value) ? resolve(cwd, value) : value;
  return {
    ...options,
    settings: [options.settings ?? []].flat().map(absolute),
    mcpConfig: options.mcpConfig?.map(absolute),
    pluginDirs: options.pluginDirs?.map(absolute),
  };
}

async function check(context: StepContext, board: Board): Promise<void> {
  const { repository, config, options, env, warn } = context;
  const cwd = resolve(repository.root, context.subfolder);
  // Throws if one is empty.
  chooseChecks({ given: options.checks });
  await checkUsable(repository);
  if (board.kind === "task" || board.kind === "folder") await localCommit(context);
  const warnings = await checkWorker(config.settings.dispatch?.worker, {
    cwd,
    env,
    options,
    contract: context.contractFor(board),
  });
  for (const text of warnings) warn(text);
}
