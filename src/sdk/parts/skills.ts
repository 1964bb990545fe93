import { warnOf } from "../../config/problem.ts";
import { splitRules } from "../../config/settings/rule-syntax.ts";
import type { ExtensionFactory } from "../../core/extension.ts";
import { type Assembly, type Part, sharedAs } from "../assembly.ts";

export const skillsPart: Part = (assembly) => {
  const { builtinSkills = [], requiredSkills = [] } = assembly.options;
  const hasFiles = assembly.config.folders.some(({ kind }) => kind !== "agents");
  const forModel = requiredSkills.length > 0 || builtinSkills.some((skill) => skill.modelInvocable !== false);
  if (hasFiles || forModel) return load(assembly);
  return builtinSkills.length > 0 ? [onDemand(assembly)] : [];
};

/** Skills that only the user can start need no code until one is typed. */
function onDemand(assembly: Assembly): ExtensionFactory {
  return (host) => {
    const commands = (assembly.options.builtinSkills ?? []).map(({ name, description }) => ({
      name,
      description,
      scope: "builtin",
      async run(args: string) {
        const real = (await load(assembly)).flatMap((make) => make(host).commands?.() ?? []);
        return real.find((command) => command.name === name)?.run(args);
      },
    }));
    return { name: "skills", commands: () => commands };
  };
}

async function load(assembly: Assembly): Promise<ExtensionFactory[]> {
  const { config, options, services, models, child, sharedWithChildren } = assembly;
  const { findSkill, loadSkills, skillsExtension } = await import("../../features/skills/extension.ts");
  const { skills: all, problems } = await loadSkills(config, options);
  const forModel = options.modelSkills?.map((name) => findSkill(all, name)) ?? all;
  const skills = all.map((skill) => (forModel.includes(skill) ? skill : { ...skill, modelInvocable: false }));
  const denied = [...(config.settings.permissions?.deny ?? []), ...(options.disallowedTools ?? []).flatMap(splitRules)];
  const dependencies = { skills, services, denied, projectDir: config.projectDir, resolveModel: models.resolve };
  const warnings: ExtensionFactory = (host) => ({
    name: "skill-warnings",
    onStart: () => warnOf(host, child ? [] : problems),
  });
  return [warnings, sharedAs(sharedWithChildren.guards, (host) => skillsExtension(host, dependencies))];
}
