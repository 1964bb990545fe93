import { createPublicKey, generateKeyPairSync } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { crypto, dsse } from "@sigstore/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { durableState } from "../../src/platform/state/state.ts";
import { seal, unseal } from "../../src/verification/attestation/envelope.ts";
import { attest } from "../../src/verification/attestation/store.ts";
import { workspace } from "../support/workspace.ts";

const tree = "ab".repeat(20);
const checks = [{ command: "시험 run", exit_code: 0, duration_ms: 1 }];
const verification = {
  verdict: "verified",
  shown_by: [{ name: "adds" }],
  tree,
  changed_files: [],
  checks,
  ignore: ["*.seen"],
};

test("sigstore's DSSE code verifies the envelope, which holds an in-toto test result about the tree", async () => {
  const { env, cwd } = workspace({}, { git: false });
  const state = durableState(env, cwd, "test");
  const { payloadType, payload, signatures } = JSON.parse((await attest(verification, state, cwd)).envelope);
  const key = createPublicKey(readFileSync(state.path("user", "keys", "attestation.pub")));
  const holds = (body) =>
    crypto.verify(dsse.preAuthEncoding(payloadType, body), key, Buffer.from(signatures[0].sig, "base64"));
  const body = Buffer.from(payload, "base64");

  expect([holds(body), holds(Buffer.from(String(body).replace("PASSED", "PASSEd")))]).toEqual([true, false]);
  expect(JSON.parse(String(body))).toMatchObject({
    _type: "https://in-toto.io/Statement/v1",
    subject: [
      {
        digest: { gitTree: tree },
        annotations: { verdict: "verified", shown_by: [{ name: "adds" }], ignore: ["*.seen"] },
      },
    ],
    predicateType: "https://in-toto.io/attestation/test-result/v0.1",
    predicate: { result: "PASSED", passedTests: ["시험 run"] },
  });
  expect(statSync(state.path("user", "keys", "attestation.key")).mode & 0o777).toBe(0o600);
  await expect(attest({ ...verification, verdict: "failed" }, state, cwd)).rejects.toThrow("cannot be attested");
});

test("any one changed byte damages an envelope", () => {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const envelope = seal(Buffer.from("statement"), privateKey);
  expect(unseal(envelope, [publicKey])).toMatchObject({ body: Buffer.from("statement") });
  expect(unseal(envelope, [generateKeyPairSync("ed25519").publicKey])).toEqual({ fault: "unknown key" });
  // The URL-safe alphabet is left out: DSSE takes it as another spelling of the same signature.
  const replacement = fc.constantFrom(...'aZ09+/= "{');
  const property = fc.property(fc.nat(envelope.length - 1), replacement, (at, char) => {
    fc.pre(envelope[at] !== char);
    expect(unseal(envelope.slice(0, at) + char + envelope.slice(at + 1), [publicKey])).toEqual({ fault: "damaged" });
  });
  fc.assert(property, { numRuns: 250 });
});
