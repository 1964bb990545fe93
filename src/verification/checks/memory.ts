// Remembers each check's results by tree, for all sessions and issues of a workspace.
import { readdirSync, rmSync } from "node:fs";
import { basename, join, relative } from "node:path";
import type { CheckSetting } from "../../config/types.ts";
import { orUndefined } from "../../core/errors.ts";
import { unlessAborted } from "../../core/util/abort.ts";
import { hashOf } from "../../core/util/hash.ts";
import { CLOCK_LAG_MS, statAt } from "../../platform/checkpoints/file-state.ts";
import { entriesOf, readText, writeAtomically } from "../../platform/files/files.ts";
import { isCacheFile, isCacheName } from "../../platform/files/tool-folders.ts";
import { convertedIds } from "../attestation/exact-bytes.ts";
import type { ResolvedRequest } from "../request.ts";
import { passed } from "../rounds.ts";
import type { Launch } from "../runners/adapter.ts";
import type { CheckRun } from "./run-check.ts";

interface Remembered {
  version: 1;
  run: CheckRun;
  /** When it was written. */
  time?: number;
  /** Present if it ran in the checkout itself: when it ended, and a digest of what it had besides the tree. */
  inPlace?: { endedAt: number; surroundings: string };
}

const FOLDER = "results";
const MAX_REMEMBERED = 200;
const MAX_BYTES = 64 * 2 ** 20;
/** A check can depend on what lies outside the checkout, such as a compiler or the date. */
const MAX_REUSE_MS = 60 * 60 * 1000;

/**
 * A launch can hold a secret that a step of the check fetched, and that no redactor knows. So a file has only the
 * launches that the check's command spells out. The others are kept here, for as long as this process lives.
 */
const fullLaunches = new Map<string, Launch[]>();

/** An earlier run on this tree, in any copy. Its surroundings may have differed, so a finding must be confirmed. */
export function recall(request: ResolvedRequest, check: CheckSetting, tree: string): CheckRun | undefined {
  const { run, time = 0 } = read(request, check, tree) ?? {};
  // An old failure may have been mended outside the checkout, and would make a test that is newly red look red already.
  return run && (passed(run.result) || Date.now() - time <= MAX_REUSE_MS) ? run : undefined;
}

/** An earlier run in this checkout that can stand for a run now. */
export async function recallInPlace(request: ResolvedRequest, check: CheckSetting, tree: string) {
  const { trees, reuse = "passes", since = Date.now() } = request;
  const { run, inPlace } = (reuse !== "none" && read(request, check, tree)) || {};
  if (!run || !inPlace || Date.now() - inPlace.endedAt > MAX_REUSE_MS) return undefined;
  if (reuse === "passes" && !passed(run.result)) return undefined;
  // Work that leaves the tree as it was may have changed something else, which only a new run would show.
  if (tree === request.base && reuse !== "all" && inPlace.endedAt < since) return undefined;
  const ignored = await trees.ignored();
  if (inPlace.surroundings !== (await surroundingsOf(request, check, tree, ignored))) return undefined;
  if (ignored.some((path) => changedAfter(join(trees.root, path), inPlace.endedAt - CLOCK_LAG_MS))) return undefined;
  return { ...run, result: { ...run.result, reused: true as const } };
}

export function remember(request: ResolvedRequest, check: CheckSetting, tree: string, run: CheckRun): void {
  write(request, check, tree, { version: 1, run });
}

/** The runs that this process has under way, by the file that will remember them. */
const underWay = new Map<string, Promise<unknown>>();

/** If another piece of work is running this check on this tree, `use` starts after it, and so can recall its result. */
export async function afterOthers<Result>(
  request: ResolvedRequest,
  check: CheckSetting,
  tree: string,
  use: () => Promise<Result>,
): Promise<Result> {
  const { state, signal } = request;
  const path = state?.path("workspace", FOLDER, fileName(request, check, tree));
  if (!path) return use();
  const other = underWay.get(path)?.catch(() => {});
  if (other) return (signal ? unlessAborted(other, signal) : other).then(use);
  const own = use().finally(() => underWay.delete(path));
  underWay.set(path, own);
  return own;
}

/** For results that say nothing about the tree itself. */
export function forgetResults(request: ResolvedRequest, tree: string): void {
  for (const check of request.checks) {
    const path = request.state?.path("workspace", FOLDER, fileName(request, check, tree));
    if (path) rmSync(path, { force: true });
  }
}

/** `runs` are in the order of the request's checks. */
export async function rememberInPlace(request: ResolvedRequest, tree: string, runs: CheckRun[]): Promise<void> {
  if (!request.state) return;
  const ignored = await request.trees.ignored();
  for (const [index, check] of request.checks.entries()) {
    const run = runs[index];
    if (!run || run.result.reused) continue;
    const inPlace = { endedAt: Date.now(), surroundings: await surroundingsOf(request, check, tree, ignored) };
    write(request, check, tree, { version: 1, run, inPlace });
  }
}

async function surroundingsOf(request: ResolvedRequest, check: CheckSetting, tree: string, ignored: readonly string[]) {
  const { trees, checkProcesses } = request;
  // A tree does not show what git converts, such as line ends.
  const converted = await convertedIds(trees, await trees.files(tree));
  const lasting = ignored.filter((path) => !isCache(path));
  return hashOf(JSON.stringify([trees.root, checkProcesses.env, check.timeout, lasting, converted]));
}

const isCache = (path: string) => isCacheName(basename(path)) || isCacheFile(path);

/** A deletion shows in the time of its folder. */
function changedAfter(path: string, time: number): boolean {
  if (isCache(path)) return false;
  if ((statAt(path)?.changedAt ?? 0) > time) return true;
  return entriesOf(path).some((entry) => {
    const inner = join(path, entry.name);
    return entry.isDirectory() ? changedAfter(inner, time) : (statAt(inner)?.changedAt ?? 0) > time;
  });
}

function fileName({ trees, cwd }: ResolvedRequest, { command, junit }: CheckSetting, tree: string): string {
  return `${tree}-${hashOf(JSON.stringify([relative(trees.root, cwd), command, junit]))}.json`;
}

/** A launch names paths in its checkout, so another checkout of the same tree cannot use it. */
function launchKey(request: ResolvedRequest, check: CheckSetting, tree: string): string {
  return join(request.trees.root, fileName(request, check, tree));
}

function keepLaunches(key: string, launches: Launch[]): void {
  fullLaunches.set(key, launches);
  const [oldest] = fullLaunches.keys();
  if (oldest && fullLaunches.size > MAX_REMEMBERED) fullLaunches.delete(oldest);
}

/** A file that is missing or damaged only makes the check run again. */
function read(request: ResolvedRequest, check: CheckSetting, tree: string): Remembered | undefined {
  const path = request.state?.path("workspace", FOLDER, fileName(request, check, tree));
  const found = path && orUndefined(() => JSON.parse(readText(path, MAX_BYTES) ?? ""));
  if (found?.version !== 1) return undefined;
  const launches = fullLaunches.get(launchKey(request, check, tree)) ?? found.run.launches;
  return { ...found, run: { ...found.run, launches } };
}

/** A result that cannot be written only makes the check run again. */
function write(request: ResolvedRequest, check: CheckSetting, tree: string, remembered: Remembered): void {
  const { state, checkProcesses } = request;
  const { run } = remembered;
  if (!state || run.result.timed_out) return;
  const holdsSecret = JSON.stringify(checkProcesses.redactor.redact(run.tests)) !== JSON.stringify(run.tests);
  if (holdsSecret) return;
  keepLaunches(launchKey(request, check, tree), run.launches);
  const launches = run.launches.map((launch) =>
    isSpelledOut(launch, run.result.command) ? launch : { ...launch, argv: [], env: {} },
  );
  orUndefined(() => {
    const folder = state.dir("workspace", FOLDER);
    const text = JSON.stringify({ ...remembered, time: Date.now(), run: { ...run, launches } });
    writeAtomically(join(folder, fileName(request, check, tree)), text);
    forgetOldest(folder);
  });
}

function isSpelledOut({ argv: [, ...args], env }: Launch, command: string): boolean {
  return Object.keys(env).length === 0 && args.every((word) => command.includes(word));
}

function forgetOldest(folder: string): void {
  const files = readdirSync(folder).map((name) => join(folder, name));
  if (files.length <= MAX_REMEMBERED) return;
  const timed = files.map((path) => ({ path, time: statAt(path)?.modifiedAt ?? 0 }));
  for (const { path } of timed.sort((a, b) => b.time - a.time).slice(MAX_REMEMBERED)) rmSync(path, { force: true });
}
