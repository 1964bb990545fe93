// The kinds of evidence that a verification holds beside its checks. The dashboard's page and every start load this
// file, so what needs git or a parser is in collectors.ts. A new field of Verification must be added to both.
import { clip, listOf } from "../../core/util/text.ts";
import type { Challenge, Hunk, TestId, Verification } from "../../core/verification.ts";
import { VERDICTS } from "../verdicts.ts";

type BasicField = "verdict" | "tree" | "changed_files" | "checks" | "reason" | "ignore" | "attestation";
export type EvidenceField = Exclude<keyof Verification, BasicField>;
export type EvidenceValues = { [Field in EvidenceField]: NonNullable<Verification[Field]> };
export type Evidence = Partial<EvidenceValues>;

interface EvidenceKind<Value> {
  /** Its name in the signed statement. That is a stored format, so the name never changes. */
  signedAs: string;
  /** A sentence for a person, if it is worth a look. */
  describe(value: Value, proven: boolean): string | false;
  /** Cuts its lists to `max` items, for a Temporal history. */
  shorten(value: Value, max: number): Value;
}

export const describeTest = ({ name, file }: TestId): string => (file && file !== name ? `${name} (${file})` : name);

export function describeHunk({ file, lines: [first, last] }: Hunk): string {
  return first === last ? `${file}:${first}` : `${file}:${first}-${last}`;
}

export function describeChallenge({ outcome, tests, reason = "" }: Challenge): string {
  const names = listOf(tests.map(describeTest));
  const sentences = {
    withstood: "A challenger wrote no test that the work fails.",
    mended: `A challenger's test failed, and the work was mended to pass it: ${names}.`,
    disputed: `The work fails a challenger's test: ${names}. The worker disputes that test: ${JSON.stringify(reason)}`,
    unanswered: `The work failed a challenger's test, which was neither kept and passed nor disputed: ${names}.`,
    unfinished: `The challenge was not finished. ${reason}`,
  };
  return sentences[outcome];
}

const MAX_SHORT_PATCH_CHARS = 4000;

const firstOf = <Item>(items: Item[], max: number): Item[] => items.slice(0, max);

/** In the order in which they are shown. */
export const EVIDENCE: { [Field in EvidenceField]: EvidenceKind<EvidenceValues[Field]> } = {
  shown_by: {
    signedAs: "shown_by",
    describe: (tests) => tests.length > 0 && `Fails without the change: ${listOf(tests.map(describeTest))}.`,
    shorten: firstOf,
  },
  not_run: {
    signedAs: "not_run",
    describe: (tests, proven) =>
      proven && `Tests that no longer run were accepted: ${listOf(tests.map(describeTest))}.`,
    shorten: firstOf,
  },
  suspicions: {
    signedAs: "accepted_suspicions",
    describe: (found, proven) => proven && `A suspicion was accepted. ${found.map(({ detail }) => detail).join(" ")}`,
    shorten: firstOf,
  },
  challenge: {
    signedAs: "challenge",
    describe: describeChallenge,
    shorten: ({ tests, patch, ...rest }, max) => ({
      ...rest,
      tests: firstOf(tests, max),
      ...(patch && { patch: clip(patch, MAX_SHORT_PATCH_CHARS) }),
    }),
  },
  untested: {
    signedAs: "untested",
    describe: (hunks) => hunks.length > 0 && `No test notices the change at ${listOf(hunks.map(describeHunk))}.`,
    shorten: firstOf,
  },
  untried: {
    signedAs: "untried",
    describe: (hunks) => `It is not known whether a test notices the change at ${listOf(hunks.map(describeHunk))}.`,
    shorten: firstOf,
  },
  changed_assertions: {
    signedAs: "changed_assertions",
    // They are shown side by side, which one sentence cannot do.
    describe: () => false,
    shorten: firstOf,
  },
  suppressions: {
    signedAs: "suppressions",
    describe(suppressions) {
      const marks = suppressions.map(({ file, mark }) => `\`${mark}\` in ${file}`);
      return marks.length > 0 && `The change adds what can hide a fault from the checks: ${listOf(marks)}.`;
    },
    shorten: firstOf,
  },
  new_tests: {
    signedAs: "new_tests",
    describe(groups) {
      const files = groups.filter((group) => group.on_old_code === "passes").flatMap((group) => group.files);
      return files.length > 0 && `The new tests in ${listOf(files)} pass on the old code too.`;
    },
    shorten: (groups, max) => groups.map((group) => ({ ...group, files: group.files.slice(0, max) })),
  },
  changed_tests: {
    signedAs: "accepted_tests",
    // Until they are accepted, the verdict's reason names them.
    describe: (files, proven) => proven && `Changed tests were accepted: ${listOf(files)}.`,
    shorten: firstOf,
  },
  left_out: {
    signedAs: "left_out",
    // They are shown with the ignore globs.
    describe: () => false,
    shorten: firstOf,
  },
  unconfined: {
    signedAs: "unconfined",
    describe: () => "The work ran without a sandbox, so it could have read the signing key.",
    shorten: (flag) => flag,
  },
};

export const EVIDENCE_FIELDS = Object.keys(EVIDENCE) as EvidenceField[];

/** The evidence in a statement that has been validated. */
export function fromSignedNames(signed: Record<string, unknown>): Evidence {
  return Object.fromEntries(EVIDENCE_FIELDS.map((field) => [field, signed[EVIDENCE[field].signedAs]]));
}

export function describeEvidence(evidence: Evidence, proven: boolean): string[] {
  function describe<Field extends EvidenceField>(field: Field) {
    const value = evidence[field];
    return (value && EVIDENCE[field].describe(value, proven)) || [];
  }
  return EVIDENCE_FIELDS.flatMap(describe);
}

/** What is worth a person's look and does not affect the verdict. */
export function remarksOn(verification: Verification): string[] {
  return describeEvidence(verification, VERDICTS[verification.verdict].proven);
}

export function shortenEvidence(evidence: Evidence, max: number): Evidence {
  const short: Evidence = {};
  function shorten<Field extends EvidenceField>(field: Field) {
    const value = evidence[field];
    if (value) short[field] = EVIDENCE[field].shorten(value, max);
  }
  EVIDENCE_FIELDS.forEach(shorten);
  return short;
}
