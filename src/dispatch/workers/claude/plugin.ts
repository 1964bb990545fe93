// What Claude Code would not find by itself reaches it as a plugin, which lies outside the worktree.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { claudeHome } from "../../../config/locations.ts";
import { allowsHooks } from "../../../config/managed/policy.ts";
import { orUndefined } from "../../../core/errors.ts";
import type { Skill } from "../../../features/skills/index.ts";
import { isInside, readText } from "../../../platform/files/files.ts";
import { ownProgram } from "../../../platform/program.ts";
import type { AccessRule } from "../../../platform/sandbox/policy/access-rules.ts";
import type { WorkerContext } from "../config.ts";

export const PLUGIN = "gaffer";

/** Returns their folders, and the contract by the names that Claude Code knows. */
export function writePlugins(context: WorkerContext, rules?: readonly AccessRule[]) {
  const folders = new Set<string>();
  const write = (plugin: string, path: string, content: string | object) => {
    const root = join(context.folder, "plugins", plugin);
    for (const [name, text] of Object.entries({ ".claude-plugin/plugin.json": { name: plugin }, [path]: content })) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), typeof text === "string" ? text : JSON.stringify(text));
    }
    folders.add(root);
    return join(root, path);
  };

  const contract = context.skills.map((skill) => {
    if (skill.modelInvocable && (skill.plugin || isReadByClaude(skill.path, context))) return skill.name;
    write(PLUGIN, `skills/${pluginName(skill)}/SKILL.md`, skillFile(skill));
    // The bare name would select the user's original, which the model is not allowed to invoke.
    return skill.scope === "builtin" ? skill.name : `${PLUGIN}:${pluginName(skill)}`;
  });
  // One plugin for each source, since Claude Code drops a whole file for one entry that it does not accept.
  for (const [index, { hooks }] of unreadHooks(context).entries()) {
    write(`${PLUGIN}-hooks-${index + 1}`, "hooks/hooks.json", { hooks });
  }
  if (rules) {
    const [command, guard] = ownProgram("claude-guard");
    const args = [guard, write(PLUGIN, "access-rules.json", rules)];
    const hooks = [{ type: "command", command, args, onFailure: "block" }];
    const matcher = "Read|Write|Edit|MultiEdit|NotebookEdit|Glob|Grep";
    write(PLUGIN, "hooks/hooks.json", { hooks: { PreToolUse: [{ matcher, hooks }] } });
  }
  return { folders: [...folders], contract };
}

export function pluginName({ name }: Skill): string {
  return name.replace(/[:/]/g, "-");
}

/** Claude Code would run an untrusted project's hooks, so in such a project it reads only the user's settings. */
export function settingSources({ config }: WorkerContext): string[] {
  return config.sources.filter((source) => source === "user" || config.withheld.length === 0);
}

function isReadByClaude(path: string, context: WorkerContext): boolean {
  const sources = settingSources(context);
  if (isInside(claudeHome(context.processes.env), path)) return sources.includes("user");
  const own = join(context.config.projectDir, ".claude");
  // From a linked worktree, it reads only the local settings of the main checkout.
  if (path.endsWith("/.claude/settings.local.json")) return sources.includes("local");
  return isInside(own, path) && sources.includes("project");
}

/** The hooks that Claude Code would miss: those in Gaffer's own files and flags, and in files that have comments. */
function unreadHooks(context: WorkerContext) {
  const { config } = context;
  const isStrictJson = (path: string) => orUndefined(() => JSON.parse(readText(path) ?? "")) !== undefined;
  const isRead = (path: string) => isReadByClaude(path, context) && isStrictJson(path);
  const allowed = config.hooks.filter((source) => allowsHooks(config, source));
  return allowed.filter(({ plugin, path, scope }) => !plugin && scope !== "managed" && !isRead(path));
}

function skillFile(skill: Skill): string {
  const { description, body, scope, path, hooks, model, allowedTools, disallowedTools } = skill;
  // With a `name`, the skill can be called without the plugin's prefix.
  const fields = {
    name: pluginName(skill),
    description,
    model,
    hooks: hooks?.hooks,
    "allowed-tools": allowedTools,
    "disallowed-tools": disallowedTools,
  };
  // JSON is YAML too.
  const lines = Object.entries(fields).flatMap(([key, value]) => (value ? [`${key}: ${JSON.stringify(value)}`] : []));
  const located = `${body}\n\nThis skill's own files are in \${CLAUDE_SKILL_DIR}.`;
  const text = scope === "builtin" ? body : located.replace(/\$\{CLAUDE_SKILL_DIR\}/g, () => dirname(path));
  return ["---", ...lines, "---", text, ""].join("\n");
}
