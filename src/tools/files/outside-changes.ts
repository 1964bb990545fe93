// Tells the model when a file that it has read is changed by anything but its own Edit or Write.
import { readFileSync, statSync } from "node:fs";
import { orUndefined } from "../../core/errors.ts";
import { keysInView } from "../../core/log/conversation.ts";
import { quotedName } from "../../core/model/file-data.ts";
import { listOf } from "../../core/util/text.ts";
import { type FileState, isTooRecent, sameStat, statAt } from "../../platform/checkpoints/file-state.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { shown } from "../paths.ts";
import { digestOf, MAX_FILE_BYTES } from "./disk.ts";
import type { Seen } from "./seen.ts";

const GONE = "gone";
const ADVICE =
  "The user or a program did that. Read a file again before you rely on it or change it, and keep those changes.";

/** Returns a function that looks at these files, and queues a message if there is news of any. */
export function watchOutsideChanges({ host, cwd }: ToolDependencies, seen: Seen): (paths: string[]) => void {
  const onDisk = new Map<string, { state: FileState; digest: string }>();
  const inView = keysInView(host.log);
  /** By path: the version that the model knew when it was told, and the message that told it. */
  const told = new Map<string, { digest: string | undefined; key: string }>();
  let withdraw: (() => void) | undefined;

  /** The content is read only if `stat` shows a write. */
  function digestNow(path: string): string {
    const state = statAt(path);
    if (!state) return GONE;
    const last = onDisk.get(path);
    if (last && sameStat(last.state, state) && !isTooRecent(last.state)) return last.digest;
    const digest = orUndefined(() => digestOfFile(path)) ?? "unreadable";
    onDisk.set(path, { state, digest });
    return digest;
  }

  function isNews(path: string): boolean {
    const earlier = told.get(path);
    if (earlier && earlier.digest === seen.digestOf(path) && inView().has(earlier.key)) return false;
    return digestNow(path) !== seen.digestOf(path);
  }

  return (paths) => {
    withdraw?.();
    const changed = paths.filter(isNews);
    if (changed.length === 0) return;
    const names = changed.map((path) => quotedName(shown(cwd, path)) + (digestNow(path) === GONE ? " (removed)" : ""));
    const key = `changed-files:${host.log.entries.length}`;
    for (const path of changed) told.set(path, { digest: seen.digestOf(path), key });
    const content = `Changed on disk since you last read or wrote them: ${listOf(names, 30)}. ${ADVICE}`;
    withdraw = host.inbox.push({ source: "context", content, passive: true, key });
  };
}

function digestOfFile(path: string): string | undefined {
  const stat = statSync(path);
  return stat.isFile() && stat.size <= MAX_FILE_BYTES ? digestOf(readFileSync(path)) : undefined;
}
