import type { ForgeBoard } from "../../platform/forges.ts";
import type { Environment, Processes } from "../../platform/process/spawn.ts";
import type { Tracker } from "../tracker.ts";

export interface TrackerContext {
  /** Its environment holds the forge's token. It runs `gh` when there is none. */
  processes: Processes;
  /** The setting `dispatch.tokenCommands`. */
  tokenCommands?: Record<string, string>;
  /** Told why an issue is skipped, and of a wait for a rate limit. Each text comes once. */
  warn?(text: string): void;
  /** Ends a wait for a rate limit. It never cuts a request short. */
  signal?: AbortSignal;
  /** The one that a program gave to `dispatch`. */
  customTracker?: Tracker;
}

/** The code of one forge. If its API is a copy of GitHub's, github-compatible/ has most of it. */
export interface ForgeModule {
  openTracker(board: ForgeBoard, context: TrackerContext): Promise<Tracker>;
  /**
   * For `gaffer run <issue's address>`, given the part before `/issues/`: that repository's board, with the label "".
   * Undefined if the repository is not on this kind of forge.
   */
  boardAt(repoUrl: string, env: Environment): Promise<ForgeBoard | undefined>;
}

/** The most text that an issue may have, on any board. */
export const MAX_ISSUE_BYTES = 256 * 1024;
