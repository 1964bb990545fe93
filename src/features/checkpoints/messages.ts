// What /undo, /redo, /rewind and /diff say about files.
import { relative } from "node:path";
import { count, listOf } from "../../core/util/text.ts";
import { isFolderVersion } from "../../platform/checkpoints/file-state.ts";
import type { FileChange, SkippedChange, SkipReason } from "../../platform/checkpoints/topics.ts";
import { readableName } from "../../platform/files/file-names.ts";
import type { Reverted } from "./revert.ts";

const MAX_NAMED = 50;

const SKIPPED: Record<SkipReason, string> = {
  others: "someone else changed them",
  git: "git changed them in a checkout, pull, reset or stash",
  conflict: "they had a merge conflict in this turn",
  ignored: "git ignores them",
  existed: "they existed before the turn, in another place",
  "no copy": "no copy was kept of them",
  removed: "a command removed them, and there is no copy to put back",
  unlisted: "the files here could not be listed, so what commands changed is not known",
};

export const nameIn = (cwd: string, path: string) => readableName(relative(cwd, path)) || ".";

export function namesIn(cwd: string, paths: readonly string[]): string {
  return listOf([...new Set(paths)].map((path) => nameIn(cwd, path)).sort(), MAX_NAMED);
}

export function isAboutAFile({ before, after }: FileChange): boolean {
  return [before, after].some((version) => version && !isFolderVersion(version));
}

export function describeWritten(changes: readonly FileChange[], cwd: string): string[] {
  return describeChanges(changes, cwd, "Put back", "Removed");
}

export function describePlanned(changes: readonly FileChange[], cwd: string): string[] {
  return describeChanges(changes, cwd, "Would put back", "Would remove");
}

function describeChanges(changes: readonly FileChange[], cwd: string, putBack: string, remove: string): string[] {
  const files = changes.filter(isAboutAFile);
  const line = (verb: string, some: readonly FileChange[]) => {
    const paths = some.map(({ path }) => path);
    return paths.length > 0 ? [`${verb} ${count(paths.length, "file")}: ${namesIn(cwd, paths)}.`] : [];
  };
  const restored = files.filter(({ after }) => after);
  const removed = files.filter(({ after }) => !after);
  return [...line(putBack, restored), ...line(remove, removed)];
}

/** `ifUncertain` follows the names of the files whose author is uncertain. */
export function describeLeft(
  reverted: Reverted,
  skipped: readonly SkippedChange[],
  cwd: string,
  ifUncertain = "",
): string[] {
  const line = (why: string, paths: readonly string[], advice = "") => {
    const outcome = why === SKIPPED.removed ? "Still gone" : "Left alone";
    return paths.length > 0 ? [`${outcome}, as ${why}: ${namesIn(cwd, paths)}.${advice}`] : [];
  };
  const dealtWith = new Set([...reverted.changedSince, ...reverted.uncertain]);
  const written = new Set(reverted.changes.map(({ path }) => path));
  const unmentioned = skipped.filter(({ path }) => !dealtWith.has(path) && !written.has(path));
  const skippedAs = (reason: string) => unmentioned.filter((one) => one.reason === reason).map(({ path }) => path);
  return [
    ...line("they have changed since", reverted.changedSince),
    ...line("they changed while a command ran, and it may have been someone else", reverted.uncertain, ifUncertain),
    ...Object.entries(SKIPPED).flatMap(([reason, why]) => line(why, skippedAs(reason))),
    ...[...reverted.failures].map(([path, why]) => `${nameIn(cwd, path)} could not be written: ${why}.`),
  ];
}
