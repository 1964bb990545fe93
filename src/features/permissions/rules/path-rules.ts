// Which files a Read(…) or Edit(…) rule covers.
import { isAbsolute, join, relative, resolve } from "node:path";
import { isInside } from "../../../platform/files/files.ts";
import { realPath } from "../../../platform/files/real-path.ts";
import type { BaseFolders } from "../policy.ts";
import { type Checkouts, rootOf } from "./checkouts.ts";
import { type Pattern, patternsOf } from "./path-patterns.ts";
import type { Rule } from "./rules.ts";

/** A file by the name that was used for it, and by where that leads. */
export interface Target {
  named: string;
  real: string;
}

/** A folder in which a rule can cover something, and how many levels down. With 0, it covers the folder itself. */
export type SearchArea = Pick<Pattern, "folder" | "depth">;

/** Each rule is compiled once, because a search checks every hit. */
const compiled = new WeakMap<Rule, { patterns: Pattern[]; exemptions: Pattern[] }>();

export function targetAt(folder: string, path: string): Target {
  return { named: resolve(folder, path), real: realPath(isAbsolute(path) ? path : `${folder}/${path}`) };
}

/** An allow rule has to cover both a link and its target. For any other rule, either is enough. */
export function coversPath(rule: Rule, { named, real }: Target, bases: BaseFolders): boolean {
  const { patterns, exemptions } = compile(rule, bases);
  const roots = rule.kind === "allow" || rule.isLocal ? undefined : bases.checkouts().all();
  const matches = (pattern: Pattern, path: string) =>
    roots ? matchesInAnyCheckout(pattern, path, roots, bases.checkouts()) : pattern.matches(path);
  const covers = (path: string) =>
    patterns.some((pattern) => matches(pattern, path)) && !exemptions.some((pattern) => matches(pattern, path));
  if (named === real) return covers(real);
  return rule.kind === "allow" ? covers(named) && covers(real) : covers(named) || covers(real);
}

/** False if the rule covers no file of this name, unless it covers the folder that holds the file. */
export function mayCoverName(rule: Rule, name: string, bases: BaseFolders): boolean {
  return compile(rule, bases).patterns.some((pattern) => pattern.endsIn(name));
}

/** Where to look for the files that a deny or ask rule covers, in the checkouts with these roots and outside them. */
export function searchAreasOf(rule: Rule, bases: BaseFolders, roots: readonly string[]): SearchArea[] {
  const { own, original } = bases.checkouts();
  const all = bases.checkouts().all();
  const found = compile(rule, bases).patterns.flatMap(({ folder, depth }): SearchArea[] => {
    const home = rootOf(all, folder);
    if (home) return [home, ...roots].map((root) => ({ folder: join(root, relative(home, folder)), depth }));
    const inCopy = original && isInside(folder, original) ? [{ folder: own, depth }] : [];
    return [{ folder, depth }, ...inCopy];
  });
  return [...new Map(found.map((area) => [`${area.depth} ${area.folder}`, area])).values()];
}

/** The specifier that covers this one path. */
export function specifierFor(path: string, { cwd }: Pick<BaseFolders, "cwd">): string {
  const escaped = (text: string) => text.replace(/[*?[\]\\]/g, "\\$&");
  return isInside(cwd, path) ? `./${escaped(relative(cwd, path))}` : `/${escaped(path)}`;
}

function compile(rule: Rule, bases: BaseFolders) {
  const result = compiled.get(rule) ?? {
    patterns: patternsOf(rule.specifier ?? "//", rule, bases),
    exemptions: rule.exemptions.flatMap((specifier) => patternsOf(specifier, rule, bases)),
  };
  compiled.set(rule, result);
  return result;
}

/** Whether the pattern covers the path, or the same file in the checkout that the pattern was written for. */
function matchesInAnyCheckout(pattern: Pattern, path: string, roots: string[], { own, original }: Checkouts): boolean {
  const root = rootOf(roots, path);
  const home = rootOf(roots, pattern.folder);
  if (root === undefined || root === home) return pattern.matches(path);
  const matchesIn = (other: string) => pattern.matches(other + path.slice(root.length));
  // Gaffer's own worktrees lie in places such as ~/.gaffer. A rule on that place must not cover the whole worktree.
  if (root === own && original !== undefined && (home === undefined || home === original)) {
    return matchesIn(original) || (pattern.matches(path) && !pattern.matches(own));
  }
  // A rule on a whole checkout keeps the agent out of that one, and leaves the user's other worktrees alone.
  return pattern.matches(path) || (home !== undefined && !pattern.matches(home) && matchesIn(home));
}
