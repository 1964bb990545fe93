// Finds, by their times, the files among installed packages that an agent's programs wrote or deleted.
import { type Dirent, lstatSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { orUndefined } from "../../core/errors.ts";
import { statAt } from "../../platform/checkpoints/file-state.ts";
import { entriesOf, readText } from "../../platform/files/files.ts";
import { isCacheName } from "../../platform/files/tool-folders.ts";
import { ranAt, type WritingCall } from "./writing-calls.ts";

/** What npm, pnpm, Yarn, pip, uv, venv, Composer and Go write when they have installed something. */
const INSTALL_RECORD =
  /\/(\.package-lock\.json|\.modules\.yaml|\.yarn-integrity|\.yarn-state\.yml|[^/]+\.dist-info\/RECORD|pyvenv\.cfg|composer\/installed\.json|modules\.txt)$/;
/** For package managers that leave no such record, and for a record that a later installation has replaced. */
export const INSTALL_COMMAND =
  /\b(npm|pnpm|yarn|bun|bundle|composer|poetry|pip3?|uv) (ci|i|install|add|update|upgrade|rebuild|sync)\b|\b(patch-package|prisma)\b/;
/** These write their record last, so what is newer was written by the rest of the command. */
const ENDS_WITH_RECORD = /\b(?:npm (?:ci|i|install|add)|pip3? install)\b[^;&|\n]*/;
/** What an installation may write after its record. */
const LAUNCHER = /\.(pth|egg-link)$|\/\.?bin\/[^/]+$/;
const CHANGES_NO_CONTENT = /\b(chmod|chown|chgrp|xattr|ln|cp -\w*l\w*|rm -\w*r\w*)\b/;
const EXECUTABLE = 0o111;

interface Written {
  path: string;
  time: number;
  call: WritingCall;
}

/** Absolute paths. For a deleted file it is the folder's. What an installation wrote does not count. */
export async function changedByPrograms(top: string, calls: readonly WritingCall[]): Promise<string[]> {
  const { written, installTimes } = await search(top, calls);
  const createdIn = (call: WritingCall, folder: string) => ranAt(call, statAt(folder)?.createdAt);
  const installations = calls.filter(
    (call) =>
      INSTALL_COMMAND.test(call.command ?? "") ||
      installTimes.some((time) => ranAt(call, time)) ||
      createdIn(call, top),
  );
  const lastInstall = installTimes.length > 0 ? Math.max(...installTimes) : Infinity;
  const goingOn = runsScriptAfterInstall(dirname(top)) ? [] : installations.filter(goesOnAfterInstalling);
  const isInstalled = ({ path, time }: Written) => {
    const isLater = time > lastInstall && !LAUNCHER.test(path);
    return installations.some((call) => ranAt(call, time) && !(isLater && goingOn.includes(call)));
  };
  // An installation replaces the record of an earlier one. A new folder that it left in place is the earlier one's.
  const isKept = ({ path, call }: Written) =>
    createdIn(call, dirname(path)) && installTimes.some((time) => time > call.to);
  return written.filter((file) => !isInstalled(file) && !isKept(file)).map(({ path }) => path);
}

async function search(top: string, calls: readonly WritingCall[]) {
  const written: Written[] = [];
  const installTimes: number[] = [];
  const callAt = (time: number) => calls.findLast((one) => ranAt(one, time));
  const folders = [top];
  for (let folder = folders.pop(); folder !== undefined; folder = folders.pop()) {
    await yieldToEventLoop();
    const entries = entriesOf(folder);
    // A tool may keep its downloads in a dot folder of its package, so there only a change to an older file counts.
    const isToolsOwn = /\/\.(?!(pnpm|bin)(\/|$))/.test(folder.slice(top.length));
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (entry.isDirectory() && !isGenerated(folder, entry.name)) folders.push(path);
      const stat = entry.isFile() ? orUndefined(() => lstatSync(path)) : undefined;
      if (!stat) continue;
      if (INSTALL_RECORD.test(path)) installTimes.push(stat.mtimeMs);
      const time = callAt(stat.mtimeMs) || !hidesWrite(stat, callAt(stat.ctimeMs)) ? stat.mtimeMs : stat.ctimeMs;
      const call = callAt(time);
      if (call && !(isToolsOwn && stat.birthtimeMs >= (calls[0]?.from ?? 0))) written.push({ path, time, call });
    }
    const time = statAt(folder)?.modifiedAt ?? 0;
    const call = isToolsOwn ? undefined : callAt(time);
    if (call && lostFile(folder, entries, call)) written.push({ path: folder, time, call });
  }
  return { written, installTimes };
}

/** Where programs keep caches and generated code among the packages. */
function isGenerated(folder: string, name: string): boolean {
  return isCacheName(name) || (folder.endsWith("/node_modules") && /^\.(?!(pnpm|bin)$)/.test(name));
}

/**
 * Whether a change time shows a write whose time was set back. It also moves when a file is linked, as pnpm's and uv's
 * are by an installation elsewhere, and when a package manager makes it executable.
 */
function hidesWrite({ nlink, mode }: Stats, call: WritingCall | undefined): boolean {
  return call !== undefined && nlink === 1 && !(mode & EXECUTABLE) && !CHANGES_NO_CONTENT.test(call.command ?? "");
}

/** Whether a Node package's folder changed with nothing new in it. Python's do so whenever a cache is cleared. */
function lostFile(folder: string, entries: Dirent[], call: WritingCall): boolean {
  if (!/\/node_modules\/(@[^/]+\/)?[^/@.]/.test(folder) || folder.endsWith("/node_modules")) return false;
  return entries.every(({ name }) => (statAt(join(folder, name))?.changedAt ?? 0) < call.from);
}

function goesOnAfterInstalling({ command = "" }: WritingCall): boolean {
  const parts = command.split(ENDS_WITH_RECORD);
  const rest = parts.at(-1) ?? "";
  return parts.length > 1 && /&&|[;\n]/.test(rest.trim()) && !INSTALL_COMMAND.test(parts.join(" "));
}

/** npm runs these scripts of the project after it has written its record. */
function runsScriptAfterInstall(project: string): boolean {
  const manifest = orUndefined(() => readText(join(project, "package.json"))) ?? "";
  return /"((pre|post)?(install|prepare)|dependencies)"\s*:\s*"/.test(manifest);
}
