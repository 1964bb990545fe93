// How each kind of evidence in kinds.ts is collected.
import * as z from "zod";
import type { Verification } from "../../core/verification.ts";
import { changedTests } from "./changed-tests.ts";
import type { Collector, Comparison } from "./collector.ts";
import type { Evidence, EvidenceField, EvidenceValues } from "./kinds.ts";
import { newTests } from "./new-tests.ts";
import { suppressions } from "./suppressions.ts";

/** In the order in which they run. */
export const COLLECTORS: { [Field in EvidenceField]: Collector<EvidenceValues[Field]> } = {
  changed_tests: changedTests,
  new_tests: newTests,
  suppressions,
  // Only the dispatcher knows this, and adds it to every verdict.
  unconfined: { collect: async () => undefined, schema: () => z.literal(true) },
};

/** The evidence, with a verdict and its reason if a collector objects. */
export async function collectEvidence(comparison: Comparison): Promise<Partial<Verification>> {
  const evidence: Evidence = {};
  async function collect<Field extends EvidenceField>(field: Field) {
    const finding = await COLLECTORS[field].collect(comparison);
    if (finding) evidence[field] = finding.value;
    return finding?.objection;
  }
  for (const field of Object.keys(COLLECTORS) as EvidenceField[]) {
    const objection = await collect(field);
    if (objection) return { ...evidence, ...objection };
  }
  return evidence;
}
