// Copies into a worktree the project's files that only the user's checkout has: untracked, local and edited ones.
import { copyFileSync, existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { claudeHome } from "../../config/locations.ts";
import { isFile, isInside, isInsideAny, removeTree } from "../../platform/files/files.ts";
import { realIfPresent, realPath } from "../../platform/files/real-path.ts";
import { includedFiles } from "../../platform/git/worktree.ts";
import { ownFiles } from "../../platform/sandbox/policy/own-files.ts";
import { gafferHome } from "../../platform/state/state.ts";
import { settingsCopy } from "./base-settings.ts";
import type { StepContext } from "./context.ts";
import { isWithin } from "./inventory.ts";
import { type IssueWorkspace, type Stamps, stampsOf } from "./worktree.ts";

const INSTRUCTIONS = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];
/** Other sessions' checkouts, and nested repositories. */
const NEVER_COPIED = /(^|\/)(\.(claude|gaffer)\/worktrees|\.git)$/;

/** The settings, hooks and hook scripts that govern a worker, as paths from the top of the checkout. */
export async function agentConfigPaths({
  config,
  env,
  repository: { root },
  subfolder,
}: StepContext): Promise<string[]> {
  const paths = await ownFiles(config, join(root, subfolder), env, { unattended: true });
  const users = [gafferHome(env), claudeHome(env)].map(realIfPresent);
  return paths
    .filter((path) => isInside(root, path) && path !== root && !isInsideAny(users, path))
    .map((path) => relative(root, path))
    .filter((path) => !/(^|\/)\.git(\/|$)/.test(path));
}

/** `earlier` is what a previous call copied. Those files are copied again, since a worker may have changed them. */
export async function copyLocalFiles(workspace: IssueWorkspace, earlier: Stamps): Promise<Stamps> {
  const { context } = workspace;
  const { git, root } = context.repository;
  const levels = context.config.projectDirs.filter((dir) => isInside(root, dir)).map((dir) => relative(root, dir));
  const configFiles = (await agentConfigPaths(context)).flatMap((path) => filesAt(context, path));
  const instructions = levels.flatMap((level) => INSTRUCTIONS.flatMap((name) => filesAt(context, join(level, name))));
  const included = await includedFiles(git, settingsCopy(workspace));
  const needsCopy = (path: string) =>
    context.sourceOf(path) !== "base" && (Object.hasOwn(earlier, path) || !existsSync(join(workspace.path, path)));
  const files = [
    ...configFiles.filter((path) => needsCopy(path) || context.sourceOf(path) === "edited"),
    ...[...instructions, ...included.flatMap((path) => filesAt(context, path))].filter(needsCopy),
  ];
  const installed = [...new Set(files)].filter((path) => install(workspace, path));
  return { ...earlier, ...stampsOf(workspace.path, installed) };
}

/** Copies again the files that were deleted along with the `removed` paths. */
export function copyAgain(workspace: IssueWorkspace, installed: Stamps, removed: readonly string[]): Stamps {
  const files = Object.keys(installed).filter(isWithin(removed));
  const again = files.filter(
    (path) => isFile(join(workspace.context.repository.root, path)) && install(workspace, path),
  );
  return { ...installed, ...stampsOf(workspace.path, again) };
}

/** Links are followed, so that a worker gets copies and never a way into the user's files. */
function filesAt(context: StepContext, path: string, above: readonly string[] = []): string[] {
  const full = join(context.repository.root, path);
  if (NEVER_COPIED.test(path) || !existsSync(full)) return [];
  const stat = statSync(full);
  if (stat.isFile()) return [path];
  const real = realIfPresent(full);
  if (!stat.isDirectory() || above.includes(real) || isInside(real, context.home)) return [];
  return readdirSync(full).flatMap((name) => filesAt(context, join(path, name), [...above, real]));
}

/** Returns whether it copied the file. It never writes through a link, which could lead out of the worktree. */
function install({ context, path: top }: IssueWorkspace, path: string): boolean {
  const target = join(top, path);
  if (context.sourceOf(path) === "removed" || realPath(dirname(target)) !== dirname(target)) return false;
  mkdirSync(dirname(target), { recursive: true });
  removeTree(target);
  copyFileSync(join(context.repository.root, path), target);
  context.redactor.learnFile(target);
  return true;
}
