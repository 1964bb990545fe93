// Counts one child's lines in a file that others changed too. Two snapshots of the checkout would count everyone's.
import type { Entry } from "../../core/log/log.ts";
import { notesOf } from "../../core/log/topic.ts";
import type { FileVersion } from "../../platform/checkpoints/file-state.ts";
import { openCheckpoints } from "../../platform/checkpoints/index.ts";
import { patchOf } from "../../platform/checkpoints/patch.ts";
import { filesChanged } from "../../platform/checkpoints/topics.ts";
import { isAboutAFile, stepsOf } from "./own-changes.ts";
import type { ChangedFile } from "./report.ts";
import type { SubagentContext } from "./types.ts";

type Share = Pick<ChangedFile, "status" | "added" | "removed"> & {
  /** Whether some of these lines may be someone else's all the same. */
  isDoubtful: boolean;
};

/**
 * `entries` are those of the child's turn. The function gives the child's share of a file's change, or `"none"`.
 * It gives undefined if the record shows no one else's change to the file, or too little to tell them apart.
 */
export function sharesOf(context: SubagentContext, entries: readonly Entry[], id: string) {
  const { blobs } = openCheckpoints(context.host.identity.cwd, context);
  const notes = notesOf(filesChanged, entries);
  const recorded = notes.flatMap(({ changes }) => changes).filter(isAboutAFile);
  const unrecorded = notes.flatMap(({ skipped }) => skipped);
  const sideOf = async (version: FileVersion | undefined) =>
    version && { ...version, bytes: await blobs.read(version.id ?? "") };

  return async (path: string): Promise<Share | "none" | undefined> => {
    const changes = recorded.filter((change) => change.path === path);
    const skipped = unrecorded.filter((change) => change.path === path);
    if (skipped.some(({ perhapsBy }) => perhapsBy?.includes(id))) return undefined;
    if (skipped.length === 0 && changes.every(({ by }) => by === id)) return undefined;
    const steps = stepsOf(changes, id);
    if (steps.length === 0) return changes.length > 0 && changes.every(({ by }) => by) ? "none" : undefined;
    const share: Share = {
      status: !steps.at(-1)?.after ? "deleted" : steps[0]?.before ? "modified" : "added",
      added: 0,
      removed: 0,
      isDoubtful: changes.some(({ perhapsBy }) => perhapsBy?.includes(id)),
    };
    for (const { before, after } of steps) {
      const { added, removed } = patchOf(path, await sideOf(before), await sideOf(after));
      share.added += added;
      share.removed += removed;
    }
    return share;
  };
}
