// The limits that the user or the administrator adds: deny rules, and the sandbox's lists of paths.
import { basename, join, relative, resolve } from "node:path";
import { UsageError } from "../../../core/errors.ts";
import { isFile, isInside } from "../../files/files.ts";
import { realPath } from "../../files/real-path.ts";
import { type GitLayout, repositoryAt } from "../../git/layout.ts";
import type { Environment } from "../../process/spawn.ts";
import { isEnvFile } from "../../secrets/file-names.ts";
import { expandHome, gafferHome, userHome } from "../../state/state.ts";
import { projectRegistryFiles } from "../credentials/registries.ts";
import type { SandboxLimits } from "../request.ts";
import { type AccessRule, accessAt, type Restriction } from "./access-rules.ts";
import { globPattern, hasWildcard, type Match, type PathPattern, pathFinder } from "./patterns.ts";
import { otherCheckouts } from "./repository.ts";

/** Each path costs every command a mount, and the time for those grows with the square of their number. */
const MAX_READ_ONLY_PATHS = 100;
const MAX_PATHS = 300;

/** Returns a function that gives the restrictions as of now. */
export async function restrictionsFor(limits: SandboxLimits, env: Environment): Promise<() => Restriction[]> {
  const { cwd, config, denied, writable = [] } = limits;
  const { sandbox = {} } = config.settings;
  const managed = config.managed.sandbox ?? {};
  const locate = (path: string) => realPath(resolve(cwd, expandHome(path, env)));

  async function patternsOf(key: "unreadable" | "readOnly"): Promise<PathPattern[]> {
    const patterns: PathPattern[] = [];
    for (const entry of new Set([...(managed[key] ?? []), ...(sandbox[key] ?? [])])) {
      const isManaged = managed[key]?.includes(entry) ?? false;
      const origin = { source: `sandbox.${key}${isManaged ? " in the managed settings" : ""}`, managed: isManaged };
      // An entry always counts as a literal path too, since a name such as `[id].tsx` only looks like a glob.
      patterns.push({ ...origin, folder: locate(entry), depth: 0, covers: () => false });
      if (!hasWildcard(entry)) continue;
      const relativeTo = entry.startsWith("~/") ? userHome(env) : cwd;
      const base = entry.startsWith("/") ? "/" : relativeTo;
      patterns.push({ ...origin, ...(await globPattern(base, entry.replace(/^~\//, ""))) });
    }
    return patterns;
  }
  const ofSettings = { none: alsoInWorktree(await patternsOf("unreadable"), cwd), read: await patternsOf("readOnly") };
  const hiding = [...ofSettings.none, ...(denied?.read ?? [])];
  const find = pathFinder([...hiding, ...ofSettings.read, ...(denied?.edit ?? [])]);
  const isOptional = (pattern: PathPattern) => !pattern.managed && (denied?.edit ?? []).includes(pattern);
  const leftOut = tooWide(find(), isOptional, limits.warn);

  const opened = (sandbox.readable ?? []).map(locate);
  const openedByManaged = (managed.readable ?? []).map(locate);
  const chosen = [...writable, ...(sandbox.writable ?? [])].map(locate);
  /** The paths that keep their access even if they lie below what the pattern covers. */
  function exceptionsTo(pattern: PathPattern, hides: boolean): string[] {
    if (pattern.managed) return hides ? openedByManaged : [];
    const isSetting = ofSettings.none.includes(pattern) || ofSettings.read.includes(pattern);
    return [cwd, ...(hides ? opened : []), ...(isSetting ? chosen : [])];
  }

  function restrictionOf({ path: named, pattern }: Match): Restriction[] {
    const path = realPath(named);
    const hides = hiding.includes(pattern);
    if (hides && !pattern.managed && opened.includes(path)) return [];
    const except = exceptionsTo(pattern, hides).filter((one) => one !== path && isInside(path, one));
    return [{ path, access: hides ? "none" : "read", source: pattern.source, fixed: pattern.managed, except }];
  }
  // Whoever reads the signing key can attest any work.
  const keys: Restriction = { path: realPath(join(gafferHome(env), "keys")), access: "none", fixed: true, except: [] };
  return () => [keys, ...find().flatMap((match) => (leftOut.has(match.pattern.source) ? [] : restrictionOf(match)))];
}

/** A linked worktree has copies of another checkout's files, so a pattern for files there also covers them here. */
function alsoInWorktree(patterns: PathPattern[], cwd: string): PathPattern[] {
  const repository = patterns.length > 0 ? repositoryAt(cwd) : undefined;
  if (!repository || repository.own === repository.shared) return patterns;
  const deepestFirst = [repository.top, ...otherCheckouts(repository)].sort((a, b) => b.length - a.length);
  return patterns.flatMap((pattern) => {
    const named = realPath(pattern.folder);
    const checkout = deepestFirst.find((top) => isInside(top, named));
    if (!checkout || checkout === repository.top || isInside(repository.shared, named)) return [pattern];
    // Whoever hides a whole checkout wants the work to stay in the worktree.
    if (named === checkout && pattern.depth === 0) return [pattern];
    const folder = join(repository.top, relative(checkout, named));
    const covers = (path: string) => pattern.covers(join(pattern.folder, relative(folder, path)));
    return [pattern, { ...pattern, folder, covers }];
  });
}

/** The sources of the optional patterns that cover too many paths. Throws a UsageError if any other does. */
function tooWide(
  matches: readonly Match[],
  isOptional: (pattern: PathPattern) => boolean,
  warn: SandboxLimits["warn"],
): Set<string> {
  const sources = new Set<string>();
  const counts = new Map<PathPattern, number>();
  for (const { pattern } of matches) counts.set(pattern, (counts.get(pattern) ?? 0) + 1);
  for (const [pattern, count] of counts) {
    if (count <= (isOptional(pattern) ? MAX_READ_ONLY_PATHS : MAX_PATHS) || sources.has(pattern.source)) continue;
    const fault = `The sandbox cannot enforce ${pattern.source}, which covers ${count} separate paths.`;
    const remedy = "Have it name whole folders, or fewer files.";
    if (!isOptional(pattern)) throw new UsageError(`${fault} ${remedy}`);
    warn(`${fault} Tool calls are still held to it, but programs can write there. ${remedy}`);
    sources.add(pattern.source);
  }
  return sources;
}

/** The `.env` files and package managers' logins in the repository's other checkouts. */
export function secretsOfOtherCheckouts(repository: GitLayout, rules: readonly AccessRule[]): string[] {
  const visible = otherCheckouts(repository).filter((folder) => accessAt(rules, folder) !== "none");
  const covers = (path: string) => isEnvFile(basename(path)) && isFile(path) && !isInside(repository.top, path);
  const patterns = visible.map((folder) => ({ source: "", managed: false, folder, depth: Infinity, covers }));
  return [...pathFinder(patterns)().map(({ path }) => path), ...visible.flatMap(projectRegistryFiles)];
}
