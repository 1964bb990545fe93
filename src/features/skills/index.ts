// What the CLI and the dispatcher's workers use.
import type { Config } from "../../config/types.ts";
import type { SkillOptions } from "./skill.ts";

export { BUILTIN_SKILLS } from "./builtin.ts";
export { fill } from "./placeholders.ts";
export { findSkill, type Skill } from "./skill.ts";
export { skillUseTopic } from "./topic.ts";

export async function loadSkills(config: Config, options: SkillOptions) {
  return (await import("./extension.ts")).loadSkills(config, options);
}
