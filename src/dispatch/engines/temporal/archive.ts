// The finished jobs that this machine has seen, a JSON record a line. Temporal forgets a closed workflow
// after its retention period, and an issue that is still on the board must not be worked on again then.

import { appendFileSync, statSync } from "node:fs";
import { UsageError } from "../../../core/errors.ts";
import { jsonIn } from "../../../core/util/json.ts";
import { readText, writeAtomically } from "../../../platform/files/files.ts";
import { tryLock } from "../../../platform/files/lock.ts";
import { FORMAT_VERSION, type JobMemo } from "./protocol.ts";

export interface SeenJob extends JobMemo {
  /** When its workflow started, by the server's clock. It tells a retry from the job before. */
  startedAt: number;
}

/** Every workflow that closed before this time, by the server's clock, is in the lines above. */
interface Watermark {
  version: number;
  listedUpTo: number;
}

export function readArchive(path: string): { finished: SeenJob[]; listedUpTo: number } {
  const records = (readText(path, Number.POSITIVE_INFINITY) ?? "").split("\n").flatMap(parse);
  if (records.some(({ version }) => version > FORMAT_VERSION))
    throw new UsageError(`${path} was written by a newer Gaffer. Upgrade to open it.`);
  return {
    finished: records.filter((record) => "job" in record),
    listedUpTo: records.findLast((record) => "listedUpTo" in record)?.listedUpTo ?? 0,
  };
}

export const isNewer = (record: SeenJob, old: SeenJob | undefined): boolean =>
  !old || (record.startedAt - old.startedAt || record.revision - old.revision) > 0;

/** Returns false, and adds nothing, while another process is writing the archive. */
export function addToArchive(path: string, finished: readonly SeenJob[], listedUpTo: number): boolean {
  return unlessLocked(path, () => appendFileSync(path, linesOf(finished, listedUpTo), { mode: 0o600 }));
}

/** Leaves only the newest record of each issue. Every recheck adds a whole job, and so does every process that sees it. */
export function compactArchive(path: string): boolean {
  return unlessLocked(path, () => writeAtomically(path, compacted(path)));
}

/** What `compactArchive` would free. */
export function supersededBytes(path: string): number {
  return Math.max(0, statSync(path).size - Buffer.byteLength(compacted(path)));
}

function compacted(path: string): string {
  const { finished, listedUpTo } = readArchive(path);
  const newest = new Map<string, SeenJob>();
  for (const record of finished) {
    if (isNewer(record, newest.get(record.job.issue.id))) newest.set(record.job.issue.id, record);
  }
  return linesOf([...newest.values()], listedUpTo);
}

function linesOf(finished: readonly SeenJob[], listedUpTo: number): string {
  const records = [...finished, { version: FORMAT_VERSION, listedUpTo } satisfies Watermark];
  // The line break comes first, so that a line left incomplete by a crash does not corrupt the next.
  return records.map((record) => `\n${JSON.stringify(record)}`).join("");
}

function unlessLocked(path: string, write: () => void): boolean {
  const lock = tryLock(`${path}.lock`);
  if ("heldBy" in lock) return false;
  try {
    write();
    return true;
  } finally {
    lock.release();
  }
}

function parse(line: string): (SeenJob | Watermark)[] {
  const record = jsonIn(line) as SeenJob | Watermark | undefined;
  return typeof record?.version === "number" ? [record] : [];
}
