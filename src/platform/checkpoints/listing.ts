// Which files a workspace has. git supplies the names and the ignore rules, and never the content.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { nameFromBytes, onDisk } from "../files/file-names.ts";
import { GENERATED_FOLDERS } from "../files/tool-folders.ts";
import { namesFrom } from "../git/git.ts";
import { locate, type Repository } from "../git/trees/repository.ts";
import { GITLINK } from "../git/trees/snapshot.ts";
import { isFolderVersion, statAt } from "./file-state.ts";

/** Paths are absolute. */
export interface Listing {
  /** Tracked files, each with the id of its blob in git's index, and untracked ones that are not ignored. */
  files: Map<string, string | undefined>;
  /** Files in which a merge or rebase has stopped at a conflict. */
  conflicted: Set<string>;
  ignoredFiles: string[];
  /** Folders that are ignored whole. Their files are not listed. */
  ignoredFolders: string[];
  /** The outer repository, then those nested in it. */
  repositories: Repository[];
}

const FILES_PER_SLICE = 500;
const IGNORE_RULES = ["--exclude-standard", ...GENERATED_FOLDERS.map((name) => `--exclude=${name}/`)];
const INDEX_ENTRY = /^. (\d{6}) (\w+) (\d)\t(.*)$/s;

export async function listWorkspace(repository: Repository): Promise<Listing> {
  const listing: Listing = {
    files: new Map(),
    conflicted: new Set(),
    ignoredFiles: [],
    ignoredFolders: [],
    repositories: [repository],
  };
  // The loop also visits the nested repositories that are added on the way.
  for (const one of listing.repositories) await addRepository(listing, one);
  return listing;
}

async function addRepository(listing: Listing, { git, root, store }: Repository): Promise<void> {
  const [entries, ignored] = await Promise.all([
    namesFrom(git, ["ls-files", "-z", "-t", "--stage", "--cached", "--others", ...IGNORE_RULES]),
    namesFrom(git, ["ls-files", "-z", "--others", "--ignored", "--directory", ...IGNORE_RULES]),
  ]);
  for (const entry of entries) {
    const [, mode, blob, stage = "0", name = entry.slice("? ".length)] = INDEX_ENTRY.exec(entry) ?? [];
    const path = `${root}/${name.replace(/\/$/, "")}`;
    if (mode !== GITLINK && !name.endsWith("/")) {
      listing.files.set(path, blob);
      if (stage !== "0") listing.conflicted.add(path);
      continue;
    }
    const nested = existsSync(join(path, ".git")) ? await locate(store, path) : undefined;
    if (nested?.root === path) listing.repositories.push(nested);
    // git does not look into the folder of a submodule that is not checked out.
    else for (const file of filesBelow(path)) listing.files.set(file, undefined);
  }
  for (const [at, name] of ignored.entries()) {
    if (!name.endsWith("/")) listing.ignoredFiles.push(`${root}/${name}`);
    // A folder that merely holds nothing but ignored files is listed too, and is followed by them.
    else if (!ignored[at + 1]?.startsWith(name)) listing.ignoredFolders.push(`${root}/${name.slice(0, -1)}`);
  }
}

/** Yields the paths, and lets the event loop run after each few hundred. */
export async function* inSlices(paths: Iterable<string>): AsyncGenerator<string> {
  let count = 0;
  for (const path of paths) {
    if (++count % FILES_PER_SLICE === 0) await setImmediate();
    yield path;
  }
}

/** All files and links below `folder`. Links are not followed. */
export const filesBelow = (folder: string): string[] => [...walk(folder)];

/** Like `filesBelow`, but lazy, and without the folders for which `skip` is true. */
export function* walk(folder: string, skip = (_folder: string) => false): Generator<string> {
  if (!isFolderVersion(statAt(folder)) || skip(folder)) return;
  for (const name of readdirSync(onDisk(folder), "buffer")) {
    const path = `${folder}/${nameFromBytes(name)}`;
    if (isFolderVersion(statAt(path))) yield* walk(path, skip);
    else yield path;
  }
}
