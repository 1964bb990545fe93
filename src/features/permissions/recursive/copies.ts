// Where the files that cp, mv and rsync write would land. A link at the destination can send them elsewhere.
import { basename } from "node:path";
import { pathKind } from "../../../platform/files/files.ts";
import type { TreeUse } from "../../../platform/shell/recursive/tree-use.ts";
import type { Locator, NamedFile } from "../commands/shell-files.ts";
import type { Policy } from "../policy.ts";
import { type Target, targetAt } from "../rules/path-rules.ts";
import { guardsAgainst } from "./guarded-files.ts";
import { type Budget, COST_OF_FULL_MATCH, childPath, type Entry, walk } from "./walk.ts";

interface Context {
  locate: Locator;
  policy: Policy;
  budget: Budget;
}

/** The destinations to check: those in a folder that exists already, and those that a rule covers. */
export function destinationsOf(use: TreeUse, sources: NamedFile[], folder: string, context: Context): NamedFile[] {
  if (!use.copy) return [];
  const { to, how } = use.copy;
  return context.locate({ word: to, folders: [folder], access: "write" }).flatMap((destination) =>
    sources.flatMap((source) => {
      const goesInside = how !== "as" && pathKind(destination.real) === "folder";
      const name = how === "path" ? `./${source.written}` : basename(source.written);
      const top = goesInside
        ? { named: targetAt(destination.named, name).named, real: targetAt(destination.real, name).real }
        : destination;
      return [top, ...landingBelow(top, source, use, context)].map(
        ({ named, real }): NamedFile => ({ named, real, written: named, access: "write" }),
      );
    }),
  );
}

function landingBelow(top: Target, source: NamedFile, use: TreeUse, { policy, budget }: Context): Target[] {
  const guards = guardsAgainst("write", policy);
  const found: Target[] = [];
  const landings = new WeakMap<Entry, Target & { exists: boolean }>();
  const enters = (folder: Entry) => {
    const landing = landings.get(folder);
    return landing !== undefined && (landing.exists || guards.mayReach(landing)) && use.choose(folder).enters;
  };
  for (const entry of walk(source, source.written, { followsLinks: use.followsLinks, enters, budget })) {
    const parent = entry.parent && landings.get(entry.parent);
    if (!parent) {
      landings.set(entry, { ...top, exists: pathKind(top.real) === "folder" });
      continue;
    }
    if (!use.choose(entry).uses) continue;
    const landing = { named: childPath(parent.named, entry.name), real: childPath(parent.real, entry.name) };
    if (parent.exists) {
      budget.left -= COST_OF_FULL_MATCH;
      landing.real = targetAt(parent.real, entry.name).real;
    }
    if (parent.exists || (guards.mayCoverName(entry.name) && guards.ruleOn(landing))) found.push(landing);
    if (entry.isFolder)
      landings.set(entry, { ...landing, exists: parent.exists && pathKind(landing.real) === "folder" });
  }
  return found;
}
