import type { Config } from "../../config/types.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import type { Redactor } from "../../platform/secrets/index.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import type { DispatchClient } from "../client.ts";
import { forgeRefusalIn } from "../forge-refusal.ts";
import type { Board } from "../job.ts";
import type { Worker } from "../worker.ts";
import { openRemote } from "./remote.ts";
import type { DispatchRepository } from "./repository.ts";

/**
 * Which version of a project file a worktree gets. `base`: the base's. `edited`: the checkout's, where the user has
 * uncommitted edits of the base's version. `local`: the checkout's, as the base does not track it. `removed`: none, as
 * the base has deleted it.
 */
export type FileSource = "base" | "edited" | "local" | "removed";

/** What the steps have to work with on this machine. */
export interface StepContext extends Pick<DispatchClient, "home" | "trackerFor" | "warn"> {
  repository: DispatchRepository;
  /** Where in the checkout the dispatcher was started. Workers and checks start there in their worktree. */
  subfolder: string;
  /** For workers, the set-up and the checks. It holds no forge token. */
  env: Environment;
  /** The dispatcher's own, without the variables of the settings. */
  hostEnv: Environment;
  redactor: Redactor;
  /** During an attempt the base's, and otherwise the main checkout's. Nothing that a worker writes can change it. */
  config: Config;
  withConfig(config: Config): StepContext;
  /** Takes a path from the top of the checkout. */
  sourceOf(path: string): FileSource;
  options: SessionOptions;
  sandbox: "on" | "off";
  /** A program's own function, or the value of `--worker`. */
  worker: Worker | string;
  contractFor(board: Board): readonly string[];
  /** One line on what is being done for an issue. */
  onActivity(id: string, text: string): void;
}

/** Undefined if the board is not on a forge. */
export async function forgeRemoteOf({ repository, trackerFor }: StepContext, board: Board, signal: AbortSignal) {
  const address = await (await trackerFor(board))?.forge?.remote();
  return address && openRemote(repository, address, signal);
}

/** Another attempt would fail in the same way. */
export class NonRetryableError extends Error {}

/** No issue of the board could get further, as when the set-up fails on the base. The message says what to mend. */
export class BoardFault extends Error {}

/** What must be mended, if the error is a fault of the board. */
export async function boardFaultIn(error: unknown): Promise<string | undefined> {
  return error instanceof BoardFault ? error.message : forgeRefusalIn(error);
}
