// The agents that every session has.
import type { AgentDefinition } from "./load-agents.ts";

const BUILT_IN = { scope: "builtin", path: "(built in)", prompt: "" } as const;

const READING_TOOLS = ["Read", "Glob", "Grep", "lsp", "ast_grep"];

export const GENERAL: AgentDefinition = { ...BUILT_IN, name: "general-purpose", description: "Has all tools." };

const EXPLORE: AgentDefinition = {
  ...BUILT_IN,
  name: "Explore",
  description: "Only reads and searches, to answer a question about the code.",
  prompt:
    "You answer one question about a repository by reading and searching it. You cannot change anything. " +
    "Make independent calls in one reply. Give paths and line numbers, and say what you looked for and did not find.",
  tools: READING_TOOLS,
};

/** Answers a brief of the harness's own. */
export const READER: AgentDefinition = {
  ...BUILT_IN,
  name: "reader",
  description: "Only reads and searches.",
  tools: ["Read", "Glob", "Grep"],
  maxTurns: 40,
};

/** Runs a hook of type `agent`. It only checks a condition, so it edits nothing and asks no one. */
export const HOOK_AGENT: AgentDefinition = {
  ...BUILT_IN,
  name: "hook",
  description: "Checks a hook's condition.",
  tools: [...READING_TOOLS, "Bash"],
  permissionMode: "dontAsk",
  maxTurns: 50,
};

/** A user's agent replaces a built-in one of the same name. */
export function withBuiltIn(agents: readonly AgentDefinition[]): AgentDefinition[] {
  return [...new Map([GENERAL, EXPLORE, ...agents].map((agent) => [agent.name, agent])).values()];
}

export function findAgent(agents: readonly AgentDefinition[], name: string): AgentDefinition | undefined {
  const lower = name.toLowerCase();
  return agents.find((one) => one.name === name) ?? agents.find((one) => one.name.toLowerCase() === lower);
}

export function noSuchAgent(agents: readonly AgentDefinition[], name: string): string {
  return `There is no agent named ${name}. There are: ${agents.map((one) => one.name).join(", ")}.`;
}
