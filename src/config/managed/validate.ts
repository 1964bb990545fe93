// Managed settings are checked more strictly than other files, so that no restriction is lost unnoticed.
import { ConfigFileError } from "../json.ts";
import { formatPath, type ValidationIssue } from "../settings/parse-partial.ts";
import type { Problem } from "../types.ts";
import { ASK_ADMINISTRATOR } from "./files.ts";

/** Keys that restrict something, and so cannot be skipped. */
const RESTRICTION =
  /^(permissions(?!\.(allow|additionalDirectories))|sandbox|hooks|env|providers|enabledPlugins|claudeMd|allow|denied|disable|strict|available)/;

/** Keys for Claude Code's own interface and updates, and for features that Gaffer does not have. */
const IRRELEVANT =
  /^(spinner|auto(Updates|Mode|Scroll)|(required)?(Min|Max)imumVersion|companyAnnouncements|feedback|theme|channels|allowedChannel|allowAllClaudeAi|plugin(Trust|Suggestion)|wslInherits|parentSettings|ssh|disable(AutoMode|RemoteControl|Artifact|ClaudeAi|DeepLink|Workflows|AgentView|Browser|Mobile))/i;

/**
 * Throws ConfigFileError if a restriction has a wrong value, or if the real policy is somewhere else.
 * Otherwise returns a warning that names all that Gaffer does not enforce.
 */
export function checkManagedIssues(issues: readonly ValidationIssue[], path: string): Problem[] {
  for (const { place, expected } of issues) {
    const key = formatPath(place);
    if (expected && RESTRICTION.test(key)) throw brokenPolicyError(`${path} (${key})`, `${expected}.`);
    if (key === "policyHelper") {
      const message = "Gaffer cannot run the program that computes the policy, so no session starts.";
      throw new ConfigFileError(`${path} (${key})`, message, "Ask your administrator to put the policy in this file.");
    }
  }
  const keys = issues.map(({ place }) => formatPath(place)).filter((key) => !IRRELEVANT.test(key));
  if (keys.length === 0) return [];
  const message = `Gaffer does not enforce these managed settings: ${keys.join(", ")}.`;
  return [{ path, message, fix: "Ask your administrator whether you may use Gaffer without them." }];
}

export function brokenPolicyError(path: string, cause: string): ConfigFileError {
  return new ConfigFileError(
    path,
    `A managed restriction is broken, so no session starts: ${cause}`,
    ASK_ADMINISTRATOR,
  );
}
