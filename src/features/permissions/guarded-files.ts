// The deny and ask rules on paths, made quick enough to hold against every file below a folder.
import { holds } from "./checkouts.ts";
import { type Access, guardsFor } from "./file-access.ts";
import { coversPath, mayCoverName, reachOf, type Target } from "./path-rules.ts";
import type { Policy } from "./policy.ts";
import type { Rule } from "./rules.ts";

export interface Guards {
  isEmpty: boolean;
  /** False if no rule covers anything in this folder, links aside. */
  mayReach(folder: Target): boolean;
  /** False if no rule covers a file of this name, unless it covers the folder that holds the file. */
  mayCoverName(name: string): boolean;
  ruleOn(target: Target): Rule | undefined;
}

export function guardsAgainst(access: Access, policy: Policy): Guards {
  const { places } = policy;
  const rules = guardsFor(access, policy);
  const reaches = rules.flatMap((rule) => reachOf(rule, places, places.checkouts().all()));
  const levels = (path: string) => path.split("/").filter(Boolean).length;
  const mayReachPath = (path: string) =>
    reaches.some(
      ({ folder, depth }) => holds(path, folder) || (holds(folder, path) && levels(path) - levels(folder) < depth),
    );
  return {
    isEmpty: rules.length === 0,
    mayReach: ({ named, real }) => mayReachPath(real) || (named !== real && mayReachPath(named)),
    mayCoverName: (name) => rules.some((rule) => mayCoverName(rule, name, places)),
    ruleOn: (target) => rules.find((rule) => coversPath(rule, target, places)),
  };
}
