// How each kind of evidence in kinds.ts is collected.
import * as z from "zod";
import type { Verification } from "../../core/verification.ts";
import { passingVerdict, VERDICTS } from "../verdicts.ts";
import { changedTests } from "./changed-tests/index.ts";
import type { Collector, Comparison, Finding } from "./collector.ts";
import type { Evidence, EvidenceField, EvidenceValues } from "./kinds.ts";
import { notRun } from "./not-run.ts";
import { hunks } from "./schemas.ts";
import { shownBy } from "./shown-by.ts";
import { suppressions } from "./suppressions.ts";
import { suspicions } from "./suspicions.ts";
import { untested } from "./untested.ts";

/** For evidence that another collector, or the caller, supplies. */
const supplied = <Value>(schema: () => z.ZodType<Value>): Collector<Value> => ({
  collect: async () => undefined,
  schema,
});

/** In the order in which they run. */
export const COLLECTORS: { [Field in EvidenceField]: Collector<EvidenceValues[Field]> } = {
  not_run: notRun,
  changed_tests: changedTests,
  changed_assertions: supplied(() =>
    z.array(z.object({ file: z.string(), line: z.number(), before: z.string(), after: z.string() })),
  ),
  shown_by: shownBy,
  new_tests: supplied(() =>
    z.array(z.object({ files: z.array(z.string()), on_old_code: z.enum(["fails", "passes", "unknown"]) })),
  ),
  suspicions,
  suppressions,
  untested,
  untried: supplied(hunks),
  challenge: supplied(() =>
    z.object({
      outcome: z.enum(["withstood", "mended", "disputed", "unanswered", "unfinished"]),
      tests: z.array(z.object({ name: z.string(), file: z.string().optional(), message: z.string().optional() })),
      reason: z.string().optional(),
      patch: z.string().optional(),
    }),
  ),
  left_out: supplied(() => z.array(z.object({ file: z.string(), id: z.string() }))),
  unconfined: supplied(() => z.literal(true)),
};

/** The evidence, and the verdict that follows from it. */
export async function collectEvidence(
  comparison: Omit<Comparison, "found">,
): Promise<Evidence & Pick<Verification, "verdict" | "reason">> {
  const found: Evidence = {};
  async function collect<Field extends EvidenceField>(field: Field) {
    const finding = await COLLECTORS[field].collect({ ...comparison, found });
    if (finding) Object.assign(found, { [field]: finding.value }, finding.also);
    return finding?.objection;
  }
  const objections: NonNullable<Finding<unknown>["objection"]>[] = [];
  const all = Object.keys(COLLECTORS) as EvidenceField[];
  for (const field of comparison.request.judgedAgain ? (["changed_tests"] as const) : all) {
    const objection = await collect(field);
    if (objection && !VERDICTS[objection.verdict].acceptable) return { ...found, ...objection };
    if (objection) objections.push(objection);
  }
  const [first] = objections;
  if (!first) return { ...found, verdict: passingVerdict(found) };
  // To accept the verdict is to accept every objection, so the reason gives them all.
  return { ...found, verdict: first.verdict, reason: objections.map(({ reason }) => reason).join(" ") };
}
