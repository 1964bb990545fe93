// What the feature is given, and what it asks for when it starts a child.

import type { Agent } from "../../core/agent.ts";
import type { Extension, Host, Identity } from "../../core/extension.ts";
import type { Entry } from "../../core/log/log.ts";
import type { Budget } from "../../core/model/budget.ts";
import type { Model } from "../../core/model/model.ts";
import type { Approver } from "../../core/run/question.ts";
import type { Additions, HookSource, Services } from "../../core/services.ts";
import type { Call, CallResult, PermissionDecision } from "../../core/tools/call.ts";
import type { PermissionMode } from "../../core/tools/permission-mode.ts";
import type { ToolTraits } from "../../core/tools/tool.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import type { State } from "../../platform/state/state.ts";
import type { OwnPackages } from "../../verification/index.ts";
import type { AgentDefinition } from "./load-agents.ts";
import type { Mail } from "./mailbox.ts";
import type { Tier, WorkerStatus } from "./topics.ts";

/** How a teammate reaches its team. */
export interface Membership {
  name: string;
  team: string;
  /** Delivers its mail, old and new, until the returned function is called. */
  attach(host: Host): () => void;
  /** Returns what to tell the sender. */
  send(mail: Mail): string;
}

/** Which child to start. */
export interface ChildSpec extends Pick<WorkerStatus, "id" | "label" | "callId"> {
  kind: WorkerStatus["kind"] | "hook";
  tier?: Tier;
  definition: AgentDefinition;
  model: Model;
  isolated?: boolean;
  /** It belongs to no run: none waits for it, or stops it. Only this signal and the session's end do. */
  until?: AbortSignal;
  membership?: Membership;
  /** For a teammate that comes back: its last status, which names the session to resume. */
  earlier?: WorkerStatus;
  /** Holds its log if the parent stores nothing on disk. */
  entries?: Entry[];
}

export interface Launch {
  spec: ChildSpec;
  child: NonNullable<Identity["child"]>;
  /** If this session has been open before, it is resumed. */
  sessionId: string;
  /** Holds its log if the parent stores nothing on disk. */
  entries: Entry[];
  cwd: string;
  /** For a child in a worktree: the top of the checkout, and of its copy, and the packages that the copy gets. */
  moved?: { from: string; to: string; packages?: OwnPackages };
  guards: Guards;
  approver?: Approver;
  /** Makes a model charge the parent. */
  meter(model: Model): Model;
}

export interface SubagentDependencies {
  agents: readonly AgentDefinition[];

  services: Services;
  state: State;
  processes: Processes;
  /** Whether a copy of this file may be stored. */
  mayCopy(path: string): Promise<boolean>;
  budget?: Budget;
  /** Asked about each call of a child, as they are about the session's own. */
  guards: readonly Extension[];
  resolveModel(name: string): Promise<Model>;
  /** For an agent whose call and definition name no model. Without it, the agent inherits the session's. */
  defaultModel?: string;
  logPathOf(cwd: string, sessionId: string): string | undefined;
  launch(launch: Launch): Promise<Agent>;
}

export interface SubagentContext extends SubagentDependencies {
  host: Host;
}

// What a child may ask of the session that started it. Arguments and answers are JSON, as they may cross a pipe.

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
  /** What can change in the parent while the child is open, as of now. */
  currentPolicy(): Promise<{
    mode: PermissionMode;
    hooks: HookSource[];
    granted: string[];
    additions: Additions;
    /** The child's commands must run in the sandbox of the mode auto, even if its own mode is stricter. */
    confined: boolean;
  }>;
}
