// Installs in a worktree the project's files that only the user's checkout has: untracked, local and edited ones.
import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { claudeHome } from "../../config/locations.ts";
import { isFile, isInside } from "../../platform/files.ts";
import { fields } from "../../platform/git/git.ts";
import { realIfPresent, realPath } from "../../platform/real-path.ts";
import { ownFiles } from "../../platform/sandbox/policy/own-files.ts";
import { gafferHome } from "../../platform/state.ts";
import { settingsCopy } from "./base-settings.ts";
import type { StepContext } from "./context.ts";
import { isWithin } from "./inventory.ts";
import { type IssueWorkspace, type Stamps, stampsOf } from "./worktree.ts";

const INSTRUCTIONS = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];
/** Other sessions' checkouts, and nested repositories. */
const PASSED_OVER = /(^|\/)(\.(claude|gaffer)\/worktrees|\.git)$/;

/** The settings, hooks and hook scripts that govern a worker, as paths from the top of the checkout. */
export async function governingPaths({ config, env, repository: { root }, subfolder }: StepContext): Promise<string[]> {
  const paths = await ownFiles(config, join(root, subfolder), env);
  const users = [gafferHome(env), claudeHome(env)].map(realIfPresent);
  return paths
    .filter((path) => isInside(root, path) && path !== root && !users.some((home) => isInside(home, path)))
    .map((path) => relative(root, path))
    .filter((path) => !/(^|\/)\.git(\/|$)/.test(path));
}

/** `earlier` is what it installed there before, which is made good again. */
export async function bootstrap(workspace: IssueWorkspace, earlier: Stamps): Promise<Stamps> {
  const { context } = workspace;
  const { git, root } = context.repository;
  const levels = context.config.projectDirs.filter((dir) => isInside(root, dir)).map((dir) => relative(root, dir));
  const governing = (await governingPaths(context)).flatMap((path) => filesAt(context, path));
  const instructions = levels.flatMap((level) => INSTRUCTIONS.flatMap((name) => filesAt(context, join(level, name))));
  const includes = join(settingsCopy(workspace), ".worktreeinclude");
  const included = existsSync(includes)
    ? fields(await git.run(["ls-files", "-z", "--others", "--ignored", `--exclude-from=${includes}`]))
    : [];
  const isDue = (path: string) =>
    context.standingOf(path) !== "base" && (Object.hasOwn(earlier, path) || !existsSync(join(workspace.path, path)));
  const files = [
    ...governing.filter((path) => isDue(path) || context.standingOf(path) === "edited"),
    ...[...instructions, ...included.flatMap((path) => filesAt(context, path))].filter(isDue),
  ];
  const installed = [...new Set(files)].filter((path) => install(workspace, path));
  return { ...earlier, ...stampsOf(workspace.path, installed) };
}

/** Installs once more the files that went with the `removed` paths. */
export function reinstall(workspace: IssueWorkspace, installed: Stamps, removed: readonly string[]): Stamps {
  const files = Object.keys(installed).filter(isWithin(removed));
  const again = files.filter(
    (path) => isFile(join(workspace.context.repository.root, path)) && install(workspace, path),
  );
  return { ...installed, ...stampsOf(workspace.path, again) };
}

/** Links are followed, so that a worker gets copies and never a way into the user's files. */
function filesAt(context: StepContext, path: string, above: readonly string[] = []): string[] {
  const full = join(context.repository.root, path);
  if (PASSED_OVER.test(path) || !existsSync(full)) return [];
  const stat = statSync(full);
  if (stat.isFile()) return [path];
  const real = realIfPresent(full);
  if (!stat.isDirectory() || above.includes(real) || isInside(real, context.home)) return [];
  return readdirSync(full).flatMap((name) => filesAt(context, join(path, name), [...above, real]));
}

/** Says whether it did. It writes through no link, as one could lead out of the worktree. */
function install({ context, path: top }: IssueWorkspace, path: string): boolean {
  const target = join(top, path);
  if (context.standingOf(path) === "removed" || realPath(dirname(target)) !== dirname(target)) return false;
  mkdirSync(dirname(target), { recursive: true });
  rmSync(target, { recursive: true, force: true });
  copyFileSync(join(context.repository.root, path), target);
  context.redactor.learnFile(target);
  return true;
}
