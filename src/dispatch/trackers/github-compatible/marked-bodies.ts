// What each issue's body was when it was marked, for a forge that does not show edits. It is kept on disk, since an
// issue can wait for days, and after any comment the forge no longer shows that its body is unchanged.
import { hash } from "node:crypto";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readText, writeAtomically } from "../../../platform/files/files.ts";
import { makePrivateDir } from "../../../platform/state/state.ts";
import { asShown } from "../markdown/text.ts";
import type { ForgeIssue } from "./schemas.ts";

export type MarkedBodies = ReturnType<typeof markedBodiesIn>;

/** The folder has one file for each issue, named by its number: the time of the marking and the body's hash. */
export function markedBodiesIn(folder: string) {
  const recordOf = (issue: ForgeIssue) => readText(join(folder, String(issue.number)));
  const lineFor = (issue: ForgeIssue, markedAt: number) => `${markedAt} ${hash("sha256", asShown(issue.body))}\n`;
  return {
    /** Records the body, if nothing has happened to the issue since it was marked. */
    note(issue: ForgeIssue, markedAt: number) {
      // Never overwrite the record of a marking: an edit within the same second leaves `updated_at` unchanged.
      if (Date.parse(issue.updated_at) !== markedAt || recordOf(issue)?.startsWith(`${markedAt} `)) return;
      writeAtomically(join(makePrivateDir(folder), String(issue.number)), lineFor(issue, markedAt));
    },
    matches: (issue: ForgeIssue, markedAt: number) => recordOf(issue) === lineFor(issue, markedAt),
    /** Forgets every other issue. */
    keepOnly(issues: readonly ForgeIssue[]) {
      const kept = new Set(issues.map((issue) => String(issue.number)));
      for (const name of existsSync(folder) ? readdirSync(folder) : []) {
        if (/^\d+$/.test(name) && !kept.has(name)) rmSync(join(folder, name), { force: true });
      }
    },
  };
}
