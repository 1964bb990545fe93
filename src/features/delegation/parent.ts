// What a child may ask of the session that started it. Arguments and answers are JSON, as they may cross a pipe.
import type { Call, CallResult, Ruling } from "../../core/call.ts";
import type { HookSource } from "../../core/links.ts";
import type { PermissionMode } from "../../core/mode.ts";

export type CallFacts = Omit<Call, "tool">;

/** The seams of the same names, for guards that live in the parent. A throw denies the call. */
export interface Guards {
  judge(call: CallFacts): Promise<Ruling | undefined>;
  beforeTool(call: CallFacts): Promise<(Partial<Ruling> & { input?: Record<string, unknown> }) | undefined>;
  /** Only for calls that can change files. */
  beforeRun(call: CallFacts): Promise<void>;
  afterTool(done: { call: CallFacts; result: CallResult }): Promise<CallResult | undefined>;
}

export interface Parent extends Guards {
  /** What can change while the child is open. `granted` are allow rules, of which a skill's end with its run. */
  standing(): Promise<{ mode: PermissionMode; hooks: HookSource[]; granted: string[] }>;
}
