// What the parts of the clean-up report. Each yields its findings while it holds the locks that `remove` needs.
import { lstat, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../../core/errors.ts";

export type Kind = "branch" | "ref" | "left-out" | "worktree" | "scratch" | "snapshots" | "archive" | "records";

export interface Finding {
  kind: Kind;
  /** A path, or the name of a branch or ref. */
  name: string;
  /** Why it goes, or why it stays. */
  reason: string;
  /** Absent for a branch or ref, whose objects only git frees. */
  bytes?(): Promise<number>;
  /** Absent if it stays. */
  remove?(): Promise<unknown>;
}

export function keptFiles(kind: Kind, name: string, reason: string, paths = [name]): Finding {
  return { kind, name, reason, bytes: async () => (await measure(paths)).bytes };
}

export function needlessFiles(kind: Kind, name: string, reason: string, paths = [name]): Finding {
  const remove = async () => {
    for (const path of paths) await rm(path, { recursive: true, force: true, maxRetries: 3 });
  };
  return { ...keptFiles(kind, name, reason, paths), remove };
}

/** The size of all files at and below these paths, and when the newest was written. Links are not followed. */
export async function measure(paths: readonly string[]): Promise<{ bytes: number; writtenAt: number }> {
  const total = { bytes: 0, writtenAt: 0 };
  const pending = [...paths];
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    try {
      const stat = await lstat(path);
      if (stat.isDirectory()) {
        for (const name of await readdir(path)) pending.push(join(path, name));
        continue;
      }
      total.bytes += stat.size;
      total.writtenAt = Math.max(total.writtenAt, stat.mtimeMs);
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
    }
  }
  return total;
}
