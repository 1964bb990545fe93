// What a session has loaded, for a front end that has to list it before the first run.
import type { Config, Problem, Settings } from "../config/types.ts";

export interface Loaded {
  settings: Settings;
  agents: { name: string; description: string; model?: string }[];
  plugins: { name: string; path: string }[];
  /** What is wrong in the settings. The first run warns of each. */
  problems: readonly Problem[];
  /** Keys that Gaffer does not use. The session says nothing of them. */
  remarks: readonly Problem[];
}

export function loadedOf(
  config: Config,
  agents: readonly Loaded["agents"][number][],
  agentProblems: readonly Problem[],
): Loaded {
  return {
    settings: config.settings,
    agents: agents.map(({ name, description, model }) => ({ name, description, model })),
    plugins: config.plugins.map(({ name, root }) => ({ name, path: root })),
    problems: [...config.problems, ...agentProblems],
    remarks: config.remarks,
  };
}
