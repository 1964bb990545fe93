import type { Content } from "../model/message.ts";
import type { CallDescription } from "./describe.ts";
import type { Effect, Subject, Tool } from "./tool.ts";

/** A call whose input has passed the tool's schema. */
export interface Call {
  id: string;
  name: string;
  input: Record<string, unknown>;
  tool: Tool;
  effect: Effect;
  subject?: Subject;
  /** The harness only asks whether it would be permitted. The tool does not run. */
  hypothetical?: true;
}

/** The permission modes that an approval can offer, since they would have let its call through. */
export type OfferedMode = "acceptEdits" | "auto";

/**
 * What one rule or extension says about a call. From strictest down: `deny`; `ask`, which no `allow` overrides;
 * `allow`; and `open`, which needs approval unless someone else allows the call.
 */
export interface PermissionDecision {
  decision: "deny" | "ask" | "allow" | "open";
  reason?: string;
  /** @internal With `open`: what a person should know before a yes. The `reason` is for when no one can be asked. */
  caution?: string;
  /** @internal Allow rules that would cover such calls from now on. */
  rules?: string[];
  /** @internal A mode in which the call would need no approval. */
  mode?: OfferedMode;
}

/** The stage of the pipeline at which a call ended. Only `run` means that the tool ran. */
export type Stage = "schema" | "rules" | "hook" | "approval" | "skipped" | "run";

export interface CallResult extends CallDescription {
  id: string;
  name: string;
  input: Record<string, unknown>;
  stage: Stage;
  content: Content[];
  isError: boolean;
  durationMs: number;
  data?: unknown;
  final?: boolean;
  pending?: boolean;
}

const STRICTEST_FIRST = ["deny", "ask", "allow", "open"] as const;

export function strictest(decisions: readonly (PermissionDecision | undefined)[]): PermissionDecision | undefined {
  for (const decision of STRICTEST_FIRST) {
    const found = decisions.find((one) => one?.decision === decision);
    if (found) return found;
  }
  return undefined;
}

export function wasDenied({ stage }: CallResult): boolean {
  return stage === "rules" || stage === "hook" || stage === "approval";
}
