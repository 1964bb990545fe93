// Copies files of the checkout into a scratch copy, pointed at the copy and not at the checkout.
import * as fs from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { orUndefined } from "../../core/errors.ts";
import { entriesOf, isInside } from "../../platform/files/files.ts";

export interface Copying {
  root: string;
  copy: string;
  /** The file to copy for a path of the checkout. Undefined if the sandbox hides that path from checks. */
  sourceOf(path: string): string | undefined;
  signal?: AbortSignal;
  /** What cannot be copied is an error. */
  isComplete?: boolean;
}

/** Editable installs, launchers and Dart's package map hold absolute paths. */
const HOLDS_PATHS = /\.(pth|egg-link)$|\/__?editable_[^/]*\.py$|\/\.?bin\/[^/]+$|\/package_config\.json$/;
const MAX_REWRITTEN_BYTES = 2 ** 20;

/** Replaces the path `root` wherever a text names it. */
export function repoint(text: string, root: string, copy: string): string {
  const [first = "", ...rest] = text.split(root);
  return first + rest.map((after) => (/^[\w.-]/.test(after) ? root : copy) + after).join("");
}

/** Shares the disk's blocks where the file system can. */
export function cloneFile(from: string, to: string): void {
  fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL);
}

/** Makes `path` in the copy a link to the checkout's. */
export function linkEntry({ root, copy }: Copying, path: string): void {
  orUndefined(() => fs.symlinkSync(join(root, path), join(copy, path)));
}

/** Copies a file, link or folder. If a check needs what could not be copied, its comparison is inconclusive. */
export async function copyEntry(copying: Copying, path: string): Promise<void> {
  const from = join(copying.root, path);
  const stat = orUndefined(() => fs.lstatSync(from));
  const attempt = copying.isComplete ? (work: () => void) => work() : orUndefined;
  if (stat?.isSymbolicLink()) attempt(() => copyLink(copying, path));
  if (stat?.isFile()) attempt(() => copyFile(copying, path, stat.size));
  if (!stat?.isDirectory()) return;
  await yieldToEventLoop();
  copying.signal?.throwIfAborted();
  fs.mkdirSync(join(copying.copy, path), { recursive: true });
  for (const { name } of entriesOf(from)) await copyEntry(copying, join(path, name));
}

function copyLink({ root, copy }: Copying, path: string): void {
  const from = join(root, path);
  const to = join(copy, path);
  const target = resolve(fs.realpathSync(dirname(from)), fs.readlinkSync(from));
  const inCopy = relative(dirname(to), join(copy, relative(root, target))) || ".";
  fs.symlinkSync(isInside(root, target) ? inCopy : target, to);
}

function copyFile({ root, copy, sourceOf }: Copying, path: string, size: number): void {
  const from = sourceOf(join(root, path));
  if (!from) return;
  const to = join(copy, path);
  cloneFile(from, to);
  if (size > MAX_REWRITTEN_BYTES || !HOLDS_PATHS.test(path)) return;
  const text = fs.readFileSync(to, "utf8");
  if (text.includes("\0")) return;
  const encode = basename(path) === "package_config.json" ? encodeURI : String;
  const repointed = repoint(text, encode(root), encode(copy));
  if (repointed !== text) fs.writeFileSync(to, repointed);
}
