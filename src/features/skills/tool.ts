import * as z from "zod";
import { defineTool, type Tool } from "../../core/tools/tool.ts";
import { listingLine } from "./listing.ts";
import { findSkill, type Skill } from "./skill.ts";

const MAX_SUGGESTIONS = 10;

/** `use` returns a child's report, or nothing if the body has entered the conversation. */
export function skillTool(
  skills: readonly Skill[],
  use: (skill: Skill, args: string, signal: AbortSignal) => Promise<string | undefined>,
): Tool {
  const usable = (name: string): Skill => {
    const skill = findSkill(skills, name);
    if (skill?.modelInvocable) return skill;
    throw new Error(
      skill ? `Only the user can start ${skill.name}, by typing /${skill.name}.` : unknownSkillMessage(skills, name),
    );
  };
  return defineTool({
    name: "Skill",
    description: "Loads a skill's instructions, for you to follow.",
    schema: z.object({ skill: z.string().describe("Its name"), args: z.string().optional() }),
    effect: "session",
    // Rules and hooks see one name, whichever alias the model used.
    normalize: (input) => ({ ...input, skill: findSkill(skills, input.skill)?.name ?? input.skill }),
    subject: (input) => ({ name: input.skill }),
    preview: async (input) => void usable(input.skill),
    async run({ skill: name, args = "" }, { signal }) {
      const report = await use(usable(name), args.trim(), signal);
      const content = report ?? `Loaded ${name}. Its instructions follow.`;
      return { content, data: { success: true, commandName: name } };
    },
  });
}

/** The error for an unknown name lists similar skills, so the model can also find those left out of the listing. */
function unknownSkillMessage(skills: readonly Skill[], name: string): string {
  const words = name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const hits = (text: string) => words.filter((word) => text.toLowerCase().includes(word)).length;
  const ranked = skills
    .filter((skill) => skill.modelInvocable)
    .map((skill) => ({ skill, score: 3 * hits(skill.name) + hits(skill.description) }))
    .sort((a, b) => b.score - a.score);
  const lines = ranked.slice(0, MAX_SUGGESTIONS).map(({ skill }) => listingLine(skill, 160));
  return [`There is no skill named ${name}. The closest:`, ...lines].join("\n");
}
