// What a child may ask of the session that started it. Arguments and answers are JSON, as they may cross a pipe.

import type { HookSource } from "../../core/services.ts";
import type { Call, CallResult, PermissionDecision } from "../../core/tools/call.ts";
import type { PermissionMode } from "../../core/tools/permission-mode.ts";
import type { ToolTraits } from "../../core/tools/tool.ts";

export type CallFacts = Omit<Call, "tool"> & { tool: ToolTraits };

/** The seams of the same names, for guards that live in the parent. A throw denies the call. */
export interface Guards {
  judge(call: CallFacts): Promise<PermissionDecision | undefined>;
  beforeTool(call: CallFacts): Promise<(Partial<PermissionDecision> & { input?: Record<string, unknown> }) | undefined>;
  /** Only for calls that can change files. */
  beforeRun(call: CallFacts): Promise<void>;
  afterTool(done: { call: CallFacts; result: CallResult }): Promise<CallResult | undefined>;
}

export interface Parent extends Guards {
  /** The parent's mode, added hooks and gained allow rules as of now. All can change while the child is open. */
  currentPolicy(): Promise<{ mode: PermissionMode; hooks: HookSource[]; granted: string[] }>;
}
