// Finds and reads the files of one folder of skills, commands or agents. There may be hundreds, at every start.
import { type Dirent, lstatSync, readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { userErrorMessage } from "../../core/errors.ts";
import { isFolder, isInside, readStrictText } from "../../platform/files/files.ts";
import { realIfPresent } from "../../platform/files/real-path.ts";
import type { DefinitionFolder, FolderContents } from "../types.ts";

type FolderScan = DefinitionFolder & FolderContents;

const MAX_BYTES = 2 ** 20;
const SKILL_FILES = ["SKILL.md", "skill.md", "Skill.md", "SKILL.MD"];

/**
 * A file that cannot be read is reported and skipped.
 * The result is kept on the folder, so that the trust check and the loader see the same text.
 */
export function contentsOf(folder: DefinitionFolder): FolderContents {
  if (folder.contents) return folder.contents;
  const contents: FolderContents = { files: [], problems: [], remarks: [] };
  const scan = { ...folder, ...contents };
  const { kind, path, plugin } = folder;
  if (!isFolder(path)) {
    const name = kind === "skills" ? basename(dirname(path)) : stem(basename(path));
    if (path.endsWith(".md")) addFile(scan, path, name);
  } else if (mayFollow(scan, path)) {
    if (kind !== "skills") addMarkdownBelow(scan, path, "", []);
    else if (!(plugin && addSkill(scan, path, basename(path)))) addSkills(scan);
  }
  folder.contents = contents;
  return contents;
}

function addSkills(scan: FolderScan): void {
  for (const entry of visibleEntries(scan, scan.path)) {
    const path = `${scan.path}/${entry.name}`;
    if (entry.isSymbolicLink() && !mayFollow(scan, path)) continue;
    if (leadsToFolder(entry, path) && addSkill(scan, path, entry.name)) continue;
    if (/^(readme|license)/i.test(entry.name)) continue;
    const fix = "A skill is a folder with a SKILL.md, directly below skills.";
    scan.remarks.push({ path, message: "This is not a skill.", fix });
  }
}

function addSkill(scan: FolderScan, folder: string, name: string): boolean {
  return SKILL_FILES.some((file) => addFile(scan, `${folder}/${file}`, name));
}

/** Links are followed, since people link shared collections in. `above` lists the parents, to stop a loop. */
function addMarkdownBelow(scan: FolderScan, folder: string, prefix: string, above: readonly string[]): void {
  const real = realIfPresent(folder);
  if (above.includes(real)) return;
  for (const entry of visibleEntries(scan, folder)) {
    const path = `${folder}/${entry.name}`;
    if (!leadsToFolder(entry, path)) {
      if (/\.md$/i.test(entry.name)) addFile(scan, path, prefix + stem(entry.name));
    } else if (mayFollow(scan, path)) addMarkdownBelow(scan, path, `${prefix}${entry.name}:`, [...above, real]);
  }
}

/** Returns whether there was such a file, readable or not. */
function addFile(scan: FolderScan, path: string, pathName: string): boolean {
  try {
    const stat = lstatSync(path, { throwIfNoEntry: false });
    if (!stat || scan.removed?.includes(path)) return false;
    if (stat.isSymbolicLink() && !mayFollow(scan, path)) return true;
    const text = readStrictText(path, MAX_BYTES);
    if (text === undefined) throw new Error("it is a link that leads nowhere.");
    scan.files.push({ path, pathName, text });
  } catch (error) {
    skip(scan, path, error);
  }
  return true;
}

/** A link in an untrusted project could otherwise show the model any of the user's files, such as a key. */
function mayFollow({ confinedTo, problems }: FolderScan, path: string): boolean {
  const real = confinedTo ? realIfPresent(path) : path;
  if (real === path) return true;
  if (confinedTo?.some((dir) => isInside(dir, real)) && (/\.md$/i.test(real) || isFolder(real))) return true;
  const message = `Skipped: it links to ${real}, and the folder is not trusted.`;
  problems.push({ path, message, fix: "If that is intended, run `gaffer trust`." });
  return false;
}

function visibleEntries(scan: FolderScan, folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch (error) {
    skip(scan, folder, error);
    return [];
  }
}

function skip({ problems }: FolderScan, path: string, error: unknown): void {
  problems.push({ path, message: `Skipped: ${userErrorMessage(error)}`, fix: "Correct it, or move it away." });
}

function leadsToFolder(entry: Dirent, path: string): boolean {
  return entry.isDirectory() || (entry.isSymbolicLink() && isFolder(path));
}

function stem(file: string): string {
  return file.slice(0, -".md".length);
}
