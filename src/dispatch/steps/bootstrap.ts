// Installs in a worktree the project's files that only the user's checkout has: untracked, local and edited ones.
import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { claudeHome } from "../../config/locations.ts";
import { isFile, isInside } from "../../platform/files.ts";
import { fields } from "../../platform/git.ts";
import { realIfPresent, realPath } from "../../platform/real-path.ts";
import { ownFiles } from "../../platform/sandbox/own-files.ts";
import { gafferHome } from "../../platform/state.ts";
import { settingsCopy } from "./base-settings.ts";
import { isWithin } from "./inventory.ts";
import type { Workshop } from "./workshop.ts";
import { type Site, type Stamps, stampsOf } from "./worktree.ts";

const INSTRUCTIONS = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];
/** Other sessions' checkouts, and nested repositories. */
const PASSED_OVER = /(^|\/)(\.(claude|gaffer)\/worktrees|\.git)$/;

/** The settings, hooks and hook scripts that govern a worker, as paths from the top of the checkout. */
export async function governingPaths({ config, env, repository: { root }, subfolder }: Workshop): Promise<string[]> {
  const paths = await ownFiles(config, join(root, subfolder), env);
  const users = [gafferHome(env), claudeHome(env)].map(realIfPresent);
  return paths
    .filter((path) => isInside(root, path) && path !== root && !users.some((home) => isInside(home, path)))
    .map((path) => relative(root, path))
    .filter((path) => !/(^|\/)\.git(\/|$)/.test(path));
}

/** `earlier` is what it installed there before, which is made good again. */
export async function bootstrap(site: Site, earlier: Stamps): Promise<Stamps> {
  const { shop } = site;
  const { git, root } = shop.repository;
  const levels = shop.config.projectDirs.filter((dir) => isInside(root, dir)).map((dir) => relative(root, dir));
  const governing = (await governingPaths(shop)).flatMap((path) => filesAt(shop, path));
  const instructions = levels.flatMap((level) => INSTRUCTIONS.flatMap((name) => filesAt(shop, join(level, name))));
  const includes = join(settingsCopy(site), ".worktreeinclude");
  const included = existsSync(includes)
    ? fields(await git.run(["ls-files", "-z", "--others", "--ignored", `--exclude-from=${includes}`]))
    : [];
  const isDue = (path: string) =>
    shop.standingOf(path) !== "base" && (Object.hasOwn(earlier, path) || !existsSync(join(site.path, path)));
  const files = [
    ...governing.filter((path) => isDue(path) || shop.standingOf(path) === "edited"),
    ...[...instructions, ...included.flatMap((path) => filesAt(shop, path))].filter(isDue),
  ];
  const installed = [...new Set(files)].filter((path) => install(site, path));
  return { ...earlier, ...stampsOf(site.path, installed) };
}

/** Installs once more the files that went with the `removed` paths. */
export function reinstall(site: Site, installed: Stamps, removed: readonly string[]): Stamps {
  const files = Object.keys(installed).filter(isWithin(removed));
  const again = files.filter((path) => isFile(join(site.shop.repository.root, path)) && install(site, path));
  return { ...installed, ...stampsOf(site.path, again) };
}

/** Links are followed, so that a worker gets copies and never a way into the user's files. */
function filesAt(shop: Workshop, path: string, above: readonly string[] = []): string[] {
  const full = join(shop.repository.root, path);
  if (PASSED_OVER.test(path) || !existsSync(full)) return [];
  const stat = statSync(full);
  if (stat.isFile()) return [path];
  const real = realIfPresent(full);
  if (!stat.isDirectory() || above.includes(real) || isInside(real, shop.home)) return [];
  return readdirSync(full).flatMap((name) => filesAt(shop, join(path, name), [...above, real]));
}

/** Says whether it did. It writes through no link, as one could lead out of the worktree. */
function install({ shop, path: top }: Site, path: string): boolean {
  const target = join(top, path);
  if (shop.standingOf(path) === "removed" || realPath(dirname(target)) !== dirname(target)) return false;
  mkdirSync(dirname(target), { recursive: true });
  rmSync(target, { recursive: true, force: true });
  copyFileSync(join(shop.repository.root, path), target);
  shop.redactor.learnFile(target);
  return true;
}
