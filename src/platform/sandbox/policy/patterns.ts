// A sandbox takes paths, not patterns, so what a pattern covers is looked up on disk.
import { readdirSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { isInside } from "../../files/files.ts";
import { PACKAGE_TREES } from "../../files/tool-folders.ts";

/** The paths that a deny rule or a glob covers. */
export interface PathPattern {
  /** The rule or setting, for messages. */
  source: string;
  /** Whether it is the administrator's, which no other setting lifts. */
  managed: boolean;
  /** The part before the first wildcard. */
  folder: string;
  /** How many levels below `folder` a match can lie. With 0, `folder` is itself the path. */
  depth: number;
  covers(path: string): boolean;
}

/** Installed packages and git's records are not the user's files, and would take most of the time. */
const NOT_SEARCHED = new Set([".git", "__pycache__", ...PACKAGE_TREES]);
const SYSTEM_FOLDERS = new Set(["/proc", "/sys", "/dev", "/usr", "/System"]);
/** Some file systems keep times so coarsely that a change this soon after another leaves the time as it was. */
const COARSE_TIME_MS = 2000;

export const hasWildcard = (path: string): boolean => /[*?[]/.test(path);

/** `glob` is relative to `base`. Wildcard characters in `base` itself are taken literally. */
export async function globPattern(base: string, glob: string): Promise<Omit<PathPattern, "source" | "managed">> {
  const segments = glob.split("/").filter(Boolean);
  const first = segments.findIndex(hasWildcard);
  const folder = join(base, ...segments.slice(0, first));
  const rest = segments.slice(first);
  const { default: picomatch } = await import("picomatch");
  const matches = picomatch(rest.join("/"), { dot: true });
  const depth = rest.includes("**") ? Infinity : rest.length;
  return { folder, depth, covers: (path) => matches(relative(folder, path)) };
}

export interface Match {
  path: string;
  pattern: PathPattern;
}

interface Listing {
  changedAt: number;
  matches: Match[];
  folders: { path: string; coveredBy: PathPattern[] }[];
}

/**
 * Returns a function that lists what each pattern covers now. A covered folder stands for all that is in it.
 * A folder is read again only if it has changed.
 */
export function pathFinder(patterns: readonly PathPattern[]): () => Match[] {
  const listings = new Map<string, Listing>();
  const searching = patterns.filter(({ depth }) => depth > 0);

  function listingOf(folder: string): Listing | undefined {
    try {
      const changedAt = statSync(folder).ctimeMs;
      const known = listings.get(folder);
      if (known?.changedAt === changedAt) return known;
      const entries = readdirSync(folder, { withFileTypes: true });
      const relevant = searching.filter((pattern) => isInside(pattern.folder, folder));
      const isRecent = Date.now() - changedAt < COARSE_TIME_MS;
      const listing: Listing = { changedAt: isRecent ? Number.NaN : changedAt, matches: [], folders: [] };
      for (const entry of entries) {
        const path = join(folder, entry.name);
        const coveredBy = relevant.filter((pattern) => pattern.covers(path));
        for (const pattern of coveredBy) listing.matches.push({ path, pattern });
        const isSearched = entry.isDirectory() && !NOT_SEARCHED.has(entry.name) && !SYSTEM_FOLDERS.has(path);
        if (isSearched) listing.folders.push({ path, coveredBy });
      }
      listings.set(folder, listing);
      return listing;
    } catch {
      // The folder is gone or unreadable, so commands cannot list it either.
      return undefined;
    }
  }

  return () => {
    const found = patterns.flatMap((pattern) => (pattern.depth === 0 ? [{ path: pattern.folder, pattern }] : []));
    const search = (folder: string, active: PathPattern[], level: number) => {
      const listing = active.length > 0 ? listingOf(folder) : undefined;
      if (!listing) return;
      for (const match of listing.matches) if (active.includes(match.pattern)) found.push(match);
      const deeper = active.filter(({ depth }) => depth > level);
      for (const { path, coveredBy } of listing.folders) {
        search(path, coveredBy.length > 0 ? deeper.filter((one) => !coveredBy.includes(one)) : deeper, level + 1);
      }
    };
    for (const folder of new Set(searching.map((pattern) => pattern.folder))) {
      const startingHere = searching.filter((pattern) => pattern.folder === folder);
      search(folder, startingHere, 1);
    }
    return found;
  };
}
