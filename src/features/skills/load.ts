// Skills and commands from every scope. A command is a skill in a single file.

import { type Definition, readDefinitions } from "../../config/definitions/read.ts";
import { objectOf, stringsOf } from "../../config/json.ts";
import { ruleProblem } from "../../config/settings/rule-syntax.ts";
import { isRestricted } from "../../config/trust/definitions.ts";
import type { Config, Diagnostics } from "../../config/types.ts";
import { EFFORTS } from "../../core/model/model.ts";
import { oneLine } from "../../core/util/text.ts";
import { type BuiltinSkill, findSkill, type Skill, type SkillOptions } from "./skill.ts";

/** If names clash, the administrator's wins, then a skill over a command, then the user's over the project's. */
export async function loadSkills(
  config: Config,
  options: SkillOptions = {},
): Promise<Diagnostics & { skills: Skill[] }> {
  const diagnostics: Diagnostics = { problems: [], remarks: [] };
  const byKind = ["skills", "commands"].flatMap((kind) => config.folders.filter((folder) => folder.kind === kind));
  const folders = byKind.toSorted((a, b) => Number(b.scope === "managed") - Number(a.scope === "managed"));
  const written = (await readDefinitions(folders, config, diagnostics)).flatMap(
    (one) => skillOf(one, config, diagnostics) ?? [],
  );
  const all = [
    ...written,
    ...(options.builtinSkills ?? []).filter(({ name }) => !findSkill(written, name)).map(builtin),
  ];
  const skills = new Map<string, Skill>();
  for (const skill of all) if (!skills.has(skill.name)) skills.set(skill.name, skill);
  const loaded = [...skills.values()];
  const required = (options.requiredSkills ?? []).map((name) => findSkill(loaded, name));
  return {
    skills: loaded.map((one) => (required.includes(one) ? { ...one, modelInvocable: true } : one)),
    ...diagnostics,
  };
}

function builtin(skill: BuiltinSkill): Skill {
  const defaults = { trusted: true, modelInvocable: true, userInvocable: true };
  return { ...defaults, ...skill, kind: "skill", scope: "builtin", path: "(built in)", aliases: [] };
}

function skillOf(definition: Definition, config: Config, diagnostics: Diagnostics): Skill | undefined {
  const { fields, scope, path, plugin, kind } = definition;
  const { name, aliases } = namesOf(definition);
  const trusted = !isRestricted(definition, config);
  const body = definition.body.trim();
  const hooks = trusted ? fields.raw("hooks") : undefined;
  const validRules = (key: string) =>
    fields.rules(key)?.filter((rule) => {
      const problem = ruleProblem(rule);
      if (problem)
        diagnostics.problems.push({ path, message: `Skipped in "${key}": ${problem}`, fix: "Correct the rule." });
      return !problem;
    });
  const disallowedTools = validRules("disallowed-tools");
  if (fields.has("disallowed-tools") && !disallowedTools) {
    const message = "Skipped: it would run with tools that it should not have.";
    diagnostics.problems.push({ path, message, fix: 'Correct "disallowed-tools".' });
    return undefined;
  }
  return {
    name,
    aliases,
    kind: kind === "skills" ? "skill" : "command",
    scope,
    path,
    plugin,
    trusted,
    shellDisabled: config.settings.disableSkillShellExecution && scope !== "managed",
    body,
    description: descriptionOf(definition),
    // A value that cannot be read counts as the stricter one.
    modelInvocable: !(fields.flag("disable-model-invocation") ?? fields.has("disable-model-invocation")),
    userInvocable: fields.flag("user-invocable") !== false,
    argumentHint: fields.text("argument-hint"),
    argumentNames: argumentNames(fields.raw("arguments")),
    allowedTools: trusted ? validRules("allowed-tools") : undefined,
    disallowedTools,
    hooks: hooks ? { hooks, scope, path, plugin } : undefined,
    model: fields.text("model"),
    effort: fields.oneOf("effort", EFFORTS),
    forks: fields.oneOf("context", ["fork", "inline"]) === "fork",
    agent: fields.text("agent"),
  };
}

function descriptionOf({ fields, body }: Definition): string {
  const what = fields.text("description") ?? oneLine(/[^#\s].*/.exec(body)?.[0] ?? "", 200);
  const when = fields.text("when_to_use");
  return when ? `${what} ${when}` : what;
}

/** A slash command ends at the first space, so each name also has a form with dashes. */
function namesOf({ pathName, fields, plugin, kind }: Definition): Pick<Skill, "name" | "aliases"> {
  const stated = kind === "skills" ? fields.text("name") : undefined;
  const dashed = (name: string) => name.replace(/\s+/g, "-");
  const bare = [dashed(pathName), pathName, ...(stated ? [stated, dashed(stated)] : [])];
  const all = [...(plugin ? bare.map((name) => `${plugin.name}:${name}`) : []), ...bare];
  // macOS stores Hangul file names decomposed, and people type them composed.
  const [name = pathName, ...aliases] = new Set(all.map((one) => one.normalize()));
  return { name, aliases };
}

/** Names with spaces or commas between them, a list of names, or a list of objects that have one. */
function argumentNames(written: unknown): string[] {
  if (written === undefined) return [];
  const names = [written].flat().map((item) => objectOf(item).name ?? item);
  return stringsOf(names).flatMap((text) => text.split(/[\s,]+/).filter(Boolean));
}
