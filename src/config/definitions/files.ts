// Finds and reads the files of one folder of skills, commands or agents. There may be hundreds, at every start.
import { type Dirent, lstatSync, readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { userErrorMessage } from "../../core/errors.ts";
import { isFolder, isInside, readStrictText } from "../../platform/files.ts";
import { realIfPresent } from "../../platform/real-path.ts";
import type { DefinitionFolder, FolderContents } from "../types.ts";

type Reading = DefinitionFolder & FolderContents;

const MAX_BYTES = 2 ** 20;
const SKILL_FILES = ["SKILL.md", "skill.md", "Skill.md", "SKILL.MD"];

/** A file that cannot be read is reported and skipped. A folder is read once, so what trust was judged on is what runs. */
export function contentsOf(folder: DefinitionFolder): FolderContents {
  if (folder.contents) return folder.contents;
  const contents: FolderContents = { files: [], problems: [], remarks: [] };
  const reading = { ...folder, ...contents };
  const { kind, path, plugin } = folder;
  if (!isFolder(path)) {
    if (path.endsWith(".md"))
      addFile(reading, path, kind === "skills" ? basename(dirname(path)) : stem(basename(path)));
  } else if (mayFollow(reading, path)) {
    if (kind !== "skills") addMarkdownBelow(reading, path, "", []);
    else if (!(plugin && addSkill(reading, path, basename(path)))) addSkills(reading);
  }
  return (folder.contents = contents);
}

function addSkills(reading: Reading): void {
  for (const entry of visibleEntries(reading, reading.path)) {
    const path = `${reading.path}/${entry.name}`;
    if (entry.isSymbolicLink() && !mayFollow(reading, path)) continue;
    if ((leadsToFolder(entry, path) && addSkill(reading, path, entry.name)) || /^(readme|license)/i.test(entry.name))
      continue;
    const fix = "A skill is a folder with a SKILL.md, directly below skills.";
    reading.remarks.push({ path, message: "This is not a skill.", fix });
  }
}

function addSkill(reading: Reading, folder: string, name: string): boolean {
  return SKILL_FILES.some((file) => addFile(reading, `${folder}/${file}`, name));
}

/** Links are followed, since people link shared collections in. `above` stops a link that loops. */
function addMarkdownBelow(reading: Reading, folder: string, prefix: string, above: readonly string[]): void {
  const real = realIfPresent(folder);
  if (above.includes(real)) return;
  for (const entry of visibleEntries(reading, folder)) {
    const path = `${folder}/${entry.name}`;
    if (!leadsToFolder(entry, path)) {
      if (/\.md$/i.test(entry.name)) addFile(reading, path, prefix + stem(entry.name));
    } else if (mayFollow(reading, path)) addMarkdownBelow(reading, path, `${prefix}${entry.name}:`, [...above, real]);
  }
}

/** Returns whether there was such a file, readable or not. */
function addFile(reading: Reading, path: string, pathName: string): boolean {
  try {
    const stat = lstatSync(path, { throwIfNoEntry: false });
    if (!stat || reading.removed?.includes(path)) return false;
    if (stat.isSymbolicLink() && !mayFollow(reading, path)) return true;
    const text = readStrictText(path, MAX_BYTES);
    if (text === undefined) throw new Error("it is a link that leads nowhere.");
    reading.files.push({ path, pathName, text });
  } catch (error) {
    skip(reading, path, error);
  }
  return true;
}

/** A link in an untrusted project could otherwise show the model any of the user's files, such as a key. */
function mayFollow({ confinedTo, problems }: Reading, path: string): boolean {
  const real = confinedTo ? realIfPresent(path) : path;
  if (real === path) return true;
  if (confinedTo?.some((dir) => isInside(dir, real)) && (/\.md$/i.test(real) || isFolder(real))) return true;
  const message = `Skipped: it links to ${real}, and the folder is not trusted.`;
  problems.push({ path, message, fix: "If that is intended, run `gaffer trust`." });
  return false;
}

function visibleEntries(reading: Reading, folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch (error) {
    skip(reading, folder, error);
    return [];
  }
}

function skip({ problems }: Reading, path: string, error: unknown): void {
  problems.push({ path, message: `Skipped: ${userErrorMessage(error)}`, fix: "Correct it, or move it away." });
}

function leadsToFolder(entry: Dirent, path: string): boolean {
  return entry.isDirectory() || (entry.isSymbolicLink() && isFolder(path));
}

function stem(file: string): string {
  return file.slice(0, -".md".length);
}
