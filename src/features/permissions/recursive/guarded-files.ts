// The deny and ask rules on paths, with cheap tests that rule out most files below a folder before a full match.

import { isInside } from "../../../platform/files/files.ts";
import { type Access, guardsFor } from "../files/file-access.ts";
import type { Policy } from "../policy.ts";
import { coversPath, mayCoverName, searchAreasOf, type Target } from "../rules/path-rules.ts";

export type Guards = ReturnType<typeof guardsAgainst>;

export function guardsAgainst(access: Access, policy: Policy) {
  const { locations } = policy;
  const rules = guardsFor(access, policy);
  const areas = rules.flatMap((rule) => searchAreasOf(rule, locations, locations.checkouts().all()));
  const levels = (path: string) => path.split("/").filter(Boolean).length;
  const mayReachPath = (path: string) =>
    areas.some(
      ({ folder, depth }) =>
        isInside(path, folder) || (isInside(folder, path) && levels(path) - levels(folder) < depth),
    );
  return {
    isEmpty: rules.length === 0,
    /** False if no rule covers anything in this folder, links aside. */
    mayReach: ({ named, real }: Target) => mayReachPath(real) || (named !== real && mayReachPath(named)),
    /** False if no rule covers a file of this name, unless it covers the folder that holds the file. */
    mayCoverName: (name: string) => rules.some((rule) => mayCoverName(rule, name, locations)),
    ruleOn: (target: Target) => rules.find((rule) => coversPath(rule, target, locations)),
  };
}
