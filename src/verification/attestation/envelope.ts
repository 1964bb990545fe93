// DSSE 1.0 with Ed25519.
import { createHash, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import * as z from "zod";

const PAYLOAD_TYPE = "application/vnd.in-toto+json";

/** An `unknown key` may be a colleague's. `damaged` means that the envelope is malformed or was altered. */
export type Opened = { body: Buffer; keyid: string } | { fault: "damaged" | "unknown key" };

function keyIdOf(publicKey: KeyObject): string {
  return createHash("sha256")
    .update(publicKey.export({ type: "spki", format: "der" }))
    .digest("hex");
}

/** Returns the envelope as one line of JSON. */
export function seal(body: Buffer, privateKey: KeyObject): string {
  const sig = sign(null, signedBytes(body), privateKey).toString("base64");
  const signatures = [{ keyid: keyIdOf(createPublicKey(privateKey)), sig }];
  return JSON.stringify({ payloadType: PAYLOAD_TYPE, payload: body.toString("base64"), signatures });
}

/** The `keyid` is not signed, so one that disagrees with the signature shows an alteration. */
export function unseal(text: string, trusted: readonly KeyObject[]): Opened {
  const envelope = parse(text);
  const body = envelope && decode(envelope.payload);
  if (!envelope || !body) return { fault: "damaged" };
  let fault: "damaged" | "unknown key" = "unknown key";
  for (const { keyid, sig } of envelope.signatures) {
    const signature = decode(sig);
    for (const key of trusted) {
      const holds = signature !== undefined && verify(null, signedBytes(body), key, signature);
      const isNamed = keyid === keyIdOf(key);
      if (holds && (isNamed || !keyid)) return { body, keyid: keyIdOf(key) };
      if (holds || isNamed) fault = "damaged";
    }
  }
  return { fault };
}

function signedBytes(body: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${body.length} `), body]);
}

function parse(text: string) {
  const signatures = z.array(z.strictObject({ keyid: z.string().optional(), sig: z.string() })).min(1);
  try {
    return z.object({ payloadType: z.literal(PAYLOAD_TYPE), payload: z.string(), signatures }).parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Standard or URL-safe. Node's decoder skips what it cannot read, which would let a changed byte through. */
function decode(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, "base64");
  const standard = bytes.toString("base64");
  const forms = [standard, standard.replaceAll("+", "-").replaceAll("/", "_")];
  return forms.some((form) => form === text || form.replace(/=+$/, "") === text) ? bytes : undefined;
}
