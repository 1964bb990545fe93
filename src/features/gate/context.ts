import type { Host } from "../../core/extension.ts";
import type { CheckPlan } from "../../verification/index.ts";
import type { ChangeTracker } from "./change-tracker.ts";
import type { GateOptions } from "./options.ts";

/** What the parts of one session's gate share. */
export interface GateContext {
  host: Host;
  options: GateOptions;
  tracker: ChangeTracker;
  plan(): CheckPlan;
  /** The runs whose detected command was permitted, so that no later round asks again. */
  permitted: Set<string>;
  /** By the id of a call that ran as a check: its command. */
  ownRuns: Map<string, string>;
}
