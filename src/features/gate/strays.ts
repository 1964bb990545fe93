// A stray is a file that joined the work while its checks ran in the background. The user may have saved it, or a check
// may have written it. It stays in the work, or code under test could weaken a test unseen. But the model is not blamed.
import { listOf } from "../../core/util/text.ts";
import type { Verification } from "../../core/verification.ts";

export type Strays = ReturnType<typeof createStrays>;

export function createStrays() {
  const paths = new Set<string>();
  return {
    /** Takes the work's changed files before and after a run of the checks. */
    note(before: readonly string[], after: readonly string[]): void {
      const known = new Set(before);
      for (const path of after) if (!known.has(path)) paths.add(path);
    },
    clear: () => paths.clear(),
    /** A sentence that names the strays among a verdict's files. Undefined if it has none. */
    describe({ changed_files }: Verification): string | undefined {
      const found = changed_files.filter((path) => paths.has(path));
      return found.length > 0 ? `${listOf(found)} changed while the checks ran.` : undefined;
    },
  };
}
