// The user's sign-ins: one file for each server address. A server's name plays no part, since anyone can choose it.
import { rmSync } from "node:fs";
import { join } from "node:path";
import type {
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import { orUndefined } from "../../../core/errors.ts";
import { entriesOf, readText, writeAtomically } from "../../../platform/files/files.ts";
import { withLock } from "../../../platform/files/lock.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import type { Redactor } from "../../../platform/secrets/index.ts";
import { gafferHome, makePrivateDir } from "../../../platform/state/state.ts";

/** What one sign-in gave, and all that renewing it needs. */
export interface Grant {
  tokens: StoredOAuthTokens;
  /** When to renew the tokens, in milliseconds since 1970. */
  renewAt?: number;
  client: StoredOAuthClientInformation;
  discovery: OAuthDiscoveryState;
  resource?: string;
}

interface SignIn {
  grant?: Grant;
  /** A client that the user registered by hand, if it has a secret. */
  ownClient?: StoredOAuthClientInformation;
  /** Scopes that the server asked for after a sign-in. The next one requests them too. */
  wantedScope?: string;
}

export type SignInStore = ReturnType<typeof signInStore>;

/** No setting opens `keys` to the sandbox. */
export const signInFolder = (env: Environment): string => join(gafferHome(env), "keys", "mcp");

/** The redactor learns every secret that is read or written. */
export function signInStore(address: string, env: Environment, redactor: Redactor) {
  const hash = process.getBuiltinModule("node:crypto").createHash("sha256");
  const path = join(signInFolder(env), `${hash.update(new URL(address).href).digest("hex")}.json`);
  const read = () => readSignIn(path, redactor);
  return {
    read,
    /** Replaces the fields that `change` returns. No other process changes any in the meantime. */
    update(change: (stored: SignIn) => SignIn | Promise<SignIn>): Promise<SignIn> {
      makePrivateDir(signInFolder(env));
      return withLock(`${path}.lock`, async () => {
        const stored = read();
        const text = JSON.stringify({ ...stored, ...(await change(stored)) });
        if (text === "{}") rmSync(path, { force: true });
        else writeAtomically(path, text);
        return read();
      });
    },
  };
}

/** Tells the redactor the secrets of every sign-in. */
export function learnSignIns(env: Environment, redactor: Redactor): void {
  const folder = signInFolder(env);
  for (const { name } of entriesOf(folder)) if (name.endsWith(".json")) readSignIn(join(folder, name), redactor);
}

/** A damaged file counts as no sign-in, and the next one replaces it. */
function readSignIn(path: string, redactor: Redactor): SignIn {
  const signIn = orUndefined(() => {
    const stored: SignIn = JSON.parse(readText(path) ?? "{}");
    const { grant, ownClient } = stored;
    const tokens = [grant?.tokens.access_token, grant?.tokens.refresh_token, grant?.tokens.id_token];
    const clientSecrets = [grant?.client.client_secret, ownClient?.client_secret];
    for (const token of tokens) if (token) redactor.learn("MCP_OAUTH_TOKEN", token);
    for (const secret of clientSecrets) if (secret) redactor.learn("MCP_CLIENT_SECRET", secret);
    return stored;
  });
  return signIn ?? {};
}
