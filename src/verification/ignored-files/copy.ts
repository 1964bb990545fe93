// Gives a scratch copy the ignored files that checks need, pointed at the copy and not at the checkout.
import { constants, existsSync, lstatSync } from "node:fs";
import { copyFile, lstat, mkdir, readdir, readFile, readlink, symlink, utimes, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isInside } from "../../platform/files/files.ts";
import { isDependency } from "../../platform/files/tool-folders.ts";

/** Not copied: caches, which hold results for the checkout's code, and folders that no check reads. */
const NEVER =
  /(^|\/)(__pycache__|\.pytest_cache|\.cache|\.git)(\/|$)|\.tsbuildinfo$|(^|\/)(\.gaffer|\.claude|\.tox|target)\/$/;
/** Editable installs, launchers and Dart's package map hold absolute paths. */
const HOLDS_PATHS = /\.(pth|egg-link)$|\/__editable__[^/]*\.py$|\/\.?bin\/[^/]+$|\/package_config\.json$/;
const MAX_REWRITTEN_BYTES = 2 ** 20;
/** For everything else that is ignored, such as build output and .env. */
const MAX_OTHER_BYTES = 256 * 2 ** 20;
const MAX_OTHER_FILES = 20_000;

interface Copying {
  root: string;
  copy: string;
  signal?: AbortSignal;
  other: { bytes: number; files: number };
}

/** `ignored` is relative to `root`, and its folders end in a slash. */
export async function copyIgnored(root: string, copy: string, ignored: readonly string[], signal?: AbortSignal) {
  const copying = { root, copy, signal, other: { bytes: 0, files: 0 } };
  const filesFirst = ignored.toSorted((a, b) => Number(a.endsWith("/")) - Number(b.endsWith("/")));
  for (const entry of filesFirst.filter((path) => !NEVER.test(path))) {
    const path = entry.replace(/\/$/, "");
    if (lstatSync(join(copy, path), { throwIfNoEntry: false })?.isDirectory() === false) continue;
    await mkdir(dirname(join(copy, path)), { recursive: true });
    await copyEntry(copying, path, false);
    signal?.throwIfAborted();
  }
}

/** Replaces the path `root` wherever a text names it. */
export function repoint(text: string, root: string, copy: string): string {
  const [first = "", ...rest] = text.split(root);
  return first + rest.map((after) => (/^[\w.-]/.test(after) ? root : copy) + after).join("");
}

async function copyEntry(copying: Copying, path: string, inDependency: boolean): Promise<void> {
  const { root, copy, other } = copying;
  const from = join(root, path);
  const to = join(copy, path);
  const installed = inDependency || isDependency(path) || existsSync(join(from, "pyvenv.cfg"));
  try {
    const stat = await lstat(from);
    if (copying.signal?.aborted) return;
    if (!installed) {
      if (other.bytes + stat.size > MAX_OTHER_BYTES || ++other.files > MAX_OTHER_FILES) return;
      other.bytes += stat.size;
    }
    if (stat.isSymbolicLink()) {
      const target = await readlink(from);
      const resolved = resolve(dirname(from), target);
      const inside = isAbsolute(target) ? join(copy, relative(root, resolved)) : target;
      await symlink(isInside(root, resolved) ? inside : resolved, to);
    } else if (stat.isDirectory()) {
      await mkdir(to, { recursive: true });
      const names = (await readdir(from)).filter((name) => !NEVER.test(name));
      await Promise.all(names.map((name) => copyEntry(copying, join(path, name), installed)));
    } else if (stat.isFile()) {
      await copyFile(from, to, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
      // Build output that looked newer than the sources would keep `make` from building the tests that were put back.
      if (!installed) await utimes(to, stat.atime, stat.mtime);
      if (installed && stat.size < MAX_REWRITTEN_BYTES && HOLDS_PATHS.test(path)) await repointFile(to, root, copy);
    }
  } catch {
    // If a check needs what could not be copied, the comparison comes out inconclusive.
  }
}

async function repointFile(path: string, root: string, copy: string): Promise<void> {
  const text = await readFile(path, "utf8");
  if (text.includes("\0")) return;
  const encode = basename(path) === "package_config.json" ? encodeURI : String;
  const repointed = repoint(text, encode(root), encode(copy));
  if (repointed !== text) await writeFile(path, repointed);
}
