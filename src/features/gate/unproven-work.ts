// Work that has begun and is not yet proven, as one session's log records it.
import { type Entry, fold, type Log } from "../../core/log/log.ts";
import { defineTopic } from "../../core/log/topic.ts";
import type { Verification } from "../../core/verification.ts";
import { filesChanged, filesRestored } from "../../platform/checkpoints/topics.ts";
import { type CheckPlan, claimJudged, VERDICTS } from "../../verification/index.ts";
import { trackRewoundWork } from "./rewound-work.ts";

/** What a piece of work is measured against. It is logged before the work begins. */
interface WorkStart extends CheckPlan {
  /** The tree that holds the original tests. */
  base: string;
  /** When the work began, in milliseconds since 1970. */
  since: number;
}

export const workBegan = defineTopic<WorkStart>("verify.began");
/** The tree as a run left it, so that later edits can be told from the session's own. */
export const workLeft = defineTopic<{ tree: string }>("verify.left");

export interface Unproven extends WorkStart {
  /** The tree that the last run left. Absent while a run is at work, and after a crash. */
  left?: string;
  /** The latest verdict on it. */
  verification?: Verification;
}

/** A step of the fold that finds work which has begun and is not yet proven. */
function unprovenAfter(open: Unproven | undefined, entry: Entry): Unproven | undefined {
  const start = workBegan.read(entry);
  if (start) return { ...start, verification: open?.verification };
  const left = workLeft.read(entry);
  if (left) return open && { ...open, left: left.tree };
  const verification = claimJudged.read(entry)?.verification;
  if (!verification || !open) return open;
  return VERDICTS[verification.verdict].endsWork ? undefined : { ...open, verification };
}

/**
 * The work that has begun and is not yet proven. /undo, /redo and /rewind can bring back files that were never proven,
 * so they also bring back the record that went with those files.
 */
export function unprovenIn(log: Log): () => Unproven | undefined {
  const byTurn = new Map<string, { undo?: Unproven; redo?: Unproven }>();
  let atLastRunEnd: Unproven | undefined;
  let current: { redo?: Unproven } | undefined;
  let latest: typeof current;
  const rewound = trackRewoundWork<Unproven>();
  return fold<Unproven | undefined>(log, undefined, (open, entry) => {
    const turn = filesChanged.read(entry)?.turn;
    if (turn && !byTurn.has(turn)) byTurn.set(turn, { undo: atLastRunEnd });
    if (turn) {
      current = byTurn.get(turn);
      latest = current;
    }
    const restore = filesRestored.read(entry);
    rewound.see(entry, open);
    const next =
      restore?.action === "rewind"
        ? rewound.after(restore, open)
        : ((restore && byTurn.get(restore.turn)?.[restore.action]) ?? unprovenAfter(open, entry));
    if (current) current.redo = next;
    // A verdict that comes after its run still belongs to that run.
    const isLateVerdict = claimJudged.read(entry)?.background;
    if (restore) latest = undefined;
    if (isLateVerdict && latest) latest.redo = next;
    if (entry.type === "terminal" || isLateVerdict) {
      atLastRunEnd = next;
      current = undefined;
    }
    return next;
  });
}
