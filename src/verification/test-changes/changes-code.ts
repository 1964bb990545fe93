// Whether a change is of a kind that a test could be expected to show.
import { posix } from "node:path";
import type { Change } from "../../platform/git/trees/index.ts";
import { isCode, roleFinder } from "./roles.ts";

const EXECUTABLE = "100755";
/** What is not code is listed, so that a language which Gaffer does not know counts as code. */
const TEXT_OR_DATA = /\.(mdx?|rst|adoc|txt|jsonc?|ya?ml|toml|ini|cfg|env|lock|mod|sum|csv|tsv|svg|log)$/i;
const DOCS_OR_HIDDEN = /(^|\/)(docs?\/|\.)/i;

/** Documents, data, settings and tests are not code. `testFiles` are the user's globs. */
export async function changesCode(changes: readonly Change[], testFiles: readonly string[] = []): Promise<boolean> {
  const roleOf = roleFinder(testFiles, []);
  return changes.some(({ path, binary, before, after }) => {
    // A source file that is very large, or holds a NUL, is binary to git.
    if ((binary && !isCode(path)) || roleOf(path) || TEXT_OR_DATA.test(path) || DOCS_OR_HIDDEN.test(path)) return false;
    return posix.extname(path) !== "" || (after ?? before)?.mode === EXECUTABLE;
  });
}
