// What verification writes to a session's log and events.
import type { Entry, Log } from "../core/log/log.ts";
import { defineTopic } from "../core/log/topic.ts";
import { oneLine } from "../core/util/text.ts";
import type { CheckResult, Verification } from "../core/verification.ts";

export interface Claim {
  /** What the agent said, or the command that asked for a verdict. */
  claim: string;
  verification: Verification;
  /** The checks ran after the run that made the claim, so no terminal event carries this verdict. */
  background?: true;
}

/** A check is run on the work itself, or in a scratch copy for a comparison. */
export type CheckPurpose =
  | "work"
  | "original tests"
  | "starting tree"
  | "new tests"
  | "canary"
  | "untracked files"
  | "challenge"
  | "untested hunks";

/** Where attestations travel with their commits. */
export const NOTES_REF = "refs/notes/gaffer";
const MAX_CLAIM_CHARS = 2000;

export const claimJudged = defineTopic<Claim>("verify.claim");
/** The digest of an installed file before a call edits it, by which an edit that was undone is recognised. */
export const installedFileTouched = defineTopic<{ path: string; sha256: string }>("verify.installed");
/**
 * A call of one of the session's children that may write files. It is logged as it starts, so that a crash cannot hide
 * who wrote them, and again as it ends.
 */
export const childCallRan = defineTopic<{
  from: number;
  paths: string[];
  runsPrograms: boolean;
  command?: string;
  goesOn: boolean;
}>("verify.child_call");
/** Not logged. */
export const checkStarted = defineTopic<{ command: string; name?: string; purpose: CheckPurpose; background?: true }>(
  "verify.check_start",
);
/** Not logged. */
export const checkEnded = defineTopic<CheckResult & { purpose: CheckPurpose }>("verify.check_end");

/** Call it before a child's work is merged into these files. */
export function logMerge(log: Log, paths: string[]): void {
  log.append(childCallRan.note({ from: Date.now(), paths, runsPrograms: false, goesOn: false }));
}

export function addToLedger(log: Log, claim: string, verification: Verification, background?: true): void {
  const text = oneLine(claim, MAX_CLAIM_CHARS);
  log.append(claimJudged.note({ claim: text, verification, ...(background && { background }) }));
}

/** Each claim beside its evidence, oldest first. */
export function ledgerOf(entries: readonly Entry[]): (Claim & { timestamp: string })[] {
  return entries.flatMap((entry) => {
    const claim = claimJudged.read(entry);
    return claim ? { timestamp: entry.timestamp, ...claim } : [];
  });
}
