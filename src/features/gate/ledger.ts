// What the gate records, and the folds that read it back. They see one session's log and nothing else.
import type { CheckSetting } from "../../config/types.ts";
import { type Entry, fold, type Log } from "../../core/log/log.ts";
import { defineTopic } from "../../core/log/topic.ts";
import type { CheckResult, Verification } from "../../core/verification.ts";
import { filesChanged, filesRestored } from "../../platform/checkpoints/topics.ts";

/** What a session's work is judged by. It is logged before the work begins. */
export interface Terms {
  /** The tree that holds the original tests. */
  base: string;
  /** When the work began, in milliseconds since 1970. */
  since: number;
  checks: CheckSetting[];
  /** Whether Gaffer found the checks, so that they need permission. */
  detected: boolean;
}

export interface Claim {
  /** What the agent said, or the command that asked for a verdict. */
  claim: string;
  verification: Verification;
}

/** Where attestations travel with their commits. */
export const NOTES_REF = "refs/notes/gaffer";

export const MAX_CLAIM_CHARS = 2000;

/** A check is run on the work itself, or in a scratch copy for a comparison. */
export type CheckPurpose = "work" | "original tests" | "starting tree" | "new tests";

export const workBegan = defineTopic<Terms>("verify.began");
/** The tree as a run left it, so that later edits can be told from the session's own. */
export const workLeft = defineTopic<{ tree: string }>("verify.left");
export const claimJudged = defineTopic<Claim>("verify.claim");
export const installedFileTouched = defineTopic<{ path: string; sha256: string }>("verify.installed");
/** Not logged. */
export const checkStarted = defineTopic<{ command: string; name?: string; purpose: CheckPurpose }>(
  "verify.check_start",
);
/** Not logged. */
export const checkEnded = defineTopic<CheckResult & { purpose: CheckPurpose }>("verify.check_end");

export interface LedgerRow extends Claim {
  timestamp: string;
}

/** Each claim beside its evidence, oldest first. */
export function ledgerOf(entries: readonly Entry[]): LedgerRow[] {
  return entries.flatMap((entry) => {
    const claim = claimJudged.read(entry);
    return claim ? { timestamp: entry.timestamp, ...claim } : [];
  });
}

export interface Unproven extends Terms {
  /** Absent while a run is at work, and after a crash. */
  left?: string;
  verification?: Verification;
}

/** A step of the fold that finds work which has begun and is not yet proven. */
function unprovenAfter(open: Unproven | undefined, entry: Entry): Unproven | undefined {
  const terms = workBegan.read(entry);
  if (terms) return { ...terms, verification: open?.verification };
  const left = workLeft.read(entry);
  if (left) return open && { ...open, left: left.tree };
  const verification = claimJudged.read(entry)?.verification;
  if (!verification || !open) return open;
  return verification.verdict === "verified" || verification.verdict === "unchanged"
    ? undefined
    : { ...open, verification };
}

/**
 * The work that has begun and is not yet proven. /undo and /redo can bring back files that were never proven, so they
 * also bring back the terms that held for those files.
 */
export function unprovenIn(log: Log): () => Unproven | undefined {
  const byTurn = new Map<string, { undo?: Unproven; redo?: Unproven }>();
  let atLastRunEnd: Unproven | undefined;
  let current: { redo?: Unproven } | undefined;
  return fold<Unproven | undefined>(log, undefined, (open, entry) => {
    const turn = filesChanged.read(entry)?.turn;
    if (turn && !byTurn.has(turn)) byTurn.set(turn, { undo: atLastRunEnd });
    if (turn) current = byTurn.get(turn);
    const restore = filesRestored.read(entry);
    const next = (restore && byTurn.get(restore.turn)?.[restore.action]) ?? unprovenAfter(open, entry);
    if (current) current.redo = next;
    if (entry.type === "terminal") {
      atLastRunEnd = next;
      current = undefined;
    }
    return next;
  });
}
