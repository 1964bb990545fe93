// Lets sandboxed hooks keep state in ~/.claude, while the agent's own files there stay as they are. A read-only mount
// cannot protect a missing file or a symbolic link. So on Linux hooks get a stand-in folder, with the real subfolders
// mounted and the files hard-linked. Changes at its top level are copied back afterwards.
import {
  appendFileSync,
  cpSync,
  existsSync,
  linkSync,
  lstatSync,
  mkdtempSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { join, relative, sep } from "node:path";
import { codeOf } from "../../../core/errors.ts";
import { wordList } from "../../../core/util/text.ts";
import { entriesOf, isInside, removeTree } from "../../files/files.ts";
import { textOf } from "../credentials/clean-copy.ts";
import { type AccessRule, accessAt } from "../policy/access-rules.ts";
import { SCRIPT } from "../policy/own-files.ts";

const OWN_NAMES = wordList(`
  CLAUDE.md CLAUDE.local.md AGENTS.md settings.json settings.local.json remote-settings.json policy-limits.json
  keybindings.json scheduled_tasks.json .mcp.json .git .env hooks skills agents commands plugins rules output-styles
  workflows agent-memory teams tasks local bin scripts node_modules venv .venv`);
/** How far down a folder is searched for scripts. */
const SCRIPT_DEPTH = 2;

/** What hooks may not change in the folder, whether it exists or not. `scripts` are those that hooks name. */
export function ownEntries(folder: string, scripts: readonly string[]): string[] {
  const instructions = textOf(join(folder, "CLAUDE.md")) ?? "";
  const isImported = (name: string) => name.endsWith(".md") && instructions.includes(name);
  const others = entriesOf(folder)
    .map(({ name }) => name)
    .filter((name) => !OWN_NAMES.includes(name) && (isImported(name) || holdsCode(join(folder, name))));
  // A script loads what lies beside it, so its whole folder counts.
  const holders = scripts.filter((path) => isInside(folder, path)).map((path) => relative(folder, path).split(sep)[0]);
  return [...OWN_NAMES, ...others, ...holders].flatMap((name) => (name ? [join(folder, name)] : []));
}

function holdsCode(path: string, depth = SCRIPT_DEPTH): boolean {
  const stat = lstatSync(path, { throwIfNoEntry: false });
  if (stat?.isFile()) return SCRIPT.test(path) || /\.(pyc|so)$/.test(path) || (stat.mode & 0o111) !== 0;
  if (!stat?.isDirectory() || depth === 0) return false;
  return entriesOf(path).some((entry) =>
    entry.isDirectory() ? holdsCode(join(path, entry.name), depth - 1) : SCRIPT.test(entry.name),
  );
}

export interface StateOverlay {
  rules: AccessRule[];
  /** Call it when the hook has ended. Returns the paths that hooks made and that were refused. */
  copyBack(): string[];
}

/** Returns a function to call before each hook. Hooks that run side by side share one stand-in, made in `scratch`. */
export function stateOverlays(folder: string, scratch: string): (rules: readonly AccessRule[]) => StateOverlay {
  let current: StateOverlay | undefined;
  let users = 0;
  return (rules) => {
    current ??= standInFor(folder, scratch, rules);
    const overlay = current;
    users++;
    return {
      rules: overlay.rules,
      copyBack() {
        if (--users > 0) return [];
        current = undefined;
        return overlay.copyBack();
      },
    };
  };
}

function standInFor(folder: string, scratch: string, limits: readonly AccessRule[]): StateOverlay {
  const standIn = mkdtempSync(join(scratch, "state-"));
  const rules: AccessRule[] = [{ path: folder, access: "write", standIn }];
  /** The inode of each state file that has a hard link in the stand-in. */
  const linked = new Map<string, number>();
  const before = entriesOf(folder);
  for (const entry of before) {
    const path = join(folder, entry.name);
    const access = accessAt(limits, path);
    try {
      if (entry.isSymbolicLink()) symlinkSync(readlinkSync(path), join(standIn, entry.name));
      else if (access === "write" && entry.isFile()) {
        linkSync(path, join(standIn, entry.name));
        linked.set(entry.name, lstatSync(join(standIn, entry.name)).ino);
      } else if (access === "write") rules.push({ path, access });
    } catch {
      // It lies on another file system, so it is mounted, and can then be written but not replaced.
      if (!entry.isSymbolicLink()) rules.push({ path, access });
    }
  }
  const mounted = new Set(before.map(({ name }) => name).filter((name) => !linked.has(name)));

  function copyBack(): string[] {
    const refused: string[] = [];
    const after = entriesOf(standIn).filter(({ name }) => !mounted.has(name));
    for (const [name, inode] of linked) {
      const isDeleted = !after.some((entry) => entry.name === name);
      if (isDeleted && inodeOf(join(folder, name)) === inode) rmSync(join(folder, name));
    }
    for (const entry of after) {
      const from = join(standIn, entry.name);
      const to = join(folder, entry.name);
      if (inodeOf(from) === linked.get(entry.name)) continue;
      const isState = (entry.isFile() || entry.isDirectory()) && accessAt(limits, to) === "write";
      const isOpened = limits.some(({ path }) => path === to);
      if (isState && (isOpened || !holdsCode(from))) copyOut(from, to, linked.has(entry.name));
      else refused.push(to);
    }
    removeTree(standIn);
    return refused;
  }
  return { rules, copyBack };
}

const inodeOf = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.ino;

/** Merges folders and appends to logs, because another worker's hook may have made the same one in the meantime. */
function copyOut(from: string, to: string, replaces: boolean): void {
  const theirs = lstatSync(to, { throwIfNoEntry: false });
  const isFolder = lstatSync(from).isDirectory();
  if (theirs?.isDirectory() && isFolder) {
    for (const { name } of entriesOf(from)) copyOut(join(from, name), join(to, name), false);
  } else if (theirs?.isFile() && !replaces && /\.(log|jsonl)$/.test(to) && lstatSync(from).isFile()) {
    appendFileSync(to, readFileSync(from));
  } else {
    move(from, to);
  }
}

function move(from: string, to: string): void {
  try {
    renameSync(from, to);
  } catch (error) {
    if (codeOf(error) !== "EXDEV") throw error;
    if (existsSync(to)) rmSync(to);
    cpSync(from, to, { recursive: true, verbatimSymlinks: true });
  }
}
