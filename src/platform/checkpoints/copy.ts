// A second folder with the files of a checkout, such as a child's worktree, whose changes are merged back.
import { basename, relative } from "node:path";
import { readableName } from "../files/file-names.ts";
import { isInside, isInsideAny } from "../files/files.ts";
import { realPath } from "../files/real-path.ts";
import { GENERATED_FOLDERS, toolFolder } from "../files/tool-folders.ts";
import { namesFrom } from "../git/git.ts";
import { bytesAt, type FileState, hasChanged, isFolderVersion, sameStat, sameVersion, statAt } from "./file-state.ts";
import { type GitPosition, moveBetween, positionOf } from "./git-moves.ts";
import { type CheckpointOptions, openCheckpoints } from "./index.ts";
import { filesBelow, inSlices, type Listing } from "./listing.ts";
import { type CopyChange, planMerge } from "./merge.ts";
import { patchOf } from "./patch.ts";
import { type FileWrite, writeVersions } from "./write.ts";

const fileOnly = (state: FileState | undefined) => (isFolderVersion(state) ? undefined : state);

/** Both folders must be real paths. `packages` are the copy's own installed ones, of which nothing is merged back. */
export function openCopy(originalRoot: string, root: string, options: CheckpointOptions, packages: string[] = []) {
  const original = openCheckpoints(originalRoot, options);
  const inOriginal = (path: string) => originalRoot + path.slice(root.length);
  const inCopy = (path: string) => root + path.slice(originalRoot.length);
  const copy = openCheckpoints(root, { ...options, mayCopy: (path) => options.mayCopy(inOriginal(path)) });
  const isGenerated = (folder: string) =>
    packages.includes(folder) ||
    GENERATED_FOLDERS.includes(basename(folder)) ||
    toolFolder(root, relative(root, folder)) !== undefined;
  const stateFolder = realPath(options.state.path("user"));
  const isOwnState = (path: string) => isInside(originalRoot, stateFolder) && isInside(stateFolder, path);
  /** The copy's files as they were when they last agreed with the original's. */
  const base = new Map<string, FileState | undefined>();
  /** The last state seen of each file, which saves reading it again. */
  const latest = new Map<string, FileState | undefined>();
  /** Ignored files that were there before the work began, such as those of `.worktreeinclude`. */
  let ignoredAtStart: Map<string, FileState | undefined> | undefined;
  let foldersAtStart: string[] = [];
  let repositoriesAtStart: string[] = [];
  let position: GitPosition | undefined;
  /** The files that calls have written by name since the base. */
  const named = new Set<string>();
  /** The files among `packages` that calls have written by name. They are someone's work, though never merged. */
  const editedPackages = new Set<string>();

  async function capture(paths: Iterable<string>, { files }: Listing): Promise<void> {
    for await (const path of inSlices(paths)) {
      latest.set(path, fileOnly(await copy.capture(path, { earlier: latest.get(path), gitId: files.get(path) })));
    }
  }

  function ignoredFilesIn({ ignoredFiles, ignoredFolders }: Listing): string[] {
    return [...ignoredFiles, ...ignoredFolders.filter((folder) => !isGenerated(folder)).flatMap(filesBelow)];
  }

  return {
    /** Gives the copy the exact files that the original has now, apart from ignored ones and those of submodules. */
    async update(): Promise<void> {
      const [source, target] = await Promise.all([original.list(), copy.list()]);
      const nested = source.repositories.slice(1).map((repository) => repository.root);
      const writes: FileWrite[] = [];
      const paths = new Set([...source.files.keys()].map(inCopy).concat([...target.files.keys(), ...base.keys()]));
      for await (const path of inSlices(paths)) {
        const from = inOriginal(path);
        if (isInsideAny(nested, from)) continue;
        const isUntracked = source.files.get(from) === undefined && !statAt(path);
        if (isUntracked && (isOwnState(from) || !(await options.mayCopy(from)))) continue;
        const version = fileOnly(original.identify(from));
        const current = copy.identify(path);
        if (!sameVersion(version, fileOnly(current))) writes.push({ path, current, version });
      }
      const [failure] = await writeVersions(writes, async ({ path }) => inOriginal(path));
      if (failure) throw new Error(`${readableName(failure[0])} could not be written: ${failure[1]}`);
    },

    /** From now on, changes are counted from the files as they are. */
    async markBase(): Promise<void> {
      const listing = await copy.list();
      await capture(new Set([...listing.files.keys(), ...latest.keys()]), listing);
      for (const [path, state] of latest) base.set(path, state);
      named.clear();
      position = listing.repositories[0] && (await positionOf(listing.repositories[0]));
      if (ignoredAtStart) return;
      repositoriesAtStart = listing.repositories.map((repository) => repository.root);
      ignoredAtStart = new Map(ignoredFilesIn(listing).map((path) => [path, statAt(path)]));
      foldersAtStart = listing.ignoredFolders;
    },

    /** Makes these files count as part of the change, ignored or not. Call it before they are written. */
    async include(paths: readonly string[]): Promise<void> {
      for (const path of paths) named.add(path);
      for (const path of paths) if (isInsideAny(packages, path)) editedPackages.add(path);
      for (const path of paths.filter((one) => isInside(root, one) && !base.has(one) && !isInsideAny(packages, one))) {
        const isInGitFolder = relative(root, path).split("/").includes(".git");
        // A file that a command has made since the base is new to the original.
        const isOld =
          ignoredAtStart?.has(path) || foldersAtStart.some((one) => isGenerated(one) && isInside(one, path));
        if (!isInGitFolder) base.set(path, isOld ? fileOnly(await copy.capture(path, { isTarget: true })) : undefined);
      }
    },

    async changes(): Promise<CopyChange[]> {
      const listing = await copy.list();
      // A package, or a file that was ignored at the start, does not join the change when the ignore rules change.
      const listed = [...listing.files.keys()].filter(
        (path) => !ignoredAtStart?.has(path) && !isInsideAny(packages, path),
      );
      const paths = new Set([...base.keys(), ...listed]);
      await capture(paths, listing);
      return [...paths]
        .filter((path) => hasChanged(base.get(path), latest.get(path)))
        .sort()
        .map((path) => ({ name: path.slice(root.length + 1), before: base.get(path), after: latest.get(path) }));
    },

    /**
     * The names of those changes that came from moving HEAD, or that put a file back to its committed state without
     * naming it. Merged, they would roll the original back, or discard its uncommitted work.
     */
    async madeByGit(changes: readonly CopyChange[]): Promise<string[]> {
      if (!position?.head) return [];
      const { repository, head } = position;
      const { moved } = await moveBetween(position, await positionOf(repository), Date.now());
      const differing = await namesFrom(repository.git, ["diff", "-z", "--name-only", "--no-renames", head, "--"]);
      const untracked = await namesFrom(repository.git, ["ls-files", "-z", "--others", "--exclude-standard"]);
      const wasMoved = new Set(moved);
      const isUncommitted = new Set([...differing, ...untracked]);
      const { files } = await copy.list();
      const isDiscarded = ({ name, after }: CopyChange) =>
        !named.has(`${root}/${name}`) && !isUncommitted.has(name) && (!after || files.get(`${root}/${name}`));
      return changes.filter((one) => wasMoved.has(`${root}/${one.name}`) || isDiscarded(one)).map(({ name }) => name);
    },

    /** Keeps the bytes of both versions, so that they can be read after `close` too. */
    async keep({ before, after }: CopyChange): Promise<void> {
      for (const version of [before, after]) if (version?.id) await copy.blobs.keep(version.id);
    },

    async patchOf({ name, before, after }: CopyChange) {
      const oldSide = before && { ...before, bytes: await copy.blobs.read(before.id ?? "") };
      const newSide = after && { ...after, bytes: after.id ? bytesAt(`${root}/${name}`, after) : undefined };
      return patchOf(name, oldSide, newSide);
    },

    /**
     * Makes the changes in the original, and keeps what others have changed there. If any conflict, it writes nothing.
     * `failures` says why, for each file that could not be written. The others were.
     */
    async mergeBack(changes: readonly CopyChange[]): Promise<{ conflicts: string[]; failures: Map<string, string> }> {
      const sides = { root, originalRoot, original, readBase: copy.blobs.read };
      const { writes, conflicts } = await planMerge(changes, sides, options);
      if (conflicts.length > 0) return { conflicts, failures: new Map() };
      const merged = new Map(writes.map(({ path, content }) => [path, content]));
      const failures = await writeVersions(writes, async ({ path }) => merged.get(path) ?? inCopy(path));
      for (const { name, after } of changes) {
        if (!failures.has(`${originalRoot}/${name}`)) base.set(`${root}/${name}`, after);
      }
      return { conflicts, failures };
    },

    /** Ignored files that were written in the copy and are in no change. `generated` are dependencies and caches. */
    async ignoredLeftovers(): Promise<{ output: string[]; generated: string[] }> {
      const listing = await copy.list();
      const isLeftover = (path: string) => !base.has(path) && !sameStat(ignoredAtStart?.get(path), statAt(path));
      const uncovered = [...(ignoredAtStart?.keys() ?? [])].filter((path) => listing.files.has(path));
      const generated = listing.ignoredFolders.filter((one) => isGenerated(one) && !foldersAtStart.includes(one));
      const repositories = listing.repositories.filter((one) => !repositoriesAtStart.includes(one.root));
      const gitFolders = repositories.map((repository) => `${repository.root}/.git`);
      return {
        output: [...ignoredFilesIn(listing), ...uncovered, ...gitFolders, ...editedPackages]
          .filter(isLeftover)
          .map((path) => relative(root, path)),
        generated: generated.map((folder) => `${relative(root, folder)}/`),
      };
    },

    close: () => copy.blobs.close(),
  };
}
