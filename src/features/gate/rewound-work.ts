// Which work is unproven after a rewind of the files.
import type { Entry } from "../../core/log/log.ts";
import { type FileRewind, filesChanged } from "../../platform/checkpoints/topics.ts";

/** `left` is the tree that its last run left. Without one, all that differs from its base counts as the session's. */
export function trackRewoundWork<Work extends { left?: string; verification?: unknown }>() {
  /** The work that was open at each change of files. */
  const atChanges: (Work | undefined)[] = [];
  /** By the uuid of an entry: the work that was open before it, and how many changes had been logged. */
  const points = new Map<string, { open: Work | undefined; changes: number }>();

  return {
    /** Call it for each entry, with the work that was open before it. */
    see(entry: Entry, open: Work | undefined): void {
      points.set(entry.uuid, { open, changes: atChanges.length });
      if (filesChanged.read(entry)) atChanges.push(open);
    },
    after({ before, isPartial }: FileRewind, open: Work | undefined): Work | undefined {
      const point = points.get(before);
      if (!point) return open;
      if (!isPartial || !open) return point.open;
      // Some unproven changes stayed. They must not become part of the originals, or a weakened test would be lost.
      if (point.open) return { ...point.open, left: undefined, verification: undefined };
      return { ...(atChanges[point.changes] ?? open), left: open.left, verification: undefined };
    },
  };
}
