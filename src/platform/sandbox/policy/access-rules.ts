// One description of the limits, from which both the system's sandbox and the file tools' checks are made.
import { dirname, join, relative } from "node:path";
import { isInside, isInsideAny } from "../../files/files.ts";
import { realPath } from "../../files/real-path.ts";

const LOOSEST_FIRST = ["write", "read", "none"] as const;
export type Access = (typeof LOOSEST_FIRST)[number];

/** The access to a file or folder, by its real path. Where no rule applies, all can be read and nothing written. */
export interface AccessRule {
  path: string;
  access: Access;
  /** Another file or folder that is mounted at `path`, in place of the real one. Only Linux can do this. */
  standIn?: string;
  /** The rule or setting that asks for this limit, if it is not one of the usual ones. */
  source?: string;
  /** No setting of the user's opens it. */
  fixed?: boolean;
}

/** Unlike a plain rule, it also overrides looser rules for paths below it, apart from those within `except`. */
export interface Restriction extends AccessRule {
  except: readonly string[];
}

export function rulesOf(access: Access, paths: readonly string[]): AccessRule[] {
  return paths.map((path) => ({ path: realPath(path), access }));
}

/** Sorts rules so that each overrides those before it: the deeper path wins, and then the stricter access. */
export function byPrecedence(rules: readonly AccessRule[]): AccessRule[] {
  const rank = ({ access, standIn }: AccessRule) => (standIn ? LOOSEST_FIRST.length : LOOSEST_FIRST.indexOf(access));
  const sorted = rules.toSorted((a, b) => a.path.length - b.path.length || rank(a) - rank(b));
  return [...new Map(sorted.map((rule) => [rule.path, rule])).values()];
}

/** The rule that decides for a path. `rules` must be sorted by `byPrecedence`. */
export function ruleAt(rules: readonly AccessRule[], path: string): AccessRule | undefined {
  return rules.findLast((rule) => isInside(rule.path, path));
}

export function accessAt(rules: readonly AccessRule[], path: string): Access {
  return ruleAt(rules, path)?.access ?? "read";
}

/** What a command gets that reads `path`: that file, its stand-in or, if it is hidden, nothing. */
export function sourceAt(rules: readonly AccessRule[], path: string): string | undefined {
  const rule = ruleAt(rules, path);
  if (rule?.access === "none") return undefined;
  return rule?.standIn ? join(rule.standIn, relative(rule.path, path)) : path;
}

/** Opens the copy, and repeats in it the rules for what lies in `original`. The copy's own repository gets none. */
export function withCopy(rules: readonly AccessRule[], original: string, copy: string): AccessRule[] {
  const mirrored = rules
    .filter(({ path }) => path !== original && isInside(original, path) && !isInside(join(original, ".git"), path))
    .map((rule) => ({ ...rule, path: join(copy, relative(original, rule.path)) }));
  return byPrecedence([...rules, { path: copy, access: "write" }, ...mirrored]);
}

/** Applies restrictions to rules. It never adds access: a read-only file in a hidden folder stays hidden. */
export function restricted(given: readonly AccessRule[], restrictions: readonly Restriction[]): AccessRule[] {
  const base = byPrecedence(given);
  const isLooser = (access: Access, than: Access) => LOOSEST_FIRST.indexOf(access) < LOOSEST_FIRST.indexOf(than);
  const rules = base.map((rule) => {
    const applying = restrictions.filter(
      ({ path, access, except }) =>
        isLooser(rule.access, access) && isInside(path, rule.path) && !isInsideAny(except, rule.path),
    );
    const strictest = applying.find(({ access }) => access === "none") ?? applying[0];
    return strictest
      ? { path: rule.path, access: strictest.access, source: strictest.source, fixed: strictest.fixed }
      : rule;
  });
  const hidden = restrictions.filter(({ access }) => access === "none");
  const reopened = hidden
    .flatMap(({ except }) => except)
    .filter((path) => !hidden.some((one) => isInside(one.path, path) && !isInsideAny(one.except, path)))
    .map((path): AccessRule => ({ path, access: accessAt(base, path) }));
  const withHidden = byPrecedence([...reopened, ...rules, ...hidden]);
  const readOnly = restrictions.filter(
    ({ path, access }) => access === "read" && accessAt(withHidden, path) !== "none",
  );
  return byPrecedence([...withHidden, ...readOnly]);
}

/**
 * The writable folders above a hidden or read-only path. They must not be renamed, or the path would escape its rule.
 */
export function foldersToPin(rules: readonly AccessRule[]): string[] {
  const byPath = new Map(rules.map((rule) => [rule.path, rule.access]));
  const folders = new Set<string>();
  for (const rule of rules.filter(({ access }) => access !== "write")) {
    // Going up, the folders collected so far have the access of the next path that has a rule.
    let run: string[] = [];
    for (let path = dirname(rule.path); path !== "/"; path = dirname(path)) {
      run.push(path);
      if (!byPath.has(path)) continue;
      if (byPath.get(path) === "write") for (const folder of run) folders.add(folder);
      run = [];
    }
    if (byPath.get("/") === "write") for (const folder of run) folders.add(folder);
  }
  return [...folders];
}

/** For a sandbox that has no stand-ins: what needs one is hidden. */
export function withoutStandIns(rules: readonly AccessRule[]): AccessRule[] {
  return rules.map((rule) => (rule.standIn ? { path: rule.path, access: "none" } : rule));
}
