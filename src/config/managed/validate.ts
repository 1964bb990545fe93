// Managed settings are held to more than other files: no restriction in them may be lost unnoticed.
import { Unreadable } from "../json.ts";
import { nameOf, type ValidationIssue } from "../settings/parse-partial.ts";
import type { Problem } from "../types.ts";
import { ASK_ADMINISTRATOR } from "./files.ts";

/** Keys whose loss would let more through. */
const RESTRICTION =
  /^(permissions(?!\.(allow|additionalDirectories))|sandbox|hooks|env|providers|enabledPlugins|claudeMd|allow|denied|disable|strict|available)/;

/** Keys for Claude Code's own interface and updates, and for features that Gaffer does not have. */
const IRRELEVANT =
  /^(spinner|auto(Updates|Mode|Scroll)|(required)?(Min|Max)imumVersion|companyAnnouncements|feedback|theme|channels|allowedChannel|allowAllClaudeAi|plugin(Trust|Suggestion)|wslInherits|parentSettings|ssh|disable(AutoMode|RemoteControl|Artifact|ClaudeAi|DeepLink|Workflows|AgentView|Browser|Mobile))/i;

/**
 * Throws Unreadable if a restriction has a wrong value, or if the real policy is somewhere else.
 * Otherwise returns a warning that names all that Gaffer does not enforce.
 */
export function judgeManagedFlaws(flaws: readonly ValidationIssue[], path: string): Problem[] {
  for (const { place, expected } of flaws) {
    const key = nameOf(place);
    if (expected && RESTRICTION.test(key)) throw brokenPolicy(`${path} (${key})`, `${expected}.`);
    if (key === "policyHelper") {
      const message = "Gaffer cannot run the program that computes the policy, so no session starts.";
      throw new Unreadable(`${path} (${key})`, message, "Ask your administrator to put the policy in this file.");
    }
  }
  const keys = flaws.map(({ place }) => nameOf(place)).filter((key) => !IRRELEVANT.test(key));
  if (keys.length === 0) return [];
  const message = `Gaffer does not enforce these managed settings: ${keys.join(", ")}.`;
  return [{ path, message, fix: "Ask your administrator whether you may use Gaffer without them." }];
}

export function brokenPolicy(path: string, cause: string): Unreadable {
  return new Unreadable(path, `A managed restriction is broken, so no session starts: ${cause}`, ASK_ADMINISTRATOR);
}
