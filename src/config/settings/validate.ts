// Turns what a settings file holds into settings, and says what had to be left out.
import { isObject, type JsonObject } from "../../core/util/json.ts";
import { joinValues } from "../json.ts";
import { brokenPolicyError, checkManagedIssues } from "../managed/validate.ts";
import { isMisspelling } from "../spelling.ts";
import type { Diagnostics, LayerSource, Settings } from "../types.ts";
import { translateClaudeSettings } from "./claude-spellings.ts";
import { formatPath, parsePartial, type ValidationIssue } from "./parse-partial.ts";
import { ruleProblem } from "./rule-syntax.ts";
import { settingsSchema } from "./schema.ts";

const RULE_LISTS = ["allow", "ask", "deny"] as const;

/** By section, the keys that count even when misspelt, since to skip one would drop a guard. */
const GUARD_KEYS: Record<string, string[]> = {
  "": [
    "permissions",
    "hooks",
    "sandbox",
    "allowedMcpServers",
    "deniedMcpServers",
    "allowManagedHooksOnly",
    "allowManagedMcpServersOnly",
    "allowManagedPermissionRulesOnly",
  ],
  "permissions.": ["deny", "ask", "disableBypassPermissionsMode", "disableAutoMode"],
  "sandbox.": ["enabled", "mode", "network", "filesystem", "unreadable", "readOnly"],
  "sandbox.filesystem.": ["denyRead", "denyWrite"],
};

/** Keys that hold a guard or a server, but in the wrong place, and where they belong. */
const MISPLACED: [RegExp, string][] = [
  [/^(allow|ask|deny|defaultMode|additionalDirectories)$/, 'Move it into "permissions".'],
  [/^(dis)?allowedTools$|^ignorePatterns$/, 'Write rules under "permissions".'],
  [/^(Pre|Post|Session|Subagent|UserPrompt|Stop|Notification)/, 'Move it into "hooks".'],
  [/^checks$/, 'Move it into "verify".'],
  [/^mcpServers$/, "Move it into .mcp.json."],
  [/^(aws|gcp)AuthRefresh$/, "Run that command yourself when the login has expired."],
  [/^awsCredentialExport$/, "Give your AWS profile a credential_process."],
];

const MISPLACED_GUARD = /^(ask|deny|disallowedTools|ignorePatterns|PreToolUse)$/;

/** Builds the schema once for all files. The checker throws ConfigFileError for an invalid managed restriction. */
export function settingsChecker(diagnostics: Diagnostics): (raw: JsonObject, source: LayerSource) => Settings {
  const schema = settingsSchema();
  return ({ $schema: _, ...raw }, source) => {
    const meant = correctGuardKeys(raw, "", source.path, diagnostics);
    const { value: settings = {}, issues } = parsePartial(schema, translateClaudeSettings(meant, source, diagnostics));
    const known = Object.keys(schema.shape);
    if (source.scope === "managed") diagnostics.problems.push(...checkManagedIssues(issues, source.path));
    else for (const issue of issues) reportIssue(issue, known, source.path, diagnostics);
    dropBadRules(settings, source, diagnostics);
    return settings;
  };
}

function correctGuardKeys(section: JsonObject, prefix: string, path: string, diagnostics: Diagnostics): JsonObject {
  const guards = GUARD_KEYS[prefix];
  if (!guards) return section;
  const values = new Map<string, unknown>();
  for (const [written, value] of Object.entries(section)) {
    const key = guards.find((guard) => isMisspelling(written, guard)) ?? written;
    if (key !== written) {
      diagnostics.problems.push({
        path: `${path} (${prefix}${written})`,
        message: `Read as "${key}".`,
        fix: "Correct the key.",
      });
    }
    const inner = isObject(value) ? correctGuardKeys(value, `${prefix}${key}.`, path, diagnostics) : value;
    values.set(key, joinValues(values.get(key), inner));
  }
  return Object.fromEntries(values);
}

function reportIssue(issue: ValidationIssue, known: string[], path: string, diagnostics: Diagnostics): void {
  const fix = fixFor(issue, known);
  const place = `${path} (${formatPath(issue.place)})`;
  const message = issue.expected ? `Skipped: ${issue.expected}.` : "Skipped: Gaffer has no such setting.";
  const key = String(issue.place[0]);
  const dropsGuard = GUARD_KEYS[""]?.includes(key) || MISPLACED_GUARD.test(key);
  if (fix) diagnostics.problems.push({ path: place, message, fix, dropsGuard });
  else diagnostics.remarks.push({ path: place, message, fix: "Nothing to do if it is meant for another tool." });
}

/** Undefined for a key that is most likely one of Claude Code's own, of which there are many. */
function fixFor({ place, expected }: ValidationIssue, known: string[]): string | undefined {
  if (expected) return "Correct the value.";
  if (place.length > 1) return "Correct the key or remove it; settings.schema.json lists the keys.";
  const key = String(place[0]);
  const meant = known.find((name) => isMisspelling(key, name));
  return meant ? `Did you mean "${meant}"?` : MISPLACED.find(([pattern]) => pattern.test(key))?.[1];
}

function dropBadRules({ permissions }: Settings, { path, scope }: LayerSource, { problems }: Diagnostics): void {
  for (const list of RULE_LISTS) {
    if (!permissions?.[list]) continue;
    permissions[list] = permissions[list].filter((rule) => {
      const problem = ruleProblem(rule);
      if (!problem) return true;
      const where = `${path} (permissions.${list})`;
      if (scope === "managed" && list !== "allow") throw brokenPolicyError(where, problem);
      problems.push({
        path: where,
        message: `Skipped: ${problem}`,
        fix: "Correct the rule.",
        dropsGuard: list !== "allow",
      });
      return false;
    });
  }
}
