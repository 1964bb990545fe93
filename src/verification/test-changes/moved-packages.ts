// Finds packages that moved to another folder with their tests. Put back, such a package would be there twice.
import { posix } from "node:path";
import type { Change } from "../../platform/git/trees/index.ts";
import { isManifest } from "./mixed/mixed-files.ts";
import type { Role } from "./roles.ts";

interface Tests {
  roleOf(path: string): Role | undefined;
  isPartlyTest(path: string): boolean;
  /** The files in which a runner found tests. */
  reported: readonly string[];
}

/** From old path to new, for each moved package's manifest and for its files that stayed the same. */
export function movedWithPackages(changes: readonly Change[], tests: Tests): Map<string, string> {
  const manifests = changes.filter(({ path }) => isManifest(path) && posix.dirname(path) !== ".");
  const moved = new Map<string, string>();
  for (const from of manifests.filter(({ after }) => !after)) {
    const candidates = manifests.filter(
      ({ path, before }) => !before && posix.basename(path) === posix.basename(from.path),
    );
    const moves = candidates.map((to) => movesOf(changes, from.path, to.path, tests)).find(Boolean);
    for (const [oldPath, newPath] of moves ?? []) moved.set(oldPath, newPath);
  }
  return moved;
}

/** Undefined unless all of the package's tests arrived as they were, and still run. A move must hide no change to them. */
function movesOf(changes: readonly Change[], oldManifest: string, newManifest: string, tests: Tests) {
  const { roleOf, isPartlyTest, reported } = tests;
  const from = `${posix.dirname(oldManifest)}/`;
  const to = `${posix.dirname(newManifest)}/`;
  const addedIds = new Map(changes.filter(({ before }) => !before).map(({ path, after }) => [path, after?.id]));
  const moves = new Map([[oldManifest, newManifest]]);
  for (const { path, before, after } of changes) {
    if (!before || !path.startsWith(from) || path === oldManifest) continue;
    const newPath = to + path.slice(from.length);
    const mayHoldTests = roleOf(path) === "case" || (isPartlyTest(path) && !isManifest(path));
    if (mayHoldTests && !reported.includes(newPath)) return undefined;
    if (!after && addedIds.get(newPath) === before.id) moves.set(path, newPath);
    else if (roleOf(path) || isPartlyTest(path)) return undefined;
  }
  return [...moves.values()].some((path) => reported.includes(path)) ? moves : undefined;
}
