// A tree holds files as git would commit them: with line ends converted and filters applied. The checks ran on the
// bytes on disk, so those are recorded beside an attestation, for the checkout in which it was made.
import { join } from "node:path";
import { blobId } from "../../platform/checkpoints/blobs.ts";
import { bytesAt, CLOCK_LAG_MS, statAt } from "../../platform/checkpoints/file-state.ts";
import { MAX_FILE_BYTES } from "../../platform/checkpoints/index.ts";
import { readText, writeAtomically } from "../../platform/files/files.ts";
import type { TreeFile, Trees } from "../../platform/git/trees/index.ts";

interface ExactBytes {
  time: number;
  /** By path, the id of the bytes on disk, for each file that git converts. */
  converted: Record<string, string>;
}

const SHA1_LENGTH = 40;

export const exactBytesPath = (attestationPath: string) => attestationPath.replace(/\.json$/, ".bytes");

/** The ids of the bytes on disk, for those of the files that git converts. */
export async function convertedIds(trees: Trees, files: readonly TreeFile[]): Promise<Record<string, string>> {
  const convertible = await trees.convertible(files);
  const ids = convertible.map((file) => ({ file, id: idOnDisk(trees, file) }));
  return Object.fromEntries(ids.filter(({ file, id }) => id !== file.id).map(({ file, id }) => [file.path, id]));
}

export async function recordExactBytes(trees: Trees, tree: string, attestationPath: string): Promise<void> {
  const time = Date.now();
  const record: ExactBytes = { time, converted: await convertedIds(trees, await trees.files(tree)) };
  writeAtomically(exactBytesPath(attestationPath), JSON.stringify(record));
}

/** The files whose bytes are no longer those that were checked, although their tree is the same. */
export async function convertedSince(trees: Trees, tree: string, attestationPath: string): Promise<string[]> {
  const text = readText(exactBytesPath(attestationPath), Infinity);
  if (text === undefined) return [];
  const { time, converted }: ExactBytes = JSON.parse(text);
  const isTouched = ({ path }: TreeFile) => (statAt(join(trees.root, path))?.changedAt ?? 0) >= time - CLOCK_LAG_MS;
  const touched = (await trees.files(tree)).filter(isTouched);
  const now = await convertedIds(trees, touched);
  return touched.map(({ path }) => path).filter((path) => now[path] !== converted[path]);
}

function idOnDisk({ root }: Trees, { path, id }: TreeFile): string {
  const state = statAt(join(root, path));
  if (!state) return id;
  if (state.size > MAX_FILE_BYTES) return `${state.size} bytes`;
  const bytes = bytesAt(join(root, path), state);
  return bytes ? blobId(bytes, id.length === SHA1_LENGTH ? "sha1" : "sha256") : id;
}
