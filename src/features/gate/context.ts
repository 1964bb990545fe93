import type { Host } from "../../core/extension.ts";
import type { CheckPlan } from "../../verification/index.ts";
import type { ChangeTracker } from "./change-tracker.ts";
import type { NamedChecks } from "./named-checks.ts";
import type { GateOptions } from "./options.ts";
import type { RunState } from "./run-state.ts";
import type { SendBack } from "./send-back.ts";
import type { Strays } from "./strays.ts";

/** What commands can do with checks in the background. Each returns whether there was anything to act on. */
export interface RunningChecks {
  readonly isChecking: boolean;
  readonly isPending: boolean;
  readonly awaitsPermission: boolean;
  /** A pause with a name outlasts prompts, until it is resumed or a new claim is made. */
  pause(name?: string): Promise<boolean>;
  resume(name?: string): boolean;
  stop(): Promise<boolean>;
  restart(): Promise<boolean>;
}

/** What the parts of one session's gate share. */
export interface GateContext {
  host: Host;
  options: GateOptions;
  tracker: ChangeTracker;
  named: NamedChecks;
  /** Replaced as each run ends. */
  run: RunState;
  plan(): CheckPlan;
  /** A run keeps the checks that it began with, until this is called. */
  replan(): void;
  sendBack: SendBack;
  strays: Strays;
  /** The runs whose detected command was permitted, so that no later round asks again. */
  permitted: Set<string>;
  /** By the id of a call that ran as a check: its command. */
  ownRuns: Map<string, string>;
  /** Those of the model's runs of a check that go on. One that the user sent to the background outlasts its call. */
  unfinishedRuns: Set<Promise<unknown>>;
  /** The calls that the user approved, and whether they have put off the question about a detected check. */
  consent: { approvedCalls: Set<string>; isPostponed: boolean };
  /** Set once checks have gone to the background. */
  background?: RunningChecks;
  /** Set in the context of a background job. */
  inBackground?: true;
}
