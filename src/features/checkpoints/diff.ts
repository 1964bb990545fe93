// The command /diff: what the session's own changes add up to.
import type { Host } from "../../core/extension.ts";
import { clip } from "../../core/util/text.ts";
import { type FileVersion, isFolderVersion, sameVersion } from "../../platform/checkpoints/file-state.ts";
import { patchOf, type Side } from "../../platform/checkpoints/patch.ts";
import { type FileChange, filesChanged, filesRestored, type SkipReason } from "../../platform/checkpoints/topics.ts";
import { isAboutAFile, nameIn, namesIn } from "./messages.ts";
import type { Recorder } from "./recorder.ts";

const MAX_DIFF_CHARS = 200_000;
const UNSHOWN: SkipReason[] = ["no copy", "removed", "existed"];

export async function showDiff(host: Host, { checkpoints }: Recorder): Promise<string> {
  const { cwd } = host.identity;
  const { entries } = host.log;
  const all = entries.flatMap((entry) => (filesChanged.read(entry) ?? filesRestored.read(entry))?.changes ?? []);
  const changes = netChanges(all).filter(isAboutAFile);
  const sideOf = async (version: FileVersion | undefined): Promise<Side | undefined> => {
    if (!version || isFolderVersion(version)) return undefined;
    return { ...version, bytes: await checkpoints.blobs.read(version.id ?? "") };
  };
  let text = "";
  for (const { path, before, after } of changes) {
    if (text.length > MAX_DIFF_CHARS) break;
    text += patchOf(nameIn(cwd, path), await sideOf(before), await sideOf(after)).text;
  }

  const uncertain = changes.filter((change) => change.uncertain).map(({ path }) => path);
  const skipped = entries.flatMap((entry) => filesChanged.read(entry)?.skipped ?? []);
  const unshown = skipped.filter(({ reason }) => UNSHOWN.includes(reason)).map(({ path }) => path);
  const parts = [
    clip(host.redact(text), MAX_DIFF_CHARS).trimEnd(),
    uncertain.length > 0 && `Changed while a command ran, perhaps by someone else: ${namesIn(cwd, uncertain)}.`,
    unshown.length > 0 && `Also changed, with no copy to compare: ${namesIn(cwd, unshown)}.`,
  ];
  return parts.filter(Boolean).join("\n\n") || "This session has changed no files.";
}

/** Joins a file's changes where one starts from what the last left. Someone else's edit in between keeps them apart. */
function netChanges(changes: readonly FileChange[]): FileChange[] {
  const byPath = new Map<string, FileChange[]>();
  for (const change of changes) {
    const list = byPath.get(change.path) ?? [];
    byPath.set(change.path, list);
    const last = list.at(-1);
    const isContinued = last && sameVersion(last.after, change.before);
    if (isContinued) list.pop();
    const joined = isContinued ? { ...last, ...change, before: last.before, after: change.after } : change;
    if (!sameVersion(joined.before, joined.after)) list.push(joined);
  }
  return [...byPath.keys()].sort().flatMap((path) => byPath.get(path) ?? []);
}
