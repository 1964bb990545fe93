// Exact versions of a folder's files: bytes and modes as they are on disk. /undo, /diff and a child's merge use these.
// The gate uses git trees instead (../git/trees), since its verdict is about what a commit would hold.

import { blobsFrom } from "../git/git.ts";
import { locate, type Repository, treeStore } from "../git/trees/repository.ts";
import type { Processes } from "../process/spawn.ts";
import type { State } from "../state/state.ts";
import { blobId, openBlobs } from "./blobs.ts";
import { bytesAt, type FileState, isTooRecent, sameStat, statAt } from "./file-state.ts";
import { listWorkspace } from "./listing.ts";

/** A larger file is known by `stat` alone, and is never copied. */
export const MAX_FILE_BYTES = 32 * 2 ** 20;
const SHA256_LENGTH = 64;

export interface CheckpointOptions {
  processes: Processes;
  state: State;
  /** Whether a copy of this file may be stored. */
  mayCopy(path: string): Promise<boolean>;
}

export interface ReadOptions {
  /** Its state at the last scan, which saves reading it again if nothing has written to it. */
  earlier?: FileState;
  /** The id of its blob in git's index. */
  gitId?: string;
  /** A call is about to write this very file, so it is copied whatever `mayCopy` says. */
  isTarget?: boolean;
}

export type Checkpoints = ReturnType<typeof openCheckpoints>;

/** `cwd` must be a real path. */
export function openCheckpoints(cwd: string, { processes, state, mayCopy }: CheckpointOptions) {
  let repository: Repository | undefined;
  const blobs = openBlobs(state, async (gitIds) => (repository ? blobsFrom(repository.git, gitIds) : new Map()));

  return {
    blobs,
    /** Throws if there is no git, or the folder is outside git and too large. */
    async list() {
      repository ??= await locate(treeStore(processes, state), cwd);
      return { ...(await listWorkspace(repository)), root: repository.root };
    },
    /** The state of a path with the id of its bytes. Nothing is stored. */
    identify: (path: string) => read(path, undefined).file,
    /** Like `identify`, and also holds the bytes in `blobs`. */
    async capture(path: string, { earlier, gitId, isTarget }: ReadOptions = {}) {
      const { file, bytes } = read(path, isTarget ? undefined : earlier);
      if (!file?.id || !bytes) return file;
      const isInGit = gitId === (gitId?.length === SHA256_LENGTH ? blobId(bytes, "sha256") : file.id);
      if (gitId && isInGit) blobs.holdInGit(file.id, gitId);
      else if (!blobs.has(file.id) && (isTarget || (await mayCopy(path)))) blobs.hold(file.id, bytes);
      return file;
    },
  };
}

function read(path: string, earlier: FileState | undefined): { file?: FileState; bytes?: Buffer } {
  const file = statAt(path);
  if (!file) return {};
  if (earlier?.id && sameStat(earlier, file) && !isTooRecent(earlier)) return { file: earlier };
  const bytes = file.size <= MAX_FILE_BYTES ? bytesAt(path, file) : undefined;
  return { file: bytes ? { ...file, id: blobId(bytes) } : file, bytes };
}
