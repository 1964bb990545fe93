// How a user sends requests through a cloud account: by one of Claude Code's variables, or by a model's name.
import type { Environment } from "./process/spawn.ts";
import { switchIn } from "./process/variables.ts";

export const CLOUD_PROVIDERS = ["bedrock", "vertex", "foundry", "azure"] as const;
export type CloudProvider = (typeof CLOUD_PROVIDERS)[number];

export interface CloudChoice {
  variable: string;
  name: string;
  /** Absent for a cloud that Gaffer cannot use. */
  provider?: CloudProvider;
}

const CHOICES: readonly CloudChoice[] = [
  { variable: "CLAUDE_CODE_USE_BEDROCK", name: "Amazon Bedrock", provider: "bedrock" },
  { variable: "CLAUDE_CODE_USE_VERTEX", name: "Google Vertex AI", provider: "vertex" },
  { variable: "CLAUDE_CODE_USE_FOUNDRY", name: "Microsoft Foundry", provider: "foundry" },
  { variable: "CLAUDE_CODE_USE_MANTLE", name: "Amazon Bedrock's Mantle endpoint" },
  { variable: "CLAUDE_CODE_USE_ANTHROPIC_AWS", name: "Claude Platform on AWS" },
  { variable: "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", name: "Claude Platform on Google Cloud" },
];

/** A variable's value where only an untrusted project has set it. Then neither its cloud nor any other is used. */
export const AWAITS_TRUST = "awaits-trust";

export function chosenClouds(env: Environment): CloudChoice[] {
  return CHOICES.filter(({ variable }) => env[variable] === AWAITS_TRUST || switchIn(env, variable));
}

/** The cloud in a name such as `bedrock/sonnet`. */
export function cloudOfModel(model: unknown): CloudProvider | undefined {
  return CLOUD_PROVIDERS.find((cloud) => typeof model === "string" && model.trim().startsWith(`${cloud}/`));
}

const OF_AZURE = ["AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PASSWORD", "AZURE_PASSWORD", "IDENTITY_HEADER"];

/** The secrets with which each cloud's library logs in. Google's are all in files. */
const LOGIN_VARIABLES: Record<CloudProvider, string[]> = {
  bedrock: [
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
  ],
  vertex: [],
  foundry: OF_AZURE,
  azure: OF_AZURE,
};

/** The variables that log in to the clouds which `env` chooses, or which one of these models names. */
export function cloudLoginVariables(env: Environment, models: readonly unknown[]): string[] {
  const inUse = [...chosenClouds(env).map(({ provider }) => provider), ...models.map(cloudOfModel)];
  return inUse.flatMap((cloud) => (cloud ? LOGIN_VARIABLES[cloud] : []));
}

/** Turns all those variables off, for a run against a scripted model on this machine. */
export const NO_CLOUD: Environment = Object.fromEntries(CHOICES.map(({ variable }) => [variable, "0"]));
