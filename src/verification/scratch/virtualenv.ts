// Gives a scratch copy a virtual environment of its own, which imports the packages of the checkout's.
// pip and uv remove only what is inside their environment, so a check that installs cannot harm those.
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { statAt } from "../../platform/checkpoints/file-state.ts";
import { entriesOf } from "../../platform/files/files.ts";
import { type Copying, copyEntry, linkEntry } from "./copy-entry.ts";

/** What an editable install leaves, and which leads to the project's code. */
const EDITABLE = /\.(pth|egg-link)$|^__?editable_.*\.py$/;
/** Python reads such files in the order of their names, and the others may import a package. */
const FIRST_PATH_FILE = "!installed.pth";
const MAX_COPIED_BYTES = 2 ** 20;

export async function bringVirtualenv(copying: Copying, folder: string): Promise<void> {
  const { root, copy, signal } = copying;
  signal?.throwIfAborted();
  mkdirSync(join(copy, folder), { recursive: true });
  const holdsPackages = basename(folder) === "site-packages";
  if (holdsPackages) writeFileSync(join(copy, folder, FIRST_PATH_FILE), `${join(root, folder)}\n`);
  for (const entry of entriesOf(join(root, folder))) {
    const path = join(folder, entry.name);
    if (holdsPackages && !EDITABLE.test(entry.name)) continue;
    if (entry.isDirectory()) await bringVirtualenv(copying, path);
    else if ((statAt(join(root, path))?.size ?? 0) > MAX_COPIED_BYTES) linkEntry(copying, path);
    else await copyEntry(copying, path);
  }
}
