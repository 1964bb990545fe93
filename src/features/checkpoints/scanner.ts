// Remembers the last state of each file, and finds what has changed since.
import { dirname } from "node:path";
import {
  type FileState,
  hasChanged,
  isFolderVersion,
  sameStat,
  statAt,
} from "../../platform/checkpoints/file-state.ts";
import { type GitMove, type GitPosition, moveBetween, positionOf } from "../../platform/checkpoints/git-moves.ts";
import type { Checkpoints, ReadOptions } from "../../platform/checkpoints/index.ts";
import { inSlices } from "../../platform/checkpoints/listing.ts";
import { isInside, withParents } from "../../platform/files/files.ts";

export interface Difference {
  path: string;
  before?: FileState;
  after?: FileState;
  /** git ignores it, or did until now, so its earlier content is not known. */
  ignored?: boolean;
  /** git has just left conflict markers in it. */
  conflicted?: boolean;
}

export interface Scan {
  differences: Difference[];
  moves: GitMove[];
}

interface ScanOptions extends Pick<ReadOptions, "gitId" | "isTarget"> {
  isWanted?: boolean;
}

/** Paths for which `isPrivate` is true are never scanned. */
export function createScanner(checkpoints: Checkpoints, cwd: string, isPrivate: (path: string) => boolean) {
  /** A path with the value `undefined` is known not to exist. */
  const known = new Map<string, FileState | undefined>();
  let previous: { time: number; ignored: Set<string>; conflicted: Set<string>; positions: GitPosition[] } | undefined;

  /** Reads the content if it is wanted or was read before. Otherwise `stat` is enough. */
  async function scanFile(path: string, { isWanted, isTarget, gitId }: ScanOptions): Promise<Difference | undefined> {
    const before = known.get(path);
    const needsContent = isWanted || isTarget || before?.id !== undefined;
    const after = needsContent ? await checkpoints.capture(path, { earlier: before, gitId, isTarget }) : statAt(path);
    known.set(path, after);
    return hasChanged(before, after) ? { path, before, after } : undefined;
  }

  const wasInIgnoredFolder = (path: string) => withParents(dirname(path)).some((one) => previous?.ignored.has(one));

  return {
    /** Looks at these files, and at their folders that do not exist yet. */
    async scanPaths(paths: readonly string[]): Promise<Scan> {
      const differences: Difference[] = [];
      const all = new Set(paths.filter((path) => !isPrivate(path)));
      for (const path of all) {
        const isFirstScan = !known.has(path);
        const difference = await scanFile(path, { isTarget: true });
        if (difference && !isFirstScan) differences.push(difference);
        const folder = dirname(path);
        if (!known.get(folder) && (known.has(folder) || !statAt(folder))) all.add(folder);
      }
      return { differences, moves: [] };
    },

    /**
     * Looks at every file. Around a command, pass the paths that it names as `targets`: the content of those and of all
     * files that are not ignored is then held. Otherwise nothing new is read or copied.
     */
    async scanAll(turnStartedAt: number, targets?: readonly string[]): Promise<Scan> {
      const time = Date.now();
      const { root, files, conflicted, ignoredFiles, ignoredFolders, repositories } = await checkpoints.list();
      const positions = await Promise.all(repositories.map(positionOf));
      const ignored = new Set([...ignoredFiles, ...ignoredFolders]);
      const paths = new Set([...files.keys(), ...ignored]);
      // The loop also visits the folders that are added on the way.
      for (const path of paths) if (dirname(path) !== root) paths.add(dirname(path));
      const listed = new Set(paths);
      const named = new Set(targets);
      for (const path of [...known.keys(), ...named]) paths.add(path);

      const differences: Difference[] = [];
      for await (const path of inSlices(paths)) {
        if (isPrivate(path)) continue;
        const wasHidden = !known.has(path) && (!listed.has(path) || wasInIgnoredFolder(path));
        const earlier = known.get(path);
        // In a repository that is a whole home folder, untracked files outside the workspace are private.
        const isWanted = targets && files.has(path) && (files.get(path) !== undefined || isInside(cwd, path));
        const difference = await scanFile(path, { isWanted, isTarget: named.has(path), gitId: files.get(path) });
        const now = known.get(path);
        if (!previous) continue;
        if (wasHidden) {
          // It may have existed, so it counts as a file of unknown earlier content, which /undo will not delete.
          if (now && now.changedAt >= previous.time)
            differences.push({ path, before: { ...now, id: undefined }, after: now, ignored: true });
        } else if (difference)
          differences.push({
            ...difference,
            ignored: ignored.has(path) || previous.ignored.has(path),
            conflicted: conflicted.has(path) && !previous.conflicted.has(path),
          });
        else if (ignored.has(path) && isFolderVersion(now) && !sameStat(earlier, now)) {
          differences.push({ path, before: earlier, after: now, ignored: true });
        }
      }

      const moves: GitMove[] = [];
      for (const position of positions) {
        const earlier = previous?.positions.find(({ repository }) => repository.root === position.repository.root);
        if (earlier) moves.push(await moveBetween(earlier, position, turnStartedAt));
      }
      previous = { time, ignored, conflicted, positions };
      return { differences, moves };
    },

    /** Deletes the held copies of content that no file has any more. */
    releaseCopies: () => checkpoints.blobs.release(new Set([...known.values()].map((state) => state?.id))),
  };
}
