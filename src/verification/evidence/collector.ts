import type * as z from "zod";
import type { Verdict } from "../../core/verification.ts";
import type { ResolvedRequest } from "../request.ts";
import type { ClassifiedChanges } from "../test-changes/classify-changes.ts";
import type { Scratch } from "../test-changes/scratch-copy.ts";

/** A change whose checks have passed. */
export interface Comparison {
  request: ResolvedRequest;
  /** The work's tree, including the files that `verify.ignore` leaves out. */
  tree: string;
  classified: ClassifiedChanges;
  scratch: Scratch;
}

export interface Finding<Value> {
  value: Value;
  /** Becomes the verdict, and no further evidence is collected. */
  objection?: { verdict: Verdict; reason: string };
}

export interface Collector<Value> {
  /** Undefined if there is nothing to report. */
  collect(comparison: Comparison): Promise<Finding<Value> | undefined>;
  /** Validates it when it is read back from a signed statement. */
  schema(): z.ZodType<Value>;
}
