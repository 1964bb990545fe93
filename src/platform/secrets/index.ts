// The one guard for secrets: which variables hold them, and the redactor that keeps them out of text.
import { givenKeyText, SIGNING_KEY_VARIABLE } from "./given-key.ts";
import { isSecretName } from "./names.ts";
import { createRedactor, type Redactor } from "./redactor.ts";
import { rate, type Secret, secretsInVariable } from "./values.ts";

export type { Redactor } from "./redactor.ts";
export type { RedactingStream } from "./stream.ts";
export type { Secret } from "./values.ts";

type Variables = Readonly<Record<string, string | undefined>>;

interface Settings {
  env?: Variables;
  providers?: Record<string, { apiKeyEnv?: string; baseUrl?: string; headers?: Variables }>;
}

/** The parts of the loaded configuration that can hold or name a secret. */
export interface SecretSources {
  settings: Settings;
  projectDir?: string;
  layers?: readonly { settings: Settings }[];
  mcpServers?: readonly {
    name: string;
    server: { env?: Variables; headers?: Variables; url?: string; args?: readonly string[] };
  }[];
}

/** Each names a program that hands out the user's passwords. */
const PASSWORD_HELPERS = ["GIT_ASKPASS", "SSH_ASKPASS", "SUDO_ASKPASS"];
/** With these, a program in a container or an Azure service gets the machine's cloud credentials. */
const CREDENTIAL_SERVICES = [
  "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
  "AWS_CONTAINER_CREDENTIALS_FULL_URI",
  "IDENTITY_HEADER",
];

/** Knows the secrets of an environment and of the configuration, and those that another redactor has passed on. */
export function redactorFor(env: Variables, config?: SecretSources, inherited: readonly Secret[] = []): Redactor {
  // The inherited come first, so that each has the same placeholder in both redactors.
  return createRedactor(() => [...inherited, ...secretsOf(env, config)]);
}

/**
 * The variables of `env` that are secret-like: by their name, because a provider takes its key from them, because
 * their value holds a password or token, or because it holds a copy of another secret.
 */
export function secretVariables(env: Variables, config?: SecretSources): string[] {
  const named = [...PASSWORD_HELPERS, ...CREDENTIAL_SERVICES, ...keyVariablesOf(config)];
  const copied = secretsOf(env, config).filter((secret) => rate(secret) === "distinctive");
  return Object.entries(env).flatMap(([name, value]) => {
    if (value === undefined) return [];
    const holdsOne = secretsInVariable(name, value).length > 0 || copied.some((one) => value.includes(one.value));
    return named.includes(name) || isSecretName(name) || holdsOne ? [name] : [];
  });
}

/** An overlay for `env` that removes its secret-like variables. */
export function withoutSecrets(env: Variables, config?: SecretSources): Variables {
  return Object.fromEntries(secretVariables(env, config).map((name) => [name, standInFor(name)]));
}

/** git refuses to run if a key or value that GIT_CONFIG_COUNT promises is missing. */
function standInFor(name: string): string | undefined {
  if (/^GIT_CONFIG_KEY_\d+$/.test(name)) return "gaffer.removed";
  return /^GIT_CONFIG_VALUE_\d+$/.test(name) ? "" : undefined;
}

function allSettings(config: SecretSources | undefined): Settings[] {
  return config ? [config.settings, ...(config.layers ?? []).map((layer) => layer.settings)] : [];
}

function keyVariablesOf(config: SecretSources | undefined): string[] {
  const providers = allSettings(config).flatMap((settings) => Object.values(settings.providers ?? {}));
  return providers.flatMap((provider) => provider.apiKeyEnv ?? []);
}

function secretsOf(env: Variables, config: SecretSources | undefined): Secret[] {
  const maps: (Variables | undefined)[] = [env, { [SIGNING_KEY_VARIABLE]: givenKeyText }];
  for (const settings of allSettings(config)) {
    maps.push(settings.env);
    for (const { headers, baseUrl } of Object.values(settings.providers ?? {})) maps.push(headers, { baseUrl });
  }
  for (const { server } of config?.mcpServers ?? []) {
    // `--token abc` is read as `--token=abc`.
    const args = server.args?.join("\n").replace(/^(--[\w-]+)\n(?!-)/gm, "$1=");
    maps.push(server.env, server.headers, { url: server.url, args });
  }
  const keyVariables = keyVariablesOf(config);
  const found = maps
    .flatMap((map) => Object.entries(map ?? {}))
    .flatMap(([name, value = ""]) => secretsInVariable(name, value, keyVariables.includes(name) || isSecretName(name)));
  // A part of these paths is no secret, and with a placeholder in them the model could name no file.
  const paths = [env.HOME, config?.projectDir];
  return found.filter((one) => rate(one) !== "distinctive" || !paths.some((path) => path?.includes(one.value)));
}
