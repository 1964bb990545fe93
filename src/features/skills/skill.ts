import type { Plugin, Scope } from "../../config/types.ts";
import type { Effort } from "../../core/model/model.ts";
import type { HookSource } from "../../core/services.ts";

export interface BuiltinSkill {
  name: string;
  description: string;
  body: string;
  /** With `false` only the user can start it, and it adds nothing to a request until then. */
  modelInvocable?: boolean;
}

export interface SkillOptions {
  /** Skills that the host brings. A skill of the user's with the same name replaces one. */
  builtinSkills?: readonly BuiltinSkill[];
  /** The only skills that the model is shown and may load, by name. The user can still start any. */
  modelSkills?: readonly string[];
  /** @internal The model must use these, so it may invoke them even if they set `disable-model-invocation`. */
  requiredSkills?: readonly string[];
}

export interface Skill extends BuiltinSkill {
  kind: "skill" | "command";
  scope: Scope;
  path: string;
  aliases: string[];
  /** False if its shell commands may not run. Its `allowedTools` and `hooks` are then left out too. */
  trusted: boolean;
  /** Whether the setting disableSkillShellExecution keeps its shell commands from running. */
  shellDisabled?: boolean;
  modelInvocable: boolean;
  userInvocable: boolean;
  argumentHint?: string;
  /** Names for the arguments, in order. */
  argumentNames?: string[];
  allowedTools?: string[];
  disallowedTools?: string[];
  hooks?: HookSource;
  model?: string;
  effort?: Effort;
  /** Whether it runs in a child, of the type `agent`. */
  forks?: boolean;
  agent?: string;
  plugin?: Plugin;
}

/** A name comes before another skill's alias. */
export function findSkill(skills: readonly Skill[], written: string): Skill | undefined {
  const name = written.trim().replace(/^\//, "").normalize();
  return skills.find((skill) => skill.name === name) ?? skills.find((skill) => skill.aliases.includes(name));
}
