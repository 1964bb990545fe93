import type { Place } from "../../core/services.ts";
import type { OfferedMode, PermissionDecision } from "../../core/tools/call.ts";
import type { PermissionMode } from "../../core/tools/permission-mode.ts";
import { oneLine } from "../../core/util/text.ts";
import type { Environment, Processes } from "../../platform/process/spawn.ts";
import { quoted } from "../../platform/shell/quote.ts";
import type { Checkouts } from "./rules/checkouts.ts";
import type { Rule } from "./rules/rules.ts";

/** The folders that a path rule can be relative to. */
export interface BaseFolders {
  cwd: string;
  home: string;
  /** The workspace and the additional directories, by their real paths. */
  working: string[];
  /** The folders that the project's settings are read from. */
  projectDirs: readonly string[];
  /** A function, so that a session without path rules never has to find them on disk. */
  checkouts(): Checkouts;
}

/** The folders that rules and modes refer to. */
export interface Locations extends BaseFolders {
  /**
   * Folders that are readable besides the workspace: plugins and the session's state. Calling it may create the state.
   */
  readable(): string[];
  /** Skill folders. They are readable, and so is whatever their links lead to. */
  skills: string[];
  /** The parts of the session's state that the agent may write to. */
  scratch(): string[];
  /** Settings, hooks and their scripts. */
  own(): Promise<string[]>;
}

/** All that a permission decision depends on, at one moment. */
export interface Policy {
  mode: PermissionMode;
  rules: readonly Rule[];
  locations: Locations;
  env: Environment;
  attended: boolean;
  /** Where the command that is being judged will run. */
  place?: Place;
  /** Starts programs as the model's commands are started, so within the sandbox if there is one. */
  processes(): Processes;
}

export const ALLOW: PermissionDecision = { decision: "allow" };

/** The decision of the strictest deny or ask rule among those that matched. */
export function denyOrAsk(matched: readonly Rule[]): PermissionDecision | undefined {
  const rule = matched.find(({ kind }) => kind === "deny") ?? matched.find(({ kind }) => kind === "ask");
  if (!rule) return undefined;
  const named = `The ${rule.kind} rule ${rule.text} of ${rule.source}`;
  if (rule.kind === "deny") return { decision: "deny", reason: `${named} forbids this. Do not try another way.` };
  return { decision: "ask", reason: `${named} requires approval for this, in every mode.` };
}

/** Plan mode's decision on a call that may change something. Only a person can make an exception. */
export function whilePlanning({ mode, attended }: Policy, writes: boolean): PermissionDecision | undefined {
  if (mode !== "plan") return undefined;
  if (attended && !writes) return { decision: "ask", reason: "Plan mode is on, and this may change something." };
  return { decision: "deny", reason: "Plan mode is on, so only reading is allowed. Give your plan to ExitPlanMode." };
}

/** Why approval is needed, and the rules or the flag that would allow the call without it. */
export interface MissingApproval {
  why: string;
  rules: string[];
  flag?: string;
  /** A warning for the approval prompt, about something that is easy to miss in the call itself. */
  caution?: string;
  /** A mode that would let the call through. */
  mode?: OfferedMode;
}

export function needsApproval({ why, rules, flag, caution, mode }: MissingApproval): PermissionDecision {
  const unique = [...new Set(rules)];
  const byRule = `--allowedTools ${unique.map((rule) => quoted(oneLine(rule, 200))).join(" ")}`;
  const reason = `${why} The user can allow it with ${flag ? `${flag} or ` : ""}${byRule}.`;
  return { decision: "open", reason, caution, mode, rules: unique };
}
