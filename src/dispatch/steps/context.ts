import type { Config } from "../../config/types.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import type { Redactor } from "../../platform/secrets/index.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import type { Board } from "../job.ts";
import type { Tracker } from "../tracker.ts";
import type { Worker } from "../worker.ts";
import type { DispatchRepository } from "./repository.ts";

/**
 * Whose version of a project file counts. The base's, if it tracks the file, unless the user has `edited` that same
 * version. The checkout's, if the file is `local` to it. Nobody's, if the base has `removed` it.
 */
export type Standing = "base" | "edited" | "local" | "removed";

/** What the steps have to work with on this machine. */
export interface StepContext {
  repository: DispatchRepository;
  /** Where in the checkout the dispatcher was started. Workers and checks start there in their worktree. */
  subfolder: string;
  /** Holds the worktrees and the attempts' files. */
  home: string;
  /** For workers, the set-up and the checks. It holds no forge token. */
  env: Environment;
  /** The dispatcher's own, without the variables of the settings. */
  hostEnv: Environment;
  redactor: Redactor;
  /** During an attempt the base's, and otherwise the main checkout's. Nothing that a worker writes can change it. */
  config: Config;
  withConfig(config: Config): StepContext;
  /** Takes a path from the top of the checkout. */
  standingOf(path: string): Standing;
  options: SessionOptions;
  sandbox: "on" | "off";
  worker: Worker;
  contractFor(board: Board): readonly string[];
  trackerFor(board: Board): Promise<Tracker | undefined>;
  warn(text: string, issueId?: string): void;
  /** One line on what is being done for an issue. */
  onActivity(id: string, text: string): void;
}

/** A fault that another attempt would only meet again. */
export class NonRetryableError extends Error {}
