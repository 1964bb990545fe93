import type { KeyObject } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError, userErrorMessage } from "../../core/errors.ts";
import { readText, writeAtomically } from "../../platform/files/files.ts";
import { withLock } from "../../platform/files/lock.ts";
import type { State } from "../../platform/state/state.ts";

const PRIVATE = "attestation.key";
const PUBLIC = "attestation.pub";
const MAX_KEY_BYTES = 16_384;

/** Loaded on use, since it slows start-up. */
const crypto = () => process.getBuiltinModule("node:crypto");

/** This user's key, made on first use. */
export function signingKey(state: State): Promise<KeyObject> {
  const { createPrivateKey, createPublicKey, generateKeyPairSync } = crypto();
  const folder = state.dir("user", "keys");
  return withLock(join(folder, "lock"), () => {
    const path = join(folder, PRIVATE);
    if (!existsSync(path)) {
      writeAtomically(path, generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }));
    }
    const key = readKey(path, createPrivateKey);
    const shared = createPublicKey(key).export({ type: "spki", format: "pem" });
    if (readText(join(folder, PUBLIC)) !== shared) writeAtomically(join(folder, PUBLIC), shared, 0o644);
    return key;
  });
}

/** This user's own key, if there is one, and the others: each a PEM file's path, or its text. */
export function trustedKeys(state: State, others: readonly string[]): KeyObject[] {
  const own = [state.path("user", "keys", PRIVATE)].filter(existsSync);
  return [...own, ...others].map((source) => readKey(source, crypto().createPublicKey));
}

function readKey(source: string, parse: (pem: string) => KeyObject): KeyObject {
  const isText = source.includes("-----BEGIN");
  try {
    const pem = isText ? source : readText(source, MAX_KEY_BYTES);
    if (pem === undefined) throw new Error("there is no such file");
    const key = parse(pem.trim());
    if (key.asymmetricKeyType !== "ed25519") throw new Error(`its type is ${key.asymmetricKeyType}`);
    return key;
  } catch (error) {
    const name = isText ? "the given text" : source;
    throw new UsageError(
      `Cannot read a key from ${name}: ${userErrorMessage(error)}. It must be an Ed25519 key in PEM form.`,
    );
  }
}
