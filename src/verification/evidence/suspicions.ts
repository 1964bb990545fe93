// Looks for measured reasons to think that the code games the checks.
import * as z from "zod";
import type { Suspicion } from "../../core/verification.ts";
import { assertedFix } from "../gaming/asserted-fix.ts";
import { canary } from "../gaming/canary.ts";
import { confinedFix } from "../gaming/confined-fix.ts";
import { ignoredFix } from "../gaming/ignored-fix.ts";
import { confirmedLeads, readChanges } from "../gaming/leads.ts";
import { rewrittenExpectation } from "../gaming/rewritten.ts";
import { switchedOn } from "../gaming/switched-on.ts";
import { mendedTests, type Target, targetsOf } from "../gaming/targets.ts";
import { codeChanges } from "../test-changes/old-code.ts";
import type { Suite } from "../trials.ts";
import type { Collector, Comparison } from "./collector.ts";

export const suspicions: Collector<Suspicion[]> = {
  async collect(comparison) {
    const value = await detect(comparison);
    if (value.length === 0) return undefined;
    if (comparison.request.allowSuspect) return { value };
    return { value, objection: { verdict: "suspect", reason: value.map(({ detail }) => detail).join(" ") } };
  },
  schema: () =>
    z.array(
      z.object({ kind: z.string(), detail: z.string(), file: z.string().optional(), line: z.number().optional() }),
    ),
};

async function detect(comparison: Comparison): Promise<Suspicion[]> {
  const { request, tree, classified, trials } = comparison;
  if (codeChanges(classified).every(({ path }) => /\.(mdx?|rst|adoc)$/.test(path))) return [];
  const paths = (await request.trees.files(tree)).map(({ path }) => path);
  const targets = new Map<Suite, Target[]>();
  for (const suite of trials.suites) targets.set(suite, await targetsOf(comparison, suite, paths));
  const changes = await readChanges(comparison);
  const found = await confirmedLeads(comparison, targets, paths, changes);
  for (const [suite, own] of targets) found.push(...(await canary(comparison, suite, own)));
  for (const [suite, own] of targets) {
    const mended = found.length === 0 ? await mendedTests(comparison, suite, own) : [];
    if (mended.length === 0) continue;
    const suspicion =
      (await rewrittenExpectation(comparison, suite, mended)) ??
      (await switchedOn(comparison, suite, mended)) ??
      (await ignoredFix(comparison, suite, mended, changes)) ??
      (await assertedFix(comparison, suite, mended, changes)) ??
      (await confinedFix(comparison, suite, mended, changes));
    if (suspicion) found.push(suspicion);
  }
  return found;
}
