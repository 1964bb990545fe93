// What a job left behind, as plain data. The dashboard's page reads these too, so nothing here needs Node.
import type { Verification } from "../../core/verification.ts";

/** Says why something cannot be shown on this machine, and where to look instead. */
export interface Absent {
  absent: string;
}

export type Step =
  | { kind: "told"; from: string; text: string }
  | { kind: "said" | "thought" | "output"; text: string }
  | { kind: "call"; name: string; summary: string; input: string; result?: string; failed?: boolean }
  | { kind: "verdict"; verification: Verification }
  | { kind: "child"; title: string; steps: Step[] };

export type Transcript = { path: string; steps: Step[] } | Absent;

export interface ChangedFile {
  path: string;
  /** Its old path, if it was renamed. */
  from?: string;
  /** Null for a binary file. */
  added: number | null;
  removed: number | null;
}

export interface Range {
  base: string;
  commit: string;
}

/** `movedTo` is the branch's commit, if a person has committed to it since. */
export type Changes = (Range & { files: ChangedFile[]; movedTo?: string }) | Absent;

export type Patch = { patch: string } | Absent;

interface GoodAttestation {
  commit: string;
  tree: string;
  time: string;
  keyid: string;
  commands: string[];
  envelope: string;
  /** The branch has moved on to `tip`, which is not attested. `files` is empty if this clone lacks that commit. */
  stale?: { tip: string; files: string[] };
}

export type Attestation = GoodAttestation | (Absent & { invalid?: boolean });

/** A `stale` branch has moved on from its attested commit. */
export type BranchState = { state: "merged"; into?: string } | { state: "deleted" } | { state: "stale"; tip: string };
