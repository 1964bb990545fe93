// Finds what to install in a worktree for which nobody has named a set-up. It reads files, and runs only git.
import { dirname, join, relative } from "node:path";
import { listOf } from "../../core/util/text.ts";
import { hasAny } from "../../platform/files/tool-folders.ts";
import { fields } from "../../platform/git/git.ts";
import { isOnPath } from "../../platform/program.ts";
import { type Command, type Ecosystem, upTo } from "./installers/ecosystem.ts";
import { ECOSYSTEMS } from "./installers/index.ts";
import { missingPythonTool, VIRTUALENV } from "./installers/python.ts";
import { type IssueWorkspace, type Worktree, workingDirOf } from "./worktree.ts";

export interface Installation {
  commands: Command[];
  onlyFetches?: boolean;
}

interface Project {
  ecosystem: Ecosystem;
  root: string;
  /** It lies below the working folder, so the checks may have nothing to do with it. */
  isNested: boolean;
}

/** Projects in these folders are not what the repository builds. */
const SIDE_PROJECT =
  /(^|\/)(\.[^/]+|_*fixtures?_*|testdata|tests?|examples?|samples?|demos?|templates?|docs?|bench(es|marks?)?|fuzz|vendor|third[-_]party|node_modules)(\/|$)/i;
const MAX_NESTED = 8;

/** `virtualenv` is the working folder's own, as a path from there. With `again`, what only fills a cache is left out. */
export async function detectInstallations(workspace: IssueWorkspace, { again = false } = {}) {
  const { env, warn } = workspace.context;
  const installations: Installation[] = [];
  let virtualenv: string | undefined;
  for (const { ecosystem, root, isNested } of await projectsIn(workspace)) {
    const { onlyFetches } = ecosystem;
    const commands = again && onlyFetches ? [] : ecosystem.commands(root, env);
    const tool = commands[0]?.words[0];
    if (!tool) continue;
    const where = root === workspace.path ? "the project" : relative(workspace.path, root);
    if (!isOnPath(tool, env)) {
      warn(`${tool} is not installed, so the dependencies of ${where} are not. Install it, or give --setup.`);
      continue;
    }
    if (commands[0]?.words.includes(`./${VIRTUALENV}`)) {
      const missing = missingPythonTool(root, env);
      if (missing)
        warn(`${missing} is not installed, so pip installs the dependencies of ${where}, without the lock file.`);
      if (!isNested) virtualenv = relative(workingDirOf(workspace), join(root, VIRTUALENV));
    }
    installations.push({
      commands: commands.map((command) => ({ ...command, isOptional: isNested || command.isOptional })),
      onlyFetches,
    });
  }
  return { installations, virtualenv };
}

/** The check as it runs: `pytest` and `python` in it are those of the environment that the detected set-up made. */
export function inVirtualenv(check: string, { virtualenv }: Worktree): string {
  if (!virtualenv || check.includes(VIRTUALENV)) return check;
  return `export PATH="$PWD/${virtualenv}/bin:$PATH"; ${check}`;
}

/** Of each ecosystem, the nearest project at or above the working folder, and those with a lock file just below it. */
async function projectsIn(workspace: IssueWorkspace): Promise<Project[]> {
  const { path: top, git, context } = workspace;
  const start = workingDirOf(workspace);
  const nearest = ECOSYSTEMS.flatMap((ecosystem) => {
    const folder = upTo(top, start).find((one) => hasAny(one, ecosystem.manifests));
    return folder ? [{ ecosystem, root: ecosystem.rootOf?.(top, folder) ?? folder, isNested: false }] : [];
  });
  const patterns = ECOSYSTEMS.flatMap(({ lockFiles }) => lockFiles).flatMap((name) => [
    `:(glob)*/${name}`,
    `:(glob)*/*/${name}`,
  ]);
  const lockFiles = fields(await git.run(["-C", start, "ls-files", "-z", "--", ...patterns]));
  const folders = [...new Set(lockFiles.map(dirname))].filter((folder) => !SIDE_PROJECT.test(folder));
  const nested = folders.flatMap((folder) => {
    const root = join(start, folder);
    const own = ECOSYSTEMS.filter((one) => hasAny(root, one.lockFiles) && hasAny(root, one.manifests));
    // A Python project's requirements files in its subfolders are its own, and need no environment each.
    const isPart = (ecosystem: Ecosystem) =>
      nearest.some((one) => one.ecosystem === ecosystem) &&
      !hasAny(
        root,
        ecosystem.lockFiles.filter((name) => name !== "requirements.txt"),
      );
    return own.filter((ecosystem) => !isPart(ecosystem)).map((ecosystem) => ({ ecosystem, root, isNested: true }));
  });
  if (nested.length <= MAX_NESTED) return [...nearest, ...nested];
  context.warn(`Too many projects to install them all: ${listOf(folders)}. Start in one of them, or give --setup.`);
  return nearest;
}
