// One description of the limits, from which both the system's sandbox and the file tools' checks are made.
import { dirname } from "node:path";
import { isInside } from "../../files.ts";
import { realPath } from "../../real-path.ts";

const LOOSEST_FIRST = ["write", "read", "none"] as const;
export type Access = (typeof LOOSEST_FIRST)[number];

/** A file or folder, by its real path. Outside all zones, everything can be read and nothing written. */
export interface AccessRule {
  path: string;
  access: Access;
  /** What commands find at `path` instead of the real thing. Only Linux can do this. */
  standIn?: string;
  /** The rule or setting that asks for this limit, if it is not one of the usual ones. */
  source?: string;
  /** No setting of the user's opens it. */
  fixed?: boolean;
}

/** A limit that also holds against the deeper zones, apart from those within `except`. */
export interface Restriction extends AccessRule {
  except: readonly string[];
}

export function rulesOf(access: Access, paths: readonly string[]): AccessRule[] {
  return paths.map((path) => ({ path: realPath(path), access }));
}

/** Puts zones in the order in which each overrides those before: deeper wins, and then stricter. */
export function byPrecedence(rules: readonly AccessRule[]): AccessRule[] {
  const rank = ({ access, standIn }: AccessRule) => (standIn ? LOOSEST_FIRST.length : LOOSEST_FIRST.indexOf(access));
  const sorted = rules.toSorted((a, b) => a.path.length - b.path.length || rank(a) - rank(b));
  return [...new Map(sorted.map((rule) => [rule.path, rule])).values()];
}

/** `zones` must be layered. */
export function accessAt(rules: readonly AccessRule[], path: string): Access {
  return rules.findLast((rule) => isInside(rule.path, path))?.access ?? "read";
}

/** Never gives more access: making a file read-only does not bring it back from a hidden folder. */
export function restricted(given: readonly AccessRule[], restrictions: readonly Restriction[]): AccessRule[] {
  const base = byPrecedence(given);
  const isLooser = (access: Access, than: Access) => LOOSEST_FIRST.indexOf(access) < LOOSEST_FIRST.indexOf(than);
  const rules = base.map((rule) => {
    const applying = restrictions.filter(
      ({ path, access, except }) =>
        isLooser(rule.access, access) && isInside(path, rule.path) && !except.some((one) => isInside(one, rule.path)),
    );
    const strictest = applying.find(({ access }) => access === "none") ?? applying[0];
    return strictest
      ? { path: rule.path, access: strictest.access, source: strictest.source, fixed: strictest.fixed }
      : rule;
  });
  const hidden = restrictions.filter(({ access }) => access === "none");
  const reopened = hidden
    .flatMap(({ except }) => except)
    .filter(
      (path) => !hidden.some((one) => isInside(one.path, path) && !one.except.some((kept) => isInside(kept, path))),
    )
    .map((path): AccessRule => ({ path, access: accessAt(base, path) }));
  const withHidden = byPrecedence([...reopened, ...rules, ...hidden]);
  const readOnly = restrictions.filter(
    ({ path, access }) => access === "read" && accessAt(withHidden, path) !== "none",
  );
  return byPrecedence([...withHidden, ...readOnly]);
}

/** The writable folders above a guarded path. Renaming one would move that path out from under its guard. */
export function foldersToPin(rules: readonly AccessRule[]): string[] {
  const byPath = new Map(rules.map((rule) => [rule.path, rule.access]));
  const folders = new Set<string>();
  for (const rule of rules.filter(({ access }) => access !== "write")) {
    // Upwards, each run of folders takes the access of the zone that ends it.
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
