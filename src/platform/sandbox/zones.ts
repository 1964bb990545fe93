// One description of the limits, from which both the system's sandbox and the file tools' checks are made.
import { dirname } from "node:path";
import { isInside } from "../files.ts";
import { realPath } from "../real-path.ts";

const LOOSEST_FIRST = ["write", "read", "none"] as const;
export type Access = (typeof LOOSEST_FIRST)[number];

/** A file or folder, by its real path. Outside all zones, everything can be read and nothing written. */
export interface Zone {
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
export interface Restriction extends Zone {
  except: readonly string[];
}

export function zonesOf(access: Access, paths: readonly string[]): Zone[] {
  return paths.map((path) => ({ path: realPath(path), access }));
}

/** Puts zones in the order in which each overrides those before: deeper wins, and then stricter. */
export function layered(zones: readonly Zone[]): Zone[] {
  const rank = ({ access, standIn }: Zone) => (standIn ? LOOSEST_FIRST.length : LOOSEST_FIRST.indexOf(access));
  const sorted = zones.toSorted((a, b) => a.path.length - b.path.length || rank(a) - rank(b));
  return [...new Map(sorted.map((zone) => [zone.path, zone])).values()];
}

/** `zones` must be layered. */
export function accessAt(zones: readonly Zone[], path: string): Access {
  return zones.findLast((zone) => isInside(zone.path, path))?.access ?? "read";
}

/** Never gives more access: making a file read-only does not bring it back from a hidden folder. */
export function restricted(given: readonly Zone[], restrictions: readonly Restriction[]): Zone[] {
  const base = layered(given);
  const isLooser = (access: Access, than: Access) => LOOSEST_FIRST.indexOf(access) < LOOSEST_FIRST.indexOf(than);
  const zones = base.map((zone) => {
    const applying = restrictions.filter(
      ({ path, access, except }) =>
        isLooser(zone.access, access) && isInside(path, zone.path) && !except.some((one) => isInside(one, zone.path)),
    );
    const strictest = applying.find(({ access }) => access === "none") ?? applying[0];
    return strictest
      ? { path: zone.path, access: strictest.access, source: strictest.source, fixed: strictest.fixed }
      : zone;
  });
  const hidden = restrictions.filter(({ access }) => access === "none");
  const reopened = hidden
    .flatMap(({ except }) => except)
    .filter(
      (path) => !hidden.some((one) => isInside(one.path, path) && !one.except.some((kept) => isInside(kept, path))),
    )
    .map((path): Zone => ({ path, access: accessAt(base, path) }));
  const withHidden = layered([...reopened, ...zones, ...hidden]);
  const readOnly = restrictions.filter(
    ({ path, access }) => access === "read" && accessAt(withHidden, path) !== "none",
  );
  return layered([...withHidden, ...readOnly]);
}

/** The writable folders above a guarded path. Renaming one would move that path out from under its guard. */
export function foldersToPin(zones: readonly Zone[]): string[] {
  const byPath = new Map(zones.map((zone) => [zone.path, zone.access]));
  const folders = new Set<string>();
  for (const zone of zones.filter(({ access }) => access !== "write")) {
    // Upwards, each run of folders takes the access of the zone that ends it.
    let run: string[] = [];
    for (let path = dirname(zone.path); path !== "/"; path = dirname(path)) {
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
export function withoutStandIns(zones: readonly Zone[]): Zone[] {
  return zones.map((zone) => (zone.standIn ? { path: zone.path, access: "none" } : zone));
}
