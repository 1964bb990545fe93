import { defineTopic } from "../../core/log/topic.ts";

export interface SkillUse {
  /** The skill's own name, whichever alias was used. */
  name: string;
  args: string;
  by: "model" | "user";
}

/** Logged for each use of a skill or command, in order. */
export const skillUseTopic = defineTopic<SkillUse>("skill-use");
