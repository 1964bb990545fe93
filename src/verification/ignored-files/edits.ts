// An agent's edits to files that git ignores. No tree shows them, so no one else gets them.
// They are found by file times: a file is the agent's if it was last written while one of the agent's calls ran. So the
// program that wrote it does not matter, and what the user edits between the calls is not counted.

import { createHash } from "node:crypto";
import { basename, dirname, join, relative } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import type { Entry, Log } from "../../core/log/log.ts";
import type { Call } from "../../core/tools/call.ts";
import { bytesAt, CLOCK_LAG_MS, statAt } from "../../platform/checkpoints/file-state.ts";
import { isInside, readText } from "../../platform/files/files.ts";
import { isDependency, isVirtualenv, toolFolder } from "../../platform/files/tool-folders.ts";
import type { VerifyRequest } from "../request.ts";
import { isCode } from "../test-changes/roles.ts";
import { installedFileTouched } from "../topics.ts";
import { inventoryOf } from "./inventory.ts";
import { changedByPrograms } from "./package-edits.ts";
import { pathsWrittenBy, ranAt, type WritingCall, writingCalls } from "./writing-calls.ts";

/** Paths are relative to the top of the repository. */
export interface IgnoredEdits {
  /** Files of installed packages that the agent wrote, and no package manager. */
  editedDependencies: string[];
  /** Other ignored files that it wrote by hand, and that nothing has built again since. */
  handWritten: string[];
}

/** A program that a call ran once. It has no file if it stood in the command. */
interface Throwaway {
  call: WritingCall;
  source: string;
  file?: string;
}

/** An interpreter that is given its program in the command, or an editor. */
const INLINE_PROGRAM =
  /\b(node|bun|deno|python[\d.]*|perl|ruby|php)\s+(-\S+\s+)*(-\w*[cepr]\b|--eval|eval\b|-?\s*<<)|(^|[\s|;&])(ed|ex|patch|awk|dd|truncate)\s/;
const LOG_FILE = /\.(log|out)$|\/(node_modules|\.?venv)\/[^/]+\.txt$/;

/** `ignored` is what git ignores; its folders end in a slash. */
export async function ignoredEdits(request: VerifyRequest, ignored: readonly string[]): Promise<IgnoredEdits> {
  const { transcript = [], trees, cwd } = request;
  const calls = ignored.length > 0 ? await writingCalls(transcript, cwd) : [];
  const named = calls
    .flatMap((call) => call.paths.filter((path) => ranAt(call, statAt(path)?.modifiedAt)))
    .map((path) => relative(trees.root, path))
    .filter((path) => isAmong(ignored, path));

  const written = new Set(named.filter(isDependency));
  const programs = calls.filter((call) => call.runsPrograms);
  const candidates = programs.length > 0 ? ignored.map((entry) => entry.replace(/\/$/, "")) : [];
  for (const folder of candidates.filter((path) => holdsPackages(trees.root, path))) {
    const paths = await changedByPrograms(join(trees.root, folder), programs);
    for (const path of paths) {
      if (!isExplainedByEdit(path, calls, transcript)) written.add(relative(trees.root, path));
    }
  }
  const isEdit = (path: string) => !LOG_FILE.test(path) && !isUndone(path, transcript);
  const byHand = [...named, ...writtenByThrowaways(trees.root, ignored, calls)];
  return {
    editedDependencies: [...written].filter((path) => isEdit(join(trees.root, path))),
    handWritten: [...new Set(byHand.filter((path) => !isDependency(path)))],
  };
}

/** Other folders of packages, such as `.tox`, are written whenever their tool runs. */
function holdsPackages(root: string, path: string): boolean {
  const isNamedSo = /(^|\/)(node_modules|vendor|vendor\/bundle)$/.test(path);
  return isNamedSo ? toolFolder(root, path) === "packages" : isVirtualenv(join(root, path));
}

/** The ignored files that a throwaway program wrote and names. Unlike a build, no one else can run that program again. */
function writtenByThrowaways(root: string, ignored: readonly string[], calls: readonly WritingCall[]): string[] {
  const isThrowaway = (path: string) =>
    !isInside(root, path) || !statAt(path) || isAmong(ignored, relative(root, path));
  const programs = calls.flatMap((call): Throwaway[] => {
    const { command = "" } = call;
    const scripts = calls.flatMap(({ paths, text, command: writer }) =>
      paths
        .filter((path) => isCode(path) && command.includes(basename(path)) && isThrowaway(path))
        .map((path) => ({ call, file: path, source: text ?? writer ?? orUndefined(() => readText(path)) ?? "" })),
    );
    return INLINE_PROGRAM.test(command) ? [{ call, source: command }, ...scripts] : scripts;
  });
  if (programs.length === 0) return [];
  return inventoryOf(root, ignored).others.filter((path) => {
    const absolute = join(root, path);
    const time = statAt(absolute)?.changedAt;
    // A command that names a script and writes it is building that file, not running it.
    const others = programs.filter(({ file }) => file !== absolute);
    return others.some(({ call, source }) => ranAt(call, time) && source.includes(basename(path)));
  });
}

export const isAmong = (ignored: readonly string[], path: string): boolean =>
  ignored.some((entry) => path === entry || (entry.endsWith("/") && path.startsWith(entry)));

/** Before a call edits installed files by hand, logs their digests. */
export async function logInstalledFiles(log: Log, { name, input }: Call, cwd: string): Promise<void> {
  for (const path of (await pathsWrittenBy(name, input, cwd)).filter(isDependency)) {
    log.append(installedFileTouched.note({ path, sha256: digestOf(path) }));
  }
}

const firstNoteOf = (path: string, transcript: readonly Entry[]) =>
  transcript.find((entry) => installedFileTouched.read(entry)?.path === path);

/** A folder's time shows that a file was deleted, unless the agent saved a file there then, or removed one of its own. */
function isExplainedByEdit(folder: string, calls: readonly WritingCall[], transcript: readonly Entry[]): boolean {
  return calls.some((call) =>
    call.paths
      .filter((path) => dirname(path) === folder)
      .some((path) => ranAt(call, statAt(folder)?.modifiedAt) || (!statAt(path) && isOwn(path, calls, transcript))),
  );
}

/** Whether the agent made the file. Only our own logs have digests. In other transcripts, a Write call's result says so. */
function isOwn(path: string, calls: readonly WritingCall[], transcript: readonly Entry[]): boolean {
  const first = firstNoteOf(path, transcript);
  if (first) return installedFileTouched.read(first)?.sha256 === "";
  return calls.find(({ paths }) => paths.includes(path))?.created === true;
}

/** Whether the file was written after its digest was logged, and has that digest again. */
function isUndone(path: string, transcript: readonly Entry[]): boolean {
  const first = firstNoteOf(path, transcript);
  if (!first || (statAt(path)?.changedAt ?? 0) < Date.parse(first.timestamp) - CLOCK_LAG_MS) return false;
  return installedFileTouched.read(first)?.sha256 === digestOf(path);
}

/** Empty if there is no such file. */
function digestOf(path: string): string {
  const state = statAt(path);
  const bytes = state && bytesAt(path, state);
  return bytes ? createHash("sha256").update(bytes).digest("hex") : "";
}
