// Skills in a session: listed up front, loaded on use by the model's tool or the user's slash command.

import * as z from "zod";
import type { Command, Extension, Host } from "../../core/extension.ts";
import type { Call, PermissionDecision } from "../../core/tools/call.ts";
import { defineTool, type Tool } from "../../core/tools/tool.ts";
import { createEffects, type EffectDependencies } from "./effects.ts";
import { listingLine, skillListing } from "./listing.ts";
import { renderSkill, variablesOf } from "./render.ts";
import { findSkill, type Skill } from "./skill.ts";
import { type SkillUse, skillUseTopic } from "./topic.ts";

export { loadSkills } from "./load.ts";
export { findSkill };

interface SkillDependencies extends EffectDependencies {
  skills: readonly Skill[];
  projectDir: string;
  /** The deny rules in force. */
  denied: readonly string[];
}

export function skillsExtension(host: Host, dependencies: SkillDependencies): Extension {
  const { skills, services, projectDir } = dependencies;
  const effects = createEffects(host, dependencies);

  /** Returns the child's report if the skill ran in one. */
  async function use(skill: Skill, args: string, by: SkillUse["by"], signal: AbortSignal) {
    const { name, agent, model } = skill;
    const variables = variablesOf(skill, projectDir, host.identity.sessionId);
    effects.begin(skill, variables);
    const body = await renderSkill(skill, args, variables, host);
    signal.throwIfAborted();
    host.log.append(skillUseTopic.note({ name, args, by }));
    // A child never forks again: it has its own context already, and may have been started for this very skill.
    if (skill.forks && services.delegate && !host.identity.child) {
      return services.delegate(body, { agent, model, signal });
    }
    await effects.overrideModel(skill);
    if (by === "user") host.inbox.push(typedLine(name, args));
    host.inbox.push({ source: `skill:${name}`, content: body, passive: by === "model" });
    return undefined;
  }

  const commandOf = (skill: Skill): Command => {
    const { name, description, aliases, argumentHint, scope } = skill;
    return {
      name,
      description,
      aliases,
      argumentHint,
      scope,
      async run(args) {
        const report = await use(skill, args, "user", host.signal);
        if (report === undefined) return undefined;
        // The model gets a turn, so that what the child changed passes the same gates as any other work.
        host.inbox.push(typedLine(name, args));
        host.inbox.push({
          source: "subagent",
          content: `/${name} ran in a subagent. Pass on its report:\n\n${report}`,
        });
        return undefined;
      },
    };
  };
  const commands = skills.filter((skill) => skill.userInvocable).map(commandOf);
  const tool = skillTool(skills, (skill, args, signal) => use(skill, args, "model", signal));
  const tools = skills.some((skill) => skill.modelInvocable) ? [tool] : [];
  let listing: { window: number; text: string } | undefined;

  return {
    name: "skills",
    tools: () => tools,
    commands: () => commands,
    system() {
      if (!host.tools().includes(tool)) return undefined;
      const { window } = host.model();
      if (listing?.window !== window) listing = { window, text: skillListing(skills, window) };
      return listing.text;
    },
    aroundModel: (step, next) => next(effects.applyOverrides(step)),
    judge: async (call) =>
      (await effects.judge(call)) ?? (call.tool === tool ? denyByAlias(call, dependencies) : undefined),
    onEnd: () => void effects.endRun(),
  };
}

function typedLine(name: string, args: string) {
  return { source: "user", content: `/${name} ${args}`.trim(), passive: true };
}

/** The call carries the skill's own name, but a deny rule may use any of its names. */
async function denyByAlias(
  call: Call,
  { skills, denied, services }: SkillDependencies,
): Promise<PermissionDecision | undefined> {
  const rules = denied.filter((rule) => rule.startsWith("Skill("));
  for (const name of findSkill(skills, String(call.input.skill))?.aliases ?? []) {
    const renamed = { ...call, input: { ...call.input, skill: name }, subject: { name } };
    for (const rule of rules) {
      if (await services.matchesRule(rule, renamed)) {
        return { decision: "deny", reason: `The rule ${rule} forbids it.` };
      }
    }
  }
  return undefined;
}

const MAX_SUGGESTIONS = 10;

/** `use` returns a child's report, or nothing if the body has entered the conversation. */
function skillTool(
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
