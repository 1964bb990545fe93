// Remembers which data files sessions wrote in a checkout, so that those stay part of the work while they are untracked.
import { join, relative } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { hashOf } from "../../core/util/hash.ts";
import { statAt } from "../../platform/checkpoints/file-state.ts";
import { readText, writeAtomically } from "../../platform/files/files.ts";
import type { Change } from "../../platform/git/trees/index.ts";
import { ranAt, writingCalls } from "../ignored-files/writing-calls.ts";
import type { VerifyRequest } from "../request.ts";
import { isProven } from "../verdicts.ts";
import { dataFinder } from "./data-files.ts";

export type Authorship = Pick<VerifyRequest, "trees" | "cwd" | "state" | "transcript" | "earlier">;
export type FileChange = Pick<Change, "path" | "before" | "after">;

/** `perhaps`: it changed while a program of the session ran, which someone else may have done. */
type OwnFiles = Map<string, "surely" | "perhaps">;

const FOLDER = "own-files";
const MAX_BYTES = 16 * 2 ** 20;

/** Adds those of the changes that the transcript's calls made. Without a transcript, any of them may be the work. */
export async function ownFiles(given: Authorship, changes: readonly FileChange[]): Promise<OwnFiles> {
  const { trees, cwd, state, transcript, earlier = [] } = given;
  const name = `${hashOf(trees.root)}.json`;
  const stored = orUndefined(() => state && readText(state.path("user", FOLDER, name), MAX_BYTES));
  const own: OwnFiles = orUndefined(() => new Map(JSON.parse(stored ?? "[]"))) ?? new Map();
  const isData = dataFinder();
  // The ledger has these even if they could not be stored.
  for (const path of earlier.filter(({ verdict }) => isProven(verdict)).flatMap(({ changed_files }) => changed_files)) {
    if (isData(path) && !own.has(path)) own.set(path, "perhaps");
  }
  const data = changes.filter(({ path, after }) => after && isData(path));
  const calls = transcript ? await writingCalls(transcript, cwd) : [];
  const named = new Set(calls.flatMap(({ paths }) => paths.map((path) => relative(trees.root, path))));
  // A file can be older than the base, if the run that wrote it could take no tree.
  for (const path of [...named].filter((one) => isData(one) && !one.startsWith("../"))) own.set(path, "surely");
  const ranThen = (time?: number) => calls.some((call) => call.runsPrograms && ranAt(call, time));
  for (const { path, before } of data) {
    const stat = statAt(join(trees.root, path));
    if (!before && ranThen(stat?.createdAt)) own.set(path, "surely");
    else if (!own.has(path) && (!transcript || ranThen(stat?.changedAt))) own.set(path, "perhaps");
  }
  return own;
}

export function rememberOwnFiles({ trees, state, transcript }: Authorship, own: OwnFiles): void {
  if (!state?.durable || !transcript) return;
  const name = `${hashOf(trees.root)}.json`;
  const existing = [...own].filter(([path]) => statAt(join(trees.root, path)));
  if (existing.length === 0 && !statAt(state.path("user", FOLDER, name))) return;
  orUndefined(() => writeAtomically(join(state.dir("user", FOLDER), name), JSON.stringify(existing)));
}

/** For changes on which no check is run. */
export async function noteOwnFiles(given: Authorship, changes: readonly FileChange[]): Promise<void> {
  rememberOwnFiles(given, await ownFiles(given, changes));
}
