// The key that signs attestations on this machine, and the forms in which keys are written.
import type { KeyObject } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError, userErrorMessage } from "../../core/errors.ts";
import { readText, writeAtomically } from "../files/files.ts";
import { withLock } from "../files/lock.ts";
import type { State } from "../state/state.ts";
import { givenKey } from "./given-key.ts";

const PRIVATE = "attestation.key";
const PUBLIC = "attestation.pub";
const MAX_KEY_BYTES = 16_384;

/** An Ed25519 public key on one line: the base64 between the two markers of its PEM file. */
export const KEY_LINE = /^MCowBQYDK2VwAyEA[A-Za-z0-9+/]{43}=$/;

/** Loaded on use, since it slows start-up. */
const crypto = () => process.getBuiltinModule("node:crypto");

/** The variable's key, else this user's, which is made on first use. */
export async function signingKey(state: State): Promise<KeyObject> {
  return keyOfVariable() ?? keyOfUser(state);
}

/** The public halves of the variable's key and of this user's, where those exist. */
export function ownPublicKeys(state: State): KeyObject[] {
  const given = keyOfVariable();
  const stored = [state.path("user", "keys", PRIVATE)].filter(existsSync).map(readPublicKey);
  return given ? [crypto().createPublicKey(given), ...stored] : stored;
}

/** `source` is a key's line, the text of a PEM file, or that file's path. */
export function readPublicKey(source: string): KeyObject {
  const pem = KEY_LINE.test(source) ? `-----BEGIN PUBLIC KEY-----\n${source}\n-----END PUBLIC KEY-----` : source;
  return readKey(pem, crypto().createPublicKey);
}

/** The line of a key's public half. */
export function keyLineOf(key: KeyObject): string {
  const publicKey = key.type === "public" ? key : crypto().createPublicKey(key);
  return publicKey.export({ type: "spki", format: "der" }).toString("base64");
}

function keyOfVariable(): KeyObject | undefined {
  const key = givenKey();
  return key && crypto().createPrivateKey({ key, type: "pkcs8", format: "der" });
}

function keyOfUser(state: State): Promise<KeyObject> {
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
