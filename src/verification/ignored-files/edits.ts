// An agent's edits to files that git ignores. No tree shows them, so no one else gets them.
// They are found by file times: a file is the agent's if it was last written while one of the agent's calls ran. So the
// program that wrote it does not matter, and what the user edits between the calls is not counted.

import { createHash } from "node:crypto";
import { dirname, join, relative } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { Entry, Log } from "../../core/log/log.ts";
import type { Call } from "../../core/tools/call.ts";
import { bytesAt, CLOCK_LAG_MS, statAt } from "../../platform/checkpoints/file-state.ts";
import { entriesOf } from "../../platform/files/files.ts";
import { isDependency, isVirtualenv, toolFolder } from "../../platform/files/tool-folders.ts";
import type { VerifyRequest } from "../request.ts";
import { installedFileTouched } from "../topics.ts";
import { pathsWrittenBy, ranAt, type WritingCall, writingCalls } from "./writing-calls.ts";

/** Paths are relative to the top of the repository. */
export interface IgnoredEdits {
  /** Files of installed packages that the agent wrote, and no package manager. */
  editedDependencies: string[];
  /** Other ignored files that it wrote by hand, and that nothing has built again since. */
  handWritten: string[];
}

/** What npm, pnpm, Yarn, pip, uv, venv, Composer and Go write when they have installed something. */
const INSTALL_RECORD =
  /\/(\.package-lock\.json|\.modules\.yaml|\.yarn-integrity|\.yarn-state\.yml|[^/]+\.dist-info\/RECORD|pyvenv\.cfg|composer\/installed\.json|modules\.txt)$/;
/** For package managers that leave no such record, and for a record that a later installation has replaced. */
const INSTALL_COMMAND =
  /\b(npm|pnpm|yarn|bun|bundle|composer|poetry|pip3?|uv) (ci|i|install|add|update|upgrade|rebuild|sync)\b|\b(patch-package|prisma)\b/;
/** Where programs keep caches and generated code among the packages. */
const GENERATED = /^(__pycache__$|\.(?!(pnpm|bin)$))/;
const LOG_FILE = /\.(log|out)$|\/(node_modules|\.?venv)\/[^/]+\.txt$/;

/** `ignored` is what git ignores; its folders end in a slash. */
export async function ignoredEdits(request: VerifyRequest, ignored: readonly string[]): Promise<IgnoredEdits> {
  const { transcript = [], trees, cwd } = request;
  const calls = ignored.length > 0 ? await writingCalls(transcript, cwd) : [];
  const isIgnored = (path: string) =>
    ignored.some((entry) => path === entry || (entry.endsWith("/") && path.startsWith(entry)));
  const named = calls
    .flatMap((call) => call.paths.filter((path) => ranAt(call, statAt(path)?.modifiedAt)))
    .map((path) => relative(trees.root, path))
    .filter(isIgnored);

  const written = new Set(named.filter(isDependency));
  const programs = calls.filter((call) => call.runsPrograms);
  const candidates = programs.length > 0 ? ignored.map((entry) => entry.replace(/\/$/, "")) : [];
  for (const folder of candidates.filter((path) => holdsPackages(trees.root, path))) {
    const paths = await writtenByPrograms(join(trees.root, folder), programs);
    for (const path of paths) written.add(relative(trees.root, path));
  }
  const isEdit = (path: string) => !LOG_FILE.test(path) && !isUndone(path, transcript);
  return {
    editedDependencies: [...written].filter((path) => isEdit(join(trees.root, path))),
    handWritten: [...new Set(named.filter((path) => !isDependency(path)))],
  };
}

/** Other folders of packages, such as `.tox`, are written whenever their tool runs. */
function holdsPackages(root: string, path: string): boolean {
  const isNamedSo = /(^|\/)(node_modules|vendor|vendor\/bundle)$/.test(path);
  return isNamedSo ? toolFolder(root, path) === "packages" : isVirtualenv(join(root, path));
}

/** The files in a folder of packages that were written during one of the calls, unless that call was an installation. */
async function writtenByPrograms(top: string, calls: readonly WritingCall[]): Promise<string[]> {
  const written: { path: string; time: number; call: WritingCall }[] = [];
  const installTimes: number[] = [];
  const folders = [top];
  // The loop also visits the folders that are added on the way.
  for (const folder of folders) {
    await yieldToEventLoop();
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      if (entry.isDirectory() && !GENERATED.test(entry.name)) folders.push(path);
      // Not the change time: an installation elsewhere changes that, for a file that is a hard link into pnpm's store.
      const time = entry.isFile() ? statAt(path)?.modifiedAt : undefined;
      if (time === undefined) continue;
      if (INSTALL_RECORD.test(path)) installTimes.push(time);
      const call = calls.findLast((one) => ranAt(one, time));
      if (call) written.push({ path, time, call });
    }
  }
  const createdIn = (call: WritingCall, folder: string) => ranAt(call, statAt(folder)?.createdAt);
  const installations = calls.filter(
    (call) =>
      INSTALL_COMMAND.test(call.command ?? "") ||
      installTimes.some((time) => ranAt(call, time)) ||
      createdIn(call, top),
  );
  // An installation replaces the record of an earlier one. A new folder that it left in place is the earlier one's.
  const isKept = (path: string, call: WritingCall) =>
    createdIn(call, dirname(path)) && installTimes.some((time) => time > call.to);
  return written
    .filter(({ path, time, call }) => !installations.some((one) => ranAt(one, time)) && !isKept(path, call))
    .map(({ path }) => path);
}

/** Before a call edits installed files by hand, logs their digests. */
export async function logInstalledFiles(log: Log, { name, input }: Call, cwd: string): Promise<void> {
  for (const path of (await pathsWrittenBy(name, input, cwd)).filter(isDependency)) {
    log.append(installedFileTouched.note({ path, sha256: digestOf(path) }));
  }
}

/** Whether the file was written after its digest was logged, and has that digest again. */
function isUndone(path: string, transcript: readonly Entry[]): boolean {
  const first = transcript.find((entry) => installedFileTouched.read(entry)?.path === path);
  if (!first || (statAt(path)?.modifiedAt ?? 0) < Date.parse(first.timestamp) - CLOCK_LAG_MS) return false;
  return installedFileTouched.read(first)?.sha256 === digestOf(path);
}

/** Empty if there is no such file. */
function digestOf(path: string): string {
  const state = statAt(path);
  const bytes = state && bytesAt(path, state);
  return bytes ? createHash("sha256").update(bytes).digest("hex") : "";
}
