// Where an issue's files are, below the dispatcher's home. They stay on the machine that did the work.
import { join } from "node:path";
import { readText, writeAtomically } from "../platform/files/files.ts";
import type { Attempt } from "./job.ts";
import { safeName } from "./pick.ts";

const VERSION = 1;
const MAX_RECORD_BYTES = 256 * 2 ** 20;

export const issueFolder = (home: string, id: string): string => join(home, "issues", safeName(id));

export const worktreePathOf = (home: string, id: string): string => join(home, "worktrees", safeName(id));

export const progressFile = (home: string, id: string, { key }: Attempt): string =>
  join(issueFolder(home, id), safeName(key), "progress.json");

/** The file that holds the path of the worker's log or output, from the moment that the worker starts. */
export const transcriptPathFile = (home: string, id: string, { key }: Attempt): string =>
  join(issueFolder(home, id), safeName(key), "transcript.json");

/** It also works for an attempt that has no result, because it still runs or was cancelled. */
export function transcriptPathOf(home: string, id: string, attempt: Attempt): string | undefined {
  return attempt.result?.transcriptPath ?? readStored(transcriptPathFile(home, id, attempt));
}

export function readStored<Value>(path: string): Value | undefined {
  const text = readText(path, MAX_RECORD_BYTES);
  if (text === undefined) return undefined;
  const { version, value } = JSON.parse(text);
  if (version !== VERSION) throw new Error(`${path} was written by a newer Gaffer. Upgrade to go on with it.`);
  return value;
}

export function store<Value>(path: string, value: Value): Value {
  writeAtomically(path, JSON.stringify({ version: VERSION, value }));
  return value;
}
