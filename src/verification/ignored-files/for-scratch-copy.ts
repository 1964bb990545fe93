// Which of the files that git ignores a scratch copy may have.
import { join, posix } from "node:path";
import { statAt } from "../../platform/checkpoints/file-state.ts";
import { isDependency } from "../../platform/files/tool-folders.ts";
import type { ResolvedRequest } from "../request.ts";
import { isCode, isTestRole, type Role } from "../test-changes/roles.ts";
import { ignoredEdits } from "./edits.ts";

export interface IgnoredFiles {
  /** All of them. A folder is one entry, ending in a slash. */
  ignored: string[];
  /** Kept out of the copy: tests and definitions written during the work, such as a new `.npmrc`, and code written by hand. */
  hidden: string[];
  /** Build output of tests that differ from the originals. In the copy it only throws, so a check must build it again. */
  built: string[];
}

interface Tests {
  roleOf(path: string): Role | undefined;
  originals: readonly string[];
  restored: readonly string[];
  added: readonly string[];
}

const SCRIPT = /\.[cm]?[jt]sx?$/;
const stemOf = (path: string) => posix.basename(path).replace(SCRIPT, "");

export async function classifyIgnored(request: ResolvedRequest, { roleOf, originals, restored, added }: Tests) {
  const { trees, since = 0 } = request;
  const ignored = await trees.ignored();
  const { handWritten, editedDependencies } = await ignoredEdits(request, ignored);
  const isNew = (path: string) => (statAt(join(trees.root, path))?.changedAt ?? 0) > since;
  const isTest = (path: string) => isTestRole(roleOf(path));
  const stemsOf = (paths: readonly string[]) => paths.filter((path) => SCRIPT.test(path) && isTest(path)).map(stemOf);

  const names = stemsOf([...restored, ...added]).flatMap((stem) => [`${stem}.js`, `${stem}.mjs`, `${stem}.cjs`]);
  const mayHoldOutput = names.length > 0 && !ignored.every(isDependency);
  const output = (mayHoldOutput ? await trees.ignored(names) : []).filter((path) => isTest(path) && isNew(path));
  // A test that the work added to .gitignore is in the original tree, and is restored from there.
  const isExtra = (path: string) => !isDependency(path) && !restored.includes(path);
  const written = [...output, ...handWritten.filter(isCode)].filter(isExtra);
  const known = new Set(written.length > 0 ? stemsOf(originals) : []);
  const built = written.filter((path) => isTest(path) && known.has(stemOf(path)));

  const suspects = ignored.filter((path) => !path.endsWith("/") && /definition|case/.test(roleOf(path) ?? ""));
  const hidden = [...suspects.filter((path) => isNew(path) && !restored.includes(path)), ...written].filter(
    (path) => !built.includes(path),
  );
  return { ignored, hidden: [...new Set(hidden)], built: [...new Set(built)], editedDependencies };
}
