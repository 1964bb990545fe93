import { dirname, resolve } from "node:path";
import { INLINE_SHELL } from "../../config/trust/definitions.ts";
import { pluginVariables } from "../../config/variables.ts";
import { userErrorMessage } from "../../core/errors.ts";
import { emitWarning, type Host } from "../../core/extension.ts";
import { attachedFile } from "../../core/model/file-data.ts";
import { textOf } from "../../core/model/message.ts";
import { isFile } from "../../platform/files/files.ts";
import { fill, type PlaceholderValues } from "./placeholders.ts";
import type { Skill } from "./skill.ts";

const MAX_FILES = 20;

export function variablesOf(skill: Skill, projectDir: string, sessionId: string): Record<string, string> {
  return {
    CLAUDE_PROJECT_DIR: projectDir,
    CLAUDE_SESSION_ID: sessionId,
    ...(skill.scope !== "builtin" && { CLAUDE_SKILL_DIR: dirname(skill.path) }),
    ...pluginVariables(skill.plugin),
  };
}

/** Only the skill's own text can hold a command: neither arguments nor output are searched for one. */
export async function renderSkill(skill: Skill, args: string, variables: Record<string, string>, host: Host) {
  const values: PlaceholderValues = { args, names: skill.argumentNames ?? [], variables };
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
    body += await shellOutput(skill, command, values, host);
  }
  addProse(skill.body.slice(from));

  const { CLAUDE_SKILL_DIR: folder } = variables;
  return [
    ...(folder && skill.kind === "skill" ? [`This skill's files are in ${folder}`] : []),
    body,
    ...(args && !used ? [`ARGUMENTS: ${args}`] : []),
    ...(await mentionedFiles([...prose, args].join("\n"), host)),
  ].join("\n\n");
}

/** A skill's commands and file reads go through the tool pipeline, so rules and hooks apply to them. */
async function shellOutput(skill: Skill, command: string, values: PlaceholderValues, host: Host): Promise<string> {
  try {
    if (!skill.trusted) throw new Error("the folder is not trusted");
    if (skill.shellDisabled) throw new Error("the setting disableSkillShellExecution forbids it");
    const { stage, content } = await host.call("Bash", { command: fill(command, values, "shell").text });
    if (stage !== "run") throw new Error(textOf(content));
    return textOf(content).trimEnd();
  } catch (error) {
    const text = `\`${command}\` was not run: ${userErrorMessage(error)}`;
    emitWarning(host, `${skill.path}: ${text}`);
    return `[${text}]`;
  }
}

async function mentionedFiles(text: string, host: Host): Promise<string[]> {
  const mentions = [...text.matchAll(/(?<=^|[\s(])@(?:"([^"\n]+)"|(\S+))/g)];
  const names = mentions.map(([, quoted, bare = ""]) => quoted ?? bare.replace(/[.,;:!?)]+$/, ""));
  const paths = [...new Set(names.map((name) => resolve(host.identity.cwd, name)))].filter(isFile).slice(0, MAX_FILES);
  const contents: string[] = [];
  for (const file_path of paths) {
    const { content } = await host.call("Read", { file_path });
    const pdfTexts = content.flatMap((block) => (block.type === "document" && block.text) || []);
    contents.push(attachedFile(file_path, [...pdfTexts, textOf(content)].join("\n")));
  }
  return contents;
}
