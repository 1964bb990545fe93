// Turns what a settings file holds into settings, and says what had to be left out.
import { isObject, type JsonObject } from "../../core/util/json.ts";
import { joinValues } from "../json.ts";
import { brokenPolicy, judgeManagedFlaws } from "../managed/validate.ts";
import { isMisspelling } from "../spelling.ts";
import type { Layer, Report, Settings } from "../types.ts";
import { translated } from "./claude-spellings.ts";
import { nameOf, parsePartial, type ValidationIssue } from "./parse-partial.ts";
import { ruleProblem } from "./rule-syntax.ts";
import { settingsSchema } from "./schema.ts";

type Source = Omit<Layer, "settings">;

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
  "permissions.": ["deny", "ask", "disableBypassPermissionsMode"],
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
  [/^apiKeyHelper$/, "Put the key into an environment variable."],
];

/** Returns a checker, so that one schema serves all the files of a session. It throws Unreadable for a broken policy. */
export function settingsChecker(report: Report): (raw: JsonObject, source: Source) => Settings {
  const schema = settingsSchema();
  return ({ $schema: _, ...raw }, source) => {
    const meant = withGuardsAsMeant(raw, "", source.path, report);
    const { value: settings = {}, flaws } = parsePartial(schema, translated(meant, source, report));
    const known = Object.keys(schema.shape);
    if (source.scope === "managed") report.problems.push(...judgeManagedFlaws(flaws, source.path));
    else for (const flaw of flaws) reportFlaw(flaw, known, source.path, report);
    dropBadRules(settings, source, report);
    return settings;
  };
}

function withGuardsAsMeant(section: JsonObject, prefix: string, path: string, report: Report): JsonObject {
  const guards = GUARD_KEYS[prefix];
  if (!guards) return section;
  const values = new Map<string, unknown>();
  for (const [written, value] of Object.entries(section)) {
    const key = guards.find((guard) => isMisspelling(written, guard)) ?? written;
    if (key !== written) {
      report.problems.push({
        path: `${path} (${prefix}${written})`,
        message: `Read as "${key}".`,
        fix: "Correct the key.",
      });
    }
    const inner = isObject(value) ? withGuardsAsMeant(value, `${prefix}${key}.`, path, report) : value;
    values.set(key, joinValues(values.get(key), inner));
  }
  return Object.fromEntries(values);
}

function reportFlaw(flaw: ValidationIssue, known: string[], path: string, report: Report): void {
  const fix = fixFor(flaw, known);
  const place = `${path} (${nameOf(flaw.place)})`;
  const message = flaw.expected ? `Skipped: ${flaw.expected}.` : "Skipped: Gaffer has no such setting.";
  if (fix) report.problems.push({ path: place, message, fix });
  else report.remarks.push({ path: place, message, fix: "Nothing to do if it is meant for another tool." });
}

/** Undefined for a key that is most likely one of Claude Code's own, of which there are many. */
function fixFor({ place, expected }: ValidationIssue, known: string[]): string | undefined {
  if (expected) return "Correct the value.";
  if (place.length > 1) return "Correct the key or remove it; settings.schema.json lists the keys.";
  const key = String(place[0]);
  const meant = known.find((name) => isMisspelling(key, name));
  return meant ? `Did you mean "${meant}"?` : MISPLACED.find(([pattern]) => pattern.test(key))?.[1];
}

function dropBadRules({ permissions }: Settings, { path, scope }: Source, { problems }: Report): void {
  for (const list of RULE_LISTS) {
    if (!permissions?.[list]) continue;
    permissions[list] = permissions[list].filter((rule) => {
      const problem = ruleProblem(rule);
      if (problem && scope === "managed" && list !== "allow")
        throw brokenPolicy(`${path} (permissions.${list})`, problem);
      const fix = "Correct the rule.";
      if (problem) problems.push({ path: `${path} (permissions.${list})`, message: `Skipped: ${problem}`, fix });
      return !problem;
    });
  }
}
