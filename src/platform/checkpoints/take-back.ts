// Takes some changes out of files, and keeps what others have changed in the same files since.
import { bytesAt, type FileVersion, isFolderVersion, isRegularVersion, sameVersion } from "./file-state.ts";
import type { CheckpointOptions, Checkpoints } from "./index.ts";
import { mergeText } from "./merge.ts";
import type { FileChange } from "./topics.ts";
import type { FileWrite } from "./write.ts";

/** What a file will hold. A merge has `content` in place of an id. */
interface Planned {
  version: FileVersion | undefined;
  content?: Buffer;
}

export interface TakeBackPlan {
  writes: (FileWrite & Planned)[];
  /** Why, for each file that must stay as it is. */
  left: Map<string, string>;
}

const ENTANGLED = "its change cannot be told apart from a later one";

/**
 * Works out what to write, and writes nothing. `steps` has each file's changes, oldest first. A file loses all of them
 * or none. `reasonToLeave` may spare one.
 */
export async function planTakeBack(
  steps: ReadonlyMap<string, readonly FileChange[]>,
  checkpoints: Checkpoints,
  options: CheckpointOptions,
  reasonToLeave: (path: string) => Promise<string | undefined>,
): Promise<TakeBackPlan> {
  const { blobs } = checkpoints;
  const writes = new Map<string, FileWrite & Planned>();
  const left = new Map<string, string>();

  /** Undefined if the step cannot be taken out. */
  async function without({ before, after }: FileChange, now: Planned): Promise<Planned | undefined> {
    if (sameVersion(now.version, after))
      return { version: before, content: before?.id ? await blobs.read(before.id) : undefined };
    if (sameVersion(now.version, before)) return now;
    if (!before?.id || !after?.id || !now.version || !now.content) return undefined;
    if (![before, after, now.version].every(isRegularVersion)) return undefined;
    const mode = now.version.mode === after.mode ? before.mode : now.version.mode;
    const [base, theirs] = await Promise.all([blobs.read(after.id), blobs.read(before.id)]);
    if (!base || !theirs) return undefined;
    if (base.equals(theirs)) return { version: { mode }, content: now.content };
    if (base.equals(now.content)) return { version: { mode }, content: theirs };
    const content = await mergeText({ ours: now.content, base, theirs }, options);
    return content && { version: { mode }, content };
  }

  for (const [path, changes] of steps) {
    const current = checkpoints.identify(path);
    const content = current?.id ? bytesAt(path, current) : undefined;
    let planned: Planned | undefined = { version: current, content };
    for (const change of changes.toReversed()) planned = planned && (await without(change, planned));
    const hasSameBytes = content && planned?.content?.equals(content) && planned.version?.mode === current?.mode;
    if (planned && (hasSameBytes || sameVersion(planned.version, current))) continue;
    const isFolder = changes.every(({ before, after }) => [before, after].every((one) => !one || isFolderVersion(one)));
    const reason = planned ? await reasonToLeave(path) : ENTANGLED;
    if (planned && !reason) writes.set(path, { path, current, ...planned });
    else if (reason && !isFolder) left.set(path, reason);
  }

  // A moved file stays where it is unless it also comes back to where it was. It may have been moved more than once.
  const isStranded = (path: string) => steps.get(path)?.some(({ movedFrom }) => movedFrom && left.has(movedFrom));
  for (let path = [...writes.keys()].find(isStranded); path; path = [...writes.keys()].find(isStranded)) {
    writes.delete(path);
    left.set(path, "it cannot go back to where it was moved from");
  }
  return { writes: [...writes.values()], left };
}
