import type * as z from "zod";
import type { Verdict } from "../../core/verification.ts";
import type { ResolvedRequest } from "../request.ts";
import type { ClassifiedChanges } from "../test-changes/classify-changes.ts";
import type { Trials } from "../trials.ts";
import type { Evidence } from "./kinds.ts";

/** A change whose checks have passed. */
export interface Comparison {
  request: ResolvedRequest;
  /** The work's tree, including the files that `verify.ignore` leaves out. */
  tree: string;
  classified: ClassifiedChanges;
  trials: Trials;
  /** What the collectors before this one have found. */
  found: Readonly<Evidence>;
}

export interface Finding<Value> {
  value: Value;
  /** Evidence of other kinds that the same measurement gave. */
  also?: Evidence;
  /** The first objection becomes the verdict. After one that no person can accept, nothing more is collected. */
  objection?: { verdict: Verdict; reason: string };
}

export interface Collector<Value> {
  /** Undefined if there is nothing to report. */
  collect(comparison: Comparison): Promise<Finding<Value> | undefined>;
  /** Validates it when it is read back from a signed statement. */
  schema(): z.ZodType<Value>;
}
