import { existsSync, mkdirSync, rmdirSync } from "node:fs";
import { pathsIn } from "../../files/files.ts";
import { type AccessRule, accessAt } from "../policy/access-rules.ts";

/**
 * Only what exists can be mounted read-only, so missing settings folders are created empty. git does not list those.
 */
export function placeholdersIn(project: string, rules: readonly AccessRule[]) {
  const wanted = accessAt(rules, project) === "write" ? pathsIn(project, [".claude", ".gaffer"]) : [];
  const made = new Set<string>();
  return {
    make() {
      for (const path of wanted) if (!existsSync(path) && mkdirSync(path, { recursive: true })) made.add(path);
    },
    remove() {
      for (const path of made) {
        try {
          rmdirSync(path);
        } catch {
          // The user has put something there in the meantime.
        }
      }
    },
  };
}
