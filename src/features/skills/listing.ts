// What the model is told of the skills before it uses one.

import { estimateTokens } from "../../core/model/tokens.ts";
import { oneLine } from "../../core/util/text.ts";
import type { Skill } from "./skill.ts";

const SHARE_OF_WINDOW = 0.02;
/** Tried in turn until the listing fits. At 0, only names are left. */
const DESCRIPTION_LENGTHS = [1536, 800, 400, 250, 160, 100, 60, 30, 0];
const HEADING = "Skills. When one fits the task, load it with the Skill tool before you start.";

export function listingLine({ name, description }: Skill, maxChars = 1536): string {
  return description && maxChars > 0 ? `- ${name}: ${oneLine(description, maxChars)}` : `- ${name}`;
}

/** Descriptions are shortened before any skill is left out. `window` is the model's, in tokens. */
export function skillListing(all: readonly Skill[], window: number): string {
  const skills = all.filter((skill) => skill.modelInvocable);
  if (skills.length === 0) return "";
  const budget = window * SHARE_OF_WINDOW;
  /** The lines that fit, in order. */
  const fit = (maxChars: number, reserved = "") => {
    const lines: string[] = [];
    let tokens = estimateTokens(`${HEADING}\n${reserved}`);
    for (const skill of skills) {
      const line = listingLine(skill, maxChars);
      tokens += estimateTokens(`${line}\n`);
      if (tokens > budget) break;
      lines.push(line);
    }
    return lines;
  };
  /** A cheap first test: by our estimate, a token is always less than four characters. */
  const mayFit = (maxChars: number) =>
    skills.reduce((sum, skill) => sum + skill.name.length + Math.min(skill.description.length, maxChars), 0) <
    budget * 4;
  for (const maxChars of DESCRIPTION_LENGTHS.filter(mayFit)) {
    const lines = fit(maxChars);
    if (lines.length === skills.length) return [HEADING, ...lines].join("\n");
  }
  const more = (amount: number) => `${amount} more are not listed. Call Skill with a keyword to find them.`;
  const lines = fit(0, more(skills.length));
  return [HEADING, ...lines, more(skills.length - lines.length)].join("\n");
}
