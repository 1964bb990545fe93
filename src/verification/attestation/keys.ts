import type { KeyObject } from "node:crypto";
import { ownPublicKeys, readPublicKey } from "../../platform/secrets/signing-key.ts";
import type { State } from "../../platform/state/state.ts";

/** This machine's own keys, and the others: each a key's line, a PEM file's path, or its text. */
export function trustedKeys(state: State, others: readonly string[]): KeyObject[] {
  return [...ownPublicKeys(state), ...others.map(readPublicKey)];
}
