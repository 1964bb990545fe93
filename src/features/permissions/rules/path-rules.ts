// Which files a Read(…) or Edit(…) rule covers.

import { isAbsolute, join, relative, resolve } from "node:path";
import ignore from "ignore";
import { isInside } from "../../../platform/files/files.ts";
import { realPath } from "../../../platform/files/real-path.ts";
import type { BaseFolders } from "../policy.ts";
import { type Checkouts, rootOf } from "./checkouts.ts";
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

// Turns a Read(…) or Edit(…) specifier, which is a gitignore pattern, into patterns below absolute folders.

export interface Pattern {
  /** The part before the first wildcard. */
  folder: string;
  /** How many levels below `folder` a match can start. With 0, the match is `folder` itself. */
  depth: number;
  /** Whether it covers this absolute path, itself or through a folder that holds it. */
  matches(path: string): boolean;
  /** Whether a match can start at a file or folder of this name. Far cheaper than `matches`. */
  endsIn(name: string): boolean;
}

const ANCHOR = /^(\/\/|\/|~(?:\/|$)|\.(?:\/|$)|(?=\.\.(?:\/|$)))?(.*)$/s;
const WILDCARD = /[*?[\\]/;

function patternsOf(specifier: string, rule: Rule, bases: BaseFolders): Pattern[] {
  const isGuard = rule.kind !== "allow";
  const [, anchor, rest = ""] = ANCHOR.exec(specifier) ?? [];
  // A pattern that matches a folder covers all that is in it, so these endings add nothing.
  const segments = rest.replace(/(\/\*\*|\/)+$/, "").split("/");
  const isAnchored = anchor || segments[0] === ".." || (!isGuard && rest.replace(/\/$/, "").includes("/"));
  if (!isAnchored) {
    const folders = isGuard ? [...bases.working, ...projectFolders(rule, bases)] : [bases.cwd];
    return [...new Set(folders)].map((folder) => patternBelow(folder, ["**", ...segments], isGuard));
  }

  const firstWildcard = segments.findIndex((segment) => WILDCARD.test(segment));
  const fixed = firstWildcard < 0 ? segments : segments.slice(0, firstWildcard);
  const folders = anchorFolders(anchor, segments[0] === "..", rule, bases).flatMap((base) => {
    const folder = join(base, ...fixed);
    // For an allow rule, a link inside the base must not widen what the rule covers.
    const real = isGuard || anchor === "//" ? realPath(folder) : join(realPath(base), relative(base, folder));
    return [folder, real];
  });
  return [...new Set(folders)].map((folder) => patternBelow(folder, segments.slice(fixed.length), isGuard));
}

/** An allow rule has one base. A deny or ask rule also keeps the meaning that it has at the top of the project. */
function anchorFolders(anchor: string | undefined, climbs: boolean, rule: Rule, bases: BaseFolders): string[] {
  if (anchor === "//") return ["/"];
  if (anchor?.startsWith("~")) return [bases.home];
  const base = anchor === "/" ? rule.root : bases.cwd;
  const isBesideItsFile = anchor === "/" && base !== bases.cwd && !bases.projectDirs.includes(base);
  if (rule.kind === "allow" || rule.isLocal || isBesideItsFile) return [base];
  const folders = [base, ...projectFolders(rule, bases)];
  if (!climbs) return folders;
  // `../x` is another folder in each checkout, so the rule covers it beside each of them.
  const { own, related } = bases.checkouts();
  return [...folders, ...folders.flatMap((folder) => related.map((root) => join(root, relative(own, folder))))];
}

/** A project's rule applies to that project. Any other rule applies to each project that holds the working folder. */
function projectFolders(rule: Rule, { cwd, projectDirs, checkouts }: BaseFolders): string[] {
  if (rule.isLocal) return [];
  if (rule.ofProject) return [rule.root];
  const { own } = checkouts();
  return [own, ...projectDirs.filter((folder) => isInside(own, folder) && isInside(folder, cwd))];
}

function patternBelow(folder: string, segments: string[], isGuard: boolean): Pattern {
  const spell = isGuard ? comparable : (text: string) => text;
  const base = spell(folder);
  if (segments.every((segment) => segment === "**")) {
    const ownName = base.slice(base.lastIndexOf("/") + 1);
    return {
      folder,
      depth: 0,
      matches: (path) => isInside(base, spell(path)),
      endsIn: (name) => spell(name) === ownName,
    };
  }
  const below = gitignore(`/${spell(segments.join("/"))}`);
  const last = gitignore(`/${spell(segments.at(-1) ?? "*")}`);
  const start = base === "/" ? 1 : base.length + 1;
  return {
    folder,
    depth: segments.includes("**") ? Infinity : segments.length,
    matches(path) {
      const spelled = spell(path);
      return spelled !== base && isInside(base, spelled) && below(spelled.slice(start));
    },
    endsIn: (name) => last(spell(name)),
  };
}

/**
 * A deny or ask rule must match however letters are composed in Unicode, and in any case where the disk ignores case.
 */
function comparable(text: string): string {
  return process.platform === "darwin" ? text.normalize().toLowerCase() : text.normalize();
}

const MAX_REMEMBERED_PATHS = 10_000;

function gitignore(pattern: string): (path: string) => boolean {
  const compile = () => ignore({ ignorecase: false, allowRelativePaths: true }).add({ pattern });
  let matcher = compile();
  let asked = 0;
  return (path) => {
    // The library remembers every path that it was asked about.
    if (++asked % MAX_REMEMBERED_PATHS === 0) matcher = compile();
    return matcher.ignores(path);
  };
}
