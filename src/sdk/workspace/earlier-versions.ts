// What a file held before. An editor that does not load a changed file again still shows one of these texts.
import { basename, dirname } from "node:path";
import type { Log } from "../../core/log/log.ts";
import { notesOf } from "../../core/log/topic.ts";
import { blobId, openBlobs } from "../../platform/checkpoints/blobs.ts";
import { filesChanged } from "../../platform/checkpoints/topics.ts";
import { gitIn } from "../../platform/git/git.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import type { State } from "../../platform/state/state.ts";
import { MAX_FILE_BYTES } from "../../tools/files/disk.ts";

const RECENT_CHANGES = 5;

export function earlierVersions(log: Log, state: State, processes: Processes) {
  const blobs = openBlobs(state, async () => new Map());

  /** Empty if git has no answer, as outside a repository. */
  async function askGit(path: string, args: string[], input?: string): Promise<string> {
    const git = gitIn(processes, dirname(path));
    return git.run(args, { input }).catch(() => "");
  }

  return {
    /** Whether a checkpoint of any session here, or git, holds this text. Both know their content only by hash. */
    async isStored(path: string, text: string): Promise<boolean> {
      const spellings = spellingsOf(text);
      if (spellings.some((bytes) => blobs.has(blobId(bytes)))) return true;
      const ids = spellings.flatMap((bytes) => [blobId(bytes), blobId(bytes, "sha256")]);
      return /^blob$/m.test(await askGit(path, ["cat-file", "--batch-check=%(objecttype)"], `${ids.join("\n")}\n`));
    },
    /** The file at HEAD, and before each of this session's last changes. */
    async recent(path: string): Promise<string[]> {
      const changes = notesOf(filesChanged, log.entries).flatMap((note) => note.changes);
      const ids = changes.flatMap((change) => (change.path === path && change.before?.id) || []);
      const kept = await Promise.all(ids.slice(-RECENT_CHANGES).map(blobs.read));
      const atHead = await askGit(path, ["cat-file", "blob", `HEAD:./${basename(path)}`]);
      return [atHead, ...kept.map((bytes) => bytes?.toString() ?? "")].filter(
        (text) => text !== "" && text.length <= MAX_FILE_BYTES,
      );
    },
    /** Stores the bytes with the checkpoints, and returns their file. */
    async keep(bytes: Buffer): Promise<string> {
      const id = blobId(bytes);
      blobs.hold(id, bytes);
      if (await blobs.keep(id)) return blobs.keptPath(id);
      throw new Error("The file was not saved, as no copy of it could be kept.");
    },
    close: blobs.close,
  };
}

/** The bytes that an editor may show as this text: with or without a BOM, CRLF and the last line end. */
function spellingsOf(text: string): Buffer[] {
  return [text, text.replace(/\n$/, "")]
    .flatMap((one) => [one, one.replaceAll("\n", "\r\n")])
    .flatMap((one) => [Buffer.from(one), Buffer.from(`\uFEFF${one}`)]);
}
