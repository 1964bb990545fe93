import { UsageError } from "../../core/errors.ts";
import { contextExtension } from "../../features/context/index.ts";
import type { Part } from "../assembly.ts";

export const contextPart: Part = async ({ options, config, services }) => {
  const strategy = options.contextStrategy ?? config.settings.context?.strategy ?? "summary";
  if (strategy !== "summary" && strategy !== "archive" && typeof strategy.summarize !== "function") {
    const choices = 'Use "summary", "archive", or an object with a summarize function.';
    throw new UsageError(`${JSON.stringify(strategy)} is not a context strategy. ${choices}`);
  }
  return [await contextExtension({ strategy, compacts: options.compaction !== false, services })];
};
