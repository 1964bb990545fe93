// Which files a call can change, as far as its input shows.
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import picomatch from "picomatch";
import type { Call } from "../../core/tools/call.ts";
import { statAt } from "../../platform/checkpoints/file-state.ts";
import { walk } from "../../platform/checkpoints/listing.ts";
import { isInsideAny, withParents } from "../../platform/files/files.ts";
import { realPath } from "../../platform/files/real-path.ts";
import { GENERATED_FOLDERS } from "../../platform/files/tool-folders.ts";
import {
  type FileUse,
  filesOf,
  onlyReads,
  parseScript,
  type SimpleCommand,
  writes,
} from "../../platform/shell/index.ts";

const MAX_MATCHED_FILES = 1000;
const FORCE_FLAG = /^(--hard|--force|--discard-changes|-[a-z]*f[a-z]*)$/;

export interface WriteScope {
  /** The paths that it names for writing, and the files of its globs and folders. Ignored ones are recorded too. */
  paths: string[];
  /** Whether it names this very path for writing, or one below it, since writing a file makes its folders. */
  names(path: string): boolean;
  /** Whether it says that it writes this path by a glob, or as part of a folder. */
  matches(path: string): boolean;
  /** Whether it is a command or a program, so that all files must be scanned. */
  isProgram: boolean;
  /** Whether it runs something whose effect its input does not show. */
  isOpaque: boolean;
  /** Whether it runs nothing but git and commands that only read. */
  isOnlyGit?: boolean;
  /** Whether it tells git to overwrite uncommitted work. */
  discardsWork?: boolean;
}

/** `paths` must be real paths. */
export function scopeOfFiles(paths: string[]): WriteScope {
  const named = new Set(paths.flatMap(withParents));
  return { paths, names: (path) => named.has(path), matches: () => false, isProgram: false, isOpaque: false };
}

export function scopeOfCall({ effect, subject }: Omit<Call, "tool">): WriteScope {
  if (subject && "command" in subject) return scopeOfCommand(subject.command, subject.cwd);
  const named = scopeOfFiles(subject && "path" in subject ? [realPath(subject.path)] : []);
  return effect === "write" && named.paths.length > 0 ? named : { ...named, isProgram: true, isOpaque: true };
}

function scopeOfCommand(command: string, cwd: string): WriteScope {
  const { commands, redirects, plain } = parseScript(command, { cwd, env: {} });
  const files = new Set<string>();
  const folders: string[] = [];
  const globs: string[] = [];
  const searched = new Set<string>();
  for (const { word, folders: bases, access } of [...commands.flatMap(filesOf), ...redirects].filter(writes)) {
    if (!word.known) continue;
    for (const base of bases.map(realPath)) {
      const path = resolve(base, word.text);
      if (word.glob) {
        const pattern = isAbsolute(word.text) ? path : resolve(base.replace(/[^\w/]/g, "\\$&"), word.text);
        globs.push(pattern, `${pattern}/**`);
        searched.add(realPath(resolve(base, picomatch.scan(word.text).base)));
        continue;
      }
      // Some programs change a link itself, and others the file that it leads to.
      files.add(join(realPath(dirname(path)), basename(path)));
      files.add(realPath(path));
      if (access === "replace" || !statAt(path)) folders.push(realPath(path));
    }
  }
  const named = new Set([...files].flatMap(withParents));
  const matchesGlob = picomatch(globs);
  const matches = (path: string) => matchesGlob(path) || isInsideAny(folders, path);
  const matched = [...searched, ...folders].flatMap(filesOfSmallFolder).filter(matches);
  return {
    paths: [...files, ...matched].filter((path) => !path.startsWith("/dev/")),
    names: (path) => named.has(path),
    matches,
    isProgram: true,
    isOpaque: !plain || !commands.every(showsItsEffect),
    isOnlyGit: plain && named.size === 0 && commands.every((one) => isGit(one) || onlyReads(one)),
    discardsWork: commands.some((one) => isGit(one) && one.words.some(({ text }) => FORCE_FLAG.test(text))),
  };
}

/** The files below a folder. None if there are more than are worth copying, or the folder cannot be read. */
function filesOfSmallFolder(folder: string): string[] {
  const files: string[] = [];
  try {
    for (const file of walk(folder, (one) => [".git", ...GENERATED_FOLDERS].includes(basename(one)))) {
      if (files.push(file) > MAX_MATCHED_FILES) return [];
    }
    return files;
  } catch {
    return [];
  }
}

const isGit = ({ words }: SimpleCommand) => words[0]?.text === "git";

function showsItsEffect(command: SimpleCommand): boolean {
  if (onlyReads(command)) return true;
  const uses = filesOf(command);
  const isKnown = (use: FileUse) => use.word.known && !use.word.glob && (writes(use) || use.access === "read");
  return !command.hasHiddenArgs && uses.some(writes) && uses.every(isKnown);
}
