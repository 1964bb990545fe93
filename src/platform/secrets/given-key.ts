// The signing key that a variable gives to a fleet or a CI job.
import { UsageError } from "../../core/errors.ts";

export const SIGNING_KEY_VARIABLE = "GAFFER_SIGNING_KEY";

/** The base64 of an Ed25519 key in PKCS #8, which is the one line between the two markers of its PEM file. */
const PRIVATE_KEY = /MC4CAQAwBQYDK2VwBCIEI[A-Za-z0-9+/]{43}/;

// All that starts a process loads this file first. So no process inherits the key, whatever its settings allow.
const given = process.env[SIGNING_KEY_VARIABLE]?.trim() ?? "";
delete process.env[SIGNING_KEY_VARIABLE];

/** For redactors, which must hide it even if it is no valid key. */
export const givenKeyText = PRIVATE_KEY.exec(given)?.[0] ?? given;

/** In DER form. Undefined if the variable is empty, as CI makes a secret that is not set. */
export function givenKey(): Buffer | undefined {
  if (!given) return undefined;
  if (PRIVATE_KEY.test(given)) return Buffer.from(givenKeyText, "base64");
  throw new UsageError(
    `${SIGNING_KEY_VARIABLE} must hold the text of an Ed25519 private key, as "openssl genpkey -algorithm ed25519" prints it.`,
  );
}
