// The contract's skills as plain text, for an agent that cannot load them.
import { dirname } from "node:path";
import { pluginVariables } from "../../config/variables.ts";
import { fill } from "../../features/skills/index.ts";
import type { WorkerContext } from "./config.ts";
import { workerPrompt } from "./prompt.ts";

export function promptWithSkills(context: WorkerContext): string {
  const skillTexts = context.skills.map(({ called, body, scope, path, plugin, argumentNames: names = [] }) => {
    const folder = scope === "builtin" ? undefined : dirname(path);
    const variables = {
      CLAUDE_PROJECT_DIR: context.config.projectDir,
      ...(folder && { CLAUDE_SKILL_DIR: folder }),
      ...pluginVariables(plugin),
    };
    const { text } = fill(body, { args: '"the issue"', names, variables }, "prose");
    const notes = [
      folder && `This skill's own files are in ${folder}.`,
      /!`|```!/.test(body) && "A command marked with ! has not been run: run it yourself.",
    ];
    return { name: called, text: [text, ...notes].filter(Boolean).join("\n\n") };
  });
  return workerPrompt(context, { skillTexts });
}
