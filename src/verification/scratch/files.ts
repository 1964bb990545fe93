// Makes a scratch copy hold the files of one tree and the ignored files, and nothing that an earlier trial left.
import { mkdirSync, readlinkSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { orUndefined } from "../../core/errors.ts";
import { CLOCK_LAG_MS, isLinkVersion, isRegularVersion, statAt } from "../../platform/checkpoints/file-state.ts";
import { entriesOf, removeTree } from "../../platform/files/files.ts";
import type { TreeFile, Trees } from "../../platform/git/trees/index.ts";
import { type Copying, cloneFile, copyEntry } from "./copy-entry.ts";

/** An ignored file is copied from the checkout, unless it has a `text` to stand in for it. */
export interface IgnoredFile {
  path: string;
  text?: string;
}

/** Output that looked as new as the sources would keep `make` from building this tree. */
const OUTPUT_AGE_S = 60;
const FILES_BETWEEN_PAUSES = 500;

const versionOf = (file: TreeFile | IgnoredFile) => ("id" in file ? `${file.mode} ${file.id}` : `ignored ${file.text}`);

function stampOf(path: string): string {
  const stat = statAt(path);
  return `${stat?.inode} ${stat?.mode} ${stat?.size} ${stat?.modifiedAt} ${stat?.changedAt}`;
}

export async function openFiles(trees: Trees, copying: Copying) {
  const { root, copy, sourceOf, signal } = copying;
  const takenAt = Date.now() - CLOCK_LAG_MS;
  const working = await trees.files(await trees.snapshot());
  const onDisk = new Map(working.map((file) => [file.path, versionOf(file)]));
  /** A sparse checkout lacks these. In a partial clone, git would have to fetch them. */
  const omitted = new Set(working.map(({ path }) => path).filter((path) => !statAt(join(root, path))));
  const placed = new Map<string, { version: string; stamp: string }>();
  const hasStandIn = (path: string) => sourceOf(join(root, path)) !== join(root, path);
  const outputTime = takenAt / 1000 - OUTPUT_AGE_S;

  /** Removes all that is not wanted, or not as it was placed. Returns the files that stay. It follows no link. */
  function sweep(wanted: Map<string, string>, spared: readonly string[]): Set<string> {
    const intact = new Set<string>();
    function holdsAny(folder: string): boolean {
      const staying = entriesOf(join(copy, folder)).filter((entry) => {
        const path = join(folder, entry.name);
        const was = placed.get(path);
        if (was && was.version === wanted.get(path) && was.stamp === stampOf(join(copy, path))) intact.add(path);
        const stays = intact.has(path) || (entry.isDirectory() && (spared.includes(path) || holdsAny(path)));
        if (!stays) removeTree(join(copy, path));
        return stays;
      });
      return staying.length > 0;
    }
    holdsAny(".");
    return intact;
  }

  /** The checkout's own bytes are those that the checks passed on, whatever git's filters would make of them. */
  function copyFromDisk(file: TreeFile): boolean {
    const from = join(root, file.path);
    const stat = onDisk.get(file.path) === versionOf(file) ? statAt(from) : undefined;
    if (!stat || stat.changedAt > takenAt) return false;
    if (isRegularVersion(stat)) cloneFile(from, join(copy, file.path));
    else if (isLinkVersion(stat)) symlinkSync(readlinkSync(from), join(copy, file.path));
    else mkdirSync(join(copy, file.path), { recursive: true });
    return true;
  }

  async function placeIgnored({ path, text }: IgnoredFile): Promise<void> {
    const to = join(copy, path);
    if (text === undefined) await copyEntry(copying, path);
    else orUndefined(() => writeFileSync(to, text, { flag: "wx" }));
    if (isRegularVersion(statAt(to))) utimesSync(to, outputTime, outputTime);
  }

  /** `spared` are folders that stay as they are. Returns the paths of the tree's files that the copy now holds. */
  async function hold(tree: string, files: readonly TreeFile[], ignored: IgnoredFile[], spared: readonly string[]) {
    const own = files.filter(({ path }) => !omitted.has(path) && sourceOf(join(root, path)));
    const paths = new Set(own.map(({ path }) => path));
    const isBelowFile = (path: string): boolean => path !== "." && (paths.has(path) || isBelowFile(dirname(path)));
    const all = [...own, ...ignored.filter(({ path }) => !isBelowFile(path))];
    const intact = sweep(new Map(all.map((file) => [file.path, versionOf(file)])), spared);
    const missing = all.filter(({ path }) => !intact.has(path));
    for (const folder of new Set(missing.map(({ path }) => dirname(path)))) {
      orUndefined(() => mkdirSync(join(copy, folder), { recursive: true }));
    }
    const fromGit: TreeFile[] = [];
    for (const [at, file] of missing.entries()) {
      if (at % FILES_BETWEEN_PAUSES === 0) await yieldToEventLoop();
      signal?.throwIfAborted();
      if (!("id" in file)) await placeIgnored(file);
      else if (hasStandIn(file.path)) await copyEntry(copying, file.path);
      else if (!orUndefined(() => copyFromDisk(file))) fromGit.push(file);
    }
    await trees.checkout(tree, fromGit, copy);
    for (const file of missing)
      placed.set(file.path, { version: versionOf(file), stamp: stampOf(join(copy, file.path)) });
    return [...paths];
  }

  return { workingPaths: [...onDisk.keys()], hold };
}
