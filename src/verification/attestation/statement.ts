// An in-toto test-result statement about a git tree.
import { createHash } from "node:crypto";
import * as z from "zod";
import type { Verification } from "../../core/verification.ts";
import { COLLECTORS } from "../evidence/collectors.ts";
import { EVIDENCE, EVIDENCE_FIELDS, type EvidenceField } from "../evidence/kinds.ts";

const TYPE = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE = "https://in-toto.io/attestation/test-result/v0.1";

/** What a statement says. */
export type Attested = NonNullable<ReturnType<typeof readStatement>>;

function bySignedName<Value>(valueFor: (field: EvidenceField) => Value): Record<string, Value> {
  return Object.fromEntries(EVIDENCE_FIELDS.map((field) => [EVIDENCE[field].signedAs, valueFor(field)]));
}

/**
 * The predicate has no field for commands, times or evidence, so those are annotations. `signer` is the public key, so
 * that another machine can name it. It is never a reason to trust the statement.
 */
export function statementOf(verification: Verification, signer: string): Buffer {
  const { verdict, tree, ignore = [], checks } = verification;
  const names = (flaky: boolean) => checks.filter((one) => !!one.flaky === flaky).map((one) => one.name ?? one.command);
  const annotations = {
    version: 1,
    verdict,
    ignore,
    time: new Date().toISOString(),
    signer,
    ...bySignedName((field) => verification[field]),
  };
  const predicate = {
    result: names(true).length > 0 ? "WARNED" : "PASSED",
    configuration: checks.map((check) => ({
      name: check.name ?? check.command,
      digest: { sha256: createHash("sha256").update(check.command).digest("hex") },
      annotations: check,
    })),
    passedTests: names(false),
    warnedTests: names(true),
    failedTests: [],
  };
  const subject = [{ name: "worktree", digest: { gitTree: tree }, annotations }];
  return Buffer.from(JSON.stringify({ _type: TYPE, subject, predicateType: PREDICATE_TYPE, predicate }));
}

/** Undefined for anything but a statement of ours that checks passed. */
export function readStatement(body: Buffer) {
  const subject = z.object({
    digest: z.object({ gitTree: z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/) }),
    annotations: z.object({
      version: z.literal(1),
      // Statements from before there were two passing verdicts have none. They say only that the checks passed.
      verdict: z.enum(["verified", "passed"]).default("passed"),
      ignore: z.array(z.string()),
      time: z.string(),
      ...bySignedName((field) => COLLECTORS[field].schema().optional()),
    }),
  });
  const check = z.object({
    command: z.string(),
    name: z.string().optional(),
    exit_code: z.literal(0),
    duration_ms: z.number(),
    output_sha256: z.string().optional(),
    tests: z.object({ passed: z.number(), failed: z.number(), skipped: z.number() }).optional(),
    flaky: z.literal(true).optional(),
    reused: z.literal(true).optional(),
  });
  const schema = z.object({
    _type: z.literal(TYPE),
    subject: z.tuple([subject]),
    predicateType: z.literal(PREDICATE_TYPE),
    predicate: z.object({
      result: z.enum(["PASSED", "WARNED"]),
      configuration: z.array(z.object({ annotations: check })).min(1),
    }),
  });
  try {
    const statement = schema.parse(JSON.parse(body.toString()));
    const [{ digest, annotations }] = statement.subject;
    const checks = statement.predicate.configuration.map((entry) => entry.annotations);
    return { tree: digest.gitTree, ...annotations, checks };
  } catch {
    return undefined;
  }
}
