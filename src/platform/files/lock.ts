import { mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../core/errors.ts";
import { newId } from "../../core/log/log.ts";
import { sleep } from "../../core/util/abort.ts";
import { statOf } from "../process/table.ts";
import { removeTree } from "./files.ts";

/** A process's pid with its start time, which a later process with the same pid does not share. */
export function processMark(pid = process.pid): string {
  const stat = statOf(pid);
  return `${pid}-${stat?.state === "Z" ? "dead" : (stat?.startedAt ?? 0)}`;
}

export function markIsAlive(mark: string): boolean {
  const pid = Number.parseInt(mark, 10);
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (codeOf(error) !== "EPERM") return false;
  }
  return processMark(pid) === mark;
}

/**
 * Takes a lock among this machine's processes, or says who holds it. A dead holder's lock is taken
 * over at once. The lock is a folder with one file named after its holder: renaming onto a folder
 * succeeds only while that is empty, so two takers cannot both win.
 */
export function tryLock(path: string): { release(): void } | { heldBy: number } {
  const mark = processMark();
  const offer = `${path}.${newId()}`;
  mkdirSync(offer, { mode: 0o700 });
  try {
    writeFileSync(join(offer, mark), "");
    for (;;) {
      try {
        renameSync(offer, path);
        return { release: () => release(path, mark) };
      } catch (error) {
        if (codeOf(error) !== "ENOTEMPTY" && codeOf(error) !== "EEXIST") throw error;
      }
      for (const holder of holders(path)) {
        if (markIsAlive(holder)) return { heldBy: Number.parseInt(holder, 10) };
        rmSync(join(path, holder), { force: true });
      }
    }
  } finally {
    removeTree(offer);
  }
}

/** Runs `work` under the lock, waiting for it if need be. */
export async function withLock<Result>(path: string, work: () => Result | Promise<Result>, waitMs = 60_000) {
  const deadline = Date.now() + waitMs;
  for (;;) {
    const lock = tryLock(path);
    if ("release" in lock) return Promise.resolve().then(work).finally(lock.release);
    if (Date.now() > deadline) throw new Error(`Process ${lock.heldBy} has held ${path} for too long.`);
    await sleep(5 + Math.random() * 20);
  }
}

function holders(path: string): string[] {
  try {
    return readdirSync(path);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return [];
    throw error;
  }
}

function release(path: string, mark: string): void {
  rmSync(join(path, mark), { force: true });
  try {
    rmdirSync(path);
  } catch {
    // Another process has already taken the lock.
  }
}
