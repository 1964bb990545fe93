// The bytes of file versions, by their hashes. No git filter or line-end conversion ever touches them.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newId } from "../../core/log/log.ts";
import { removeTree } from "../files/files.ts";
import type { State } from "../state/state.ts";
import { makeTemporaryFolder } from "../state/temporary-folder.ts";

/** Beyond this, a file is not copied ahead of a command that might change it. */
const MAX_HELD_BYTES = 512 * 2 ** 20;

const MAX_BATCH_BYTES = 32 * 2 ** 20;

/** The id that git would give these bytes. It shows which files need no copy, because git has them already. */
export function blobId(bytes: Buffer, algorithm = "sha1"): string {
  return createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

/**
 * Bytes are first *held*, in case their file changes: in a temporary copy, or by git. Only those of a recorded
 * change are *kept*, and outlast the session.
 */
export function openBlobs(state: State, readFromGit: (gitIds: string[]) => Promise<Map<string, Buffer>>) {
  const keptPath = (id: string) => state.path("workspace", "checkpoints-v1", id);
  const heldSizes = new Map<string, number>();
  const gitIds = new Map<string, string>();
  let heldBytes = 0;
  let heldFolder: string | undefined;
  const heldPath = (name: string) => {
    heldFolder ??= makeTemporaryFolder(state.dir("workspace", "checkpoints-v1"));
    return join(heldFolder, name);
  };

  function write(path: string, bytes: Buffer): void {
    const draft = heldPath(newId());
    try {
      writeFileSync(draft, bytes, { mode: 0o600 });
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  }

  async function read(id: string): Promise<Buffer | undefined> {
    if (heldSizes.has(id)) return readFileSync(heldPath(id));
    if (existsSync(keptPath(id))) return readFileSync(keptPath(id));
    const gitId = gitIds.get(id);
    return gitId ? (await readFromGit([gitId])).get(gitId) : undefined;
  }

  function forget(id: string): void {
    heldBytes -= heldSizes.get(id) ?? 0;
    heldSizes.delete(id);
  }

  return {
    read,
    keptPath,
    has: (id: string) => heldSizes.has(id) || gitIds.has(id) || existsSync(keptPath(id)),
    holdInGit: (id: string, gitId: string) => void gitIds.set(id, gitId),
    /** Without room for the copy, the bytes are simply not held, and `keep` says so. */
    hold(id: string, bytes: Buffer): void {
      if (heldBytes + bytes.length > MAX_HELD_BYTES) return;
      try {
        write(heldPath(id), bytes);
      } catch {
        return;
      }
      heldSizes.set(id, bytes.length);
      heldBytes += bytes.length;
    },
    /** Returns whether the bytes are now kept. */
    async keep(id: string): Promise<boolean> {
      try {
        if (heldSizes.has(id)) renameSync(heldPath(id), keptPath(id));
        forget(id);
        const bytes = existsSync(keptPath(id)) ? undefined : await read(id);
        if (bytes) write(keptPath(id), bytes);
        return existsSync(keptPath(id));
      } catch {
        return false;
      }
    },
    /** Keeps those of the files that git holds, with one git process for many of them. */
    async keepAllFromGit(files: readonly { id?: string; size: number }[]): Promise<void> {
      const batch = new Map<string, string>();
      let bytes = 0;
      const flush = async () => {
        const blobs = await readFromGit([...batch.keys()]);
        for (const [gitId, content] of blobs) write(keptPath(batch.get(gitId) ?? gitId), content);
        batch.clear();
        bytes = 0;
      };
      for (const { id = "", size } of files) {
        const gitId = gitIds.get(id);
        if (!gitId || existsSync(keptPath(id))) continue;
        batch.set(gitId, id);
        bytes += size;
        if (bytes > MAX_BATCH_BYTES) await flush();
      }
      if (batch.size > 0) await flush();
    },
    /** Removes the held copies that are not among `needed`. */
    release(needed: ReadonlySet<string | undefined>): void {
      for (const id of heldSizes.keys()) {
        if (needed.has(id)) continue;
        rmSync(heldPath(id), { force: true });
        forget(id);
      }
    },
    close(): void {
      if (heldFolder) removeTree(heldFolder);
      heldFolder = undefined;
      for (const id of heldSizes.keys()) forget(id);
    },
  };
}
