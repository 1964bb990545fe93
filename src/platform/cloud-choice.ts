// The variables with which Claude Code's users send their requests through a cloud account of their own.
import type { Environment } from "./process/spawn.ts";

const CLOUDS = {
  CLAUDE_CODE_USE_BEDROCK: "Amazon Bedrock",
  CLAUDE_CODE_USE_MANTLE: "Amazon Bedrock",
  CLAUDE_CODE_USE_ANTHROPIC_AWS: "Claude Platform on AWS",
  CLAUDE_CODE_USE_VERTEX: "Google Vertex AI",
  CLAUDE_CODE_USE_FOUNDRY: "Microsoft Foundry",
};

/** A variable chooses its cloud with any value but an empty one, 0, false, no or off. */
export function chosenCloud(env: Environment): { variable: string; name: string } | undefined {
  for (const [variable, name] of Object.entries(CLOUDS)) {
    if (!/^(0|false|no|off|)$/i.test(env[variable]?.trim() ?? "")) return { variable, name };
  }
  return undefined;
}

/** Turns all those variables off, for a run against a scripted model on this machine. */
export const NO_CLOUD: Environment = Object.fromEntries(Object.keys(CLOUDS).map((variable) => [variable, "0"]));
