import { dirname, resolve } from "node:path";
import { INLINE_SHELL } from "../../config/trust/definitions.ts";
import { pluginVariables } from "../../config/variables.ts";
import { userErrorMessage } from "../../core/errors.ts";
import { isFile } from "../../platform/files/files.ts";
import { fill, type PlaceholderValues } from "./placeholders.ts";
import type { Skill } from "./skill.ts";

export interface RenderContext {
  projectDir: string;
  sessionId: string;
  /** Throws to say why a command did not run. */
  runShell(command: string): Promise<string>;
  files: { cwd: string; read(path: string): Promise<string> };
  warn(text: string): void;
}

const MAX_FILES = 20;

export function variablesOf(skill: Skill, { projectDir, sessionId }: RenderContext): Record<string, string> {
  return {
    CLAUDE_PROJECT_DIR: projectDir,
    CLAUDE_SESSION_ID: sessionId,
    ...(skill.scope !== "builtin" && { CLAUDE_SKILL_DIR: dirname(skill.path) }),
    ...pluginVariables(skill.plugin),
  };
}

/** Only the skill's own text can hold a command: neither arguments nor output are searched for one. */
export async function renderSkill(skill: Skill, args: string, context: RenderContext): Promise<string> {
  const values: PlaceholderValues = { args, names: skill.argumentNames ?? [], variables: variablesOf(skill, context) };
  const prose: string[] = [];
  let body = "";
  let used = false;
  let from = 0;
  const addProse = (template: string) => {
    const filled = fill(template, values, "prose");
    prose.push(filled.text);
    body += filled.text;
    used ||= filled.used;
  };
  for (const match of skill.body.matchAll(INLINE_SHELL)) {
    const [written, block, inline] = match;
    addProse(skill.body.slice(from, match.index));
    from = match.index + written.length;
    const command = block ?? inline ?? "";
    used ||= fill(command, values, "prose").used;
    body += await shellOutput(skill, command, values, context);
  }
  addProse(skill.body.slice(from));

  const { CLAUDE_SKILL_DIR: folder } = values.variables;
  return [
    ...(folder && skill.kind === "skill" ? [`This skill's files are in ${folder}`] : []),
    body,
    ...(args && !used ? [`ARGUMENTS: ${args}`] : []),
    ...(await mentionedFiles([...prose, args].join("\n"), context)),
  ].join("\n\n");
}

async function shellOutput(
  skill: Skill,
  command: string,
  values: PlaceholderValues,
  { runShell, warn }: RenderContext,
): Promise<string> {
  try {
    if (!skill.trusted) throw new Error("the folder is not trusted");
    if (skill.shellDisabled) throw new Error("the setting disableSkillShellExecution forbids it");
    return await runShell(fill(command, values, "shell").text);
  } catch (error) {
    const text = `\`${command}\` was not run: ${userErrorMessage(error)}`;
    warn(`${skill.path}: ${text}`);
    return `[${text}]`;
  }
}

async function mentionedFiles(text: string, { files }: RenderContext): Promise<string[]> {
  const mentions = [...text.matchAll(/(?<=^|[\s(])@(?:"([^"\n]+)"|(\S+))/g)];
  const names = mentions.map(([, quoted, bare = ""]) => quoted ?? bare.replace(/[.,;:!?)]+$/, ""));
  const paths = [...new Set(names.map((name) => resolve(files.cwd, name)))].filter(isFile).slice(0, MAX_FILES);
  const contents: string[] = [];
  for (const path of paths) contents.push(`Contents of ${path}:\n${await files.read(path)}`);
  return contents;
}
