// Where the user's and the project's files are. Nothing here starts a process: git's own files are read.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { hashOf } from "../core/util/hash.ts";
import { isFolder, pathsIn, readText, withParents } from "../platform/files/files.ts";
import { realIfPresent } from "../platform/files/real-path.ts";
import { layoutOf, worktreeNamedBy } from "../platform/git/layout.ts";
import type { Environment } from "../platform/process/spawn.ts";
import { gafferHome, userHome } from "../platform/state/state.ts";
import type { Config } from "./types.ts";

export interface Project {
  /** The nearest folder with project files, else the repository's root, else the working folder. */
  dir: string;
  /** The repository's root; outside git, `dir`. Trust is decided here. */
  root: string;
  /** From `dir` up to `root`: the folders that have project files, and `root` itself. */
  levels: string[];
  /** The main checkout, if `root` is a linked worktree. */
  main?: string;
  /** Files that the main checkout still has and that the worktree's newer base has removed, as absolute paths. */
  removed?: ReadonlySet<string>;
}

/** In a worktree's git folder. The dispatcher lists `Project.removed` there, one path from the top a line. */
export const REMOVED_LIST = "gaffer-removed";

const PROJECT_FOLDERS = [".gaffer", ".claude"];

export function claudeHome(env: Environment): string {
  return resolve(env.CLAUDE_CONFIG_DIR || join(userHome(env), ".claude"));
}

/** `cwd` must be a real path. */
export function findProject(cwd: string, env: Environment): Project {
  const home = realIfPresent(userHome(env));
  const marked: string[] = [];
  // The search ends below the home folder, even if that is a repository of dotfiles.
  for (const dir of withParents(cwd)) {
    if (dir === home) break;
    if (existsSync(join(dir, ".git"))) {
      return { dir: marked[0] ?? dir, root: dir, levels: [...marked, dir], ...mainCheckoutOf(dir) };
    }
    if (projectFolders(dir, env).length > 0 || existsSync(join(dir, ".mcp.json"))) marked.push(dir);
  }
  // Without a repository to set a bound, a shared parent such as /tmp must not become the project.
  const dir = marked.find((one) => one === cwd || isOwnFolder(one)) ?? cwd;
  return { dir, root: dir, levels: [dir] };
}

/** The same folder in the main checkout, if the project is a linked worktree. */
export function inMainCheckout({ main, root }: Project, level: string): string[] {
  return main ? [join(main, relative(root, level))] : [];
}

/** Whether a project file exists and is not in `removed`. */
export function isInForce({ removed }: Project, path: string): boolean {
  return existsSync(path) && !removed?.has(path);
}

/** Reads REMOVED_LIST from `gitDir`, as absolute paths in the checkout `main`. */
export function removedFrom(main: string, gitDir: string): Set<string> {
  const paths = readText(join(gitDir, REMOVED_LIST))?.split("\n") ?? [];
  return new Set(paths.filter(Boolean).map((path) => join(main, path)));
}

export function projectDirsOf(project: Project): string[] {
  return [...project.levels, ...project.levels.flatMap((level) => inMainCheckout(project, level))];
}

/** The `.gaffer` and `.claude` folders that `dir` has, strongest first. The user's own never count. */
export function projectFolders(dir: string, env: Environment): string[] {
  const found = pathsIn(dir, PROJECT_FOLDERS).filter(isFolder);
  if (found.length === 0) return found;
  const usual = pathsIn(userHome(env), PROJECT_FOLDERS);
  const own = [gafferHome(env), claudeHome(env), ...usual].map(realIfPresent);
  return found.filter((folder) => !own.includes(realIfPresent(folder)));
}

/** Gaffer's notes, and Claude Code's. The main checkout names the project, so that all its worktrees share them. */
export function memoryFolders({ projectDir, projectDirs, sources }: Config, home: string, env: Environment) {
  const project = projectDirs.at(-1) ?? projectDir;
  const claude = join(claudeHome(env), "projects", project.replace(/[^a-zA-Z0-9]/g, "-"), "memory");
  return { own: join(home, "memory", "v1", hashOf(project)), claude: sources.includes("user") ? claude : undefined };
}

function isOwnFolder(dir: string): boolean {
  const { uid, mode } = statSync(dir);
  return uid === process.getuid?.() && (mode & 0o002) === 0;
}

/** A worktree gets its main checkout's trust, and a `.git` file can be forged, so the repository must point back. */
function mainCheckoutOf(root: string): Pick<Project, "main" | "removed"> | undefined {
  const record = layoutOf(root)?.own;
  if (!record) return undefined;
  const common = dirname(dirname(record));
  if (basename(dirname(record)) !== "worktrees" || basename(common) !== ".git") return undefined;
  if (worktreeNamedBy(record) !== root) return undefined;
  return { main: dirname(common), removed: removedFrom(dirname(common), record) };
}
