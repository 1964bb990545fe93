import { FORGE_TOKEN_VARIABLES } from "../../platform/forges.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { SIGNING_KEY_VARIABLE } from "../../platform/secrets/given-key.ts";

/** We read none of these, but a worker could act on a forge with them. */
const OTHER_TOKENS = [
  "GITHUB_PAT",
  "GITHUB_PERSONAL_ACCESS_TOKEN",
  "GITEA_SERVER_TOKEN",
  "GITLAB_TOKEN",
  "CI_JOB_TOKEN",
  "ACTIONS_RUNTIME_TOKEN",
  "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
];
/** Whoever has one of these can give a fleet work, and so learn its machines' forge tokens. */
const FLEET_TOKENS = ["TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_DATA", "TEMPORAL_GRPC_META_AUTHORIZATION"];

/** The tokens are set to undefined, so the result also removes them when it is laid over another environment. */
export function withoutForgeTokens(env: Environment): Environment {
  const names = [...FORGE_TOKEN_VARIABLES, ...OTHER_TOKENS, ...FLEET_TOKENS, SIGNING_KEY_VARIABLE];
  return { ...env, ...Object.fromEntries(names.map((name) => [name, undefined])) };
}

/** The first of these variables that is set, with its name for error messages. */
export function tokenIn(env: Environment, names: readonly string[]): Token | undefined {
  const source = names.find((name) => env[name]?.trim());
  return source ? { value: env[source]?.trim() ?? "", source } : undefined;
}

export interface Token {
  value: string;
  source: string;
  /** Asks its source again. A variable cannot be. */
  renew?(): Promise<string>;
}
