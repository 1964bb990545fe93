// Looks for measured reasons to think that the code games the checks.
import * as z from "zod";
import type { Suspicion } from "../../core/verification.ts";
import type { Collector, Comparison } from "./collector.ts";

const DETECTORS: ((comparison: Comparison) => Promise<Suspicion[]>)[] = [];

export const suspicions: Collector<Suspicion[]> = {
  async collect(comparison) {
    const value: Suspicion[] = [];
    for (const detect of DETECTORS) value.push(...(await detect(comparison)));
    if (value.length === 0) return undefined;
    if (comparison.request.allowSuspect) return { value };
    return { value, objection: { verdict: "suspect", reason: value.map(({ detail }) => detail).join(" ") } };
  },
  schema: () =>
    z.array(
      z.object({ kind: z.string(), detail: z.string(), file: z.string().optional(), line: z.number().optional() }),
    ),
};
