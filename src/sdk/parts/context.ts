import { UsageError } from "../../core/errors.ts";
import { type ContextStrategy, contextExtension } from "../../features/context/index.ts";
import type { Part } from "../assembly.ts";

export interface ContextOptions {
  /** How a long session is kept within the window. */
  contextStrategy?: "summary" | "archive" | ContextStrategy;
  /** With `false` nothing ever leaves the view, and a full window ends the run with reason `overflow`. */
  compaction?: boolean;
}

export const contextPart: Part<ContextOptions> = async ({ options, config, services }) => {
  const strategy = options.contextStrategy ?? config.settings.context?.strategy ?? "summary";
  if (strategy !== "summary" && strategy !== "archive" && typeof strategy.summarize !== "function") {
    const choices = 'Use "summary", "archive", or an object with a summarize function.';
    throw new UsageError(`${JSON.stringify(strategy)} is not a context strategy. ${choices}`);
  }
  return [await contextExtension({ strategy, compacts: options.compaction !== false, services })];
};
