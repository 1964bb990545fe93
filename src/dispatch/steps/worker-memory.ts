// A worker reads the project's memory, and saves to its issue's.
import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { claudeHome } from "../../config/locations.ts";
import { isFolder, writeAtomically } from "../../platform/files/files.ts";
import { realPath } from "../../platform/files/real-path.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { gafferHome, makePrivateDir } from "../../platform/state/state.ts";
import { allAttempts, type Job } from "../job.ts";
import type { IssueWorkspace } from "./worktree.ts";

const NOTE_NAME = /^[^./][^/]*\.md$/;
const MAX_CARRIED_BYTES = 16_384;

const notesFolder = (workspace: IssueWorkspace) => join(workspace.folder, "memory");

/** A variable, so that it also reaches a Gaffer that the worker or a check starts. */
export const memoryVariables = (workspace: IssueWorkspace): Environment => ({
  GAFFER_MEMORY_DIR: notesFolder(workspace),
});

/** The issue's notes by file name, for the attempt's result. Those past the limit stay on this machine. */
export function notesOf(workspace: IssueWorkspace): Record<string, string> | undefined {
  const folder = notesFolder(workspace);
  if (!isFolder(folder)) return undefined;
  const notes = new Map<string, string>();
  let room = MAX_CARRIED_BYTES;
  for (const name of readdirSync(folder).filter((one) => NOTE_NAME.test(one))) {
    const stat = lstatSync(join(folder, name));
    if (!stat.isFile() || stat.size > room) continue;
    room -= stat.size;
    notes.set(name, readFileSync(join(folder, name), "utf8"));
  }
  return Object.fromEntries(notes);
}

/** Takes over the notes of the last attempt that had any, if it ran on another machine. */
export function adoptNotes(workspace: IssueWorkspace, job: Job): void {
  const last = allAttempts(job).findLast(({ result }) => result?.notes);
  if (!last || existsSync(join(workspace.folder, last.key))) return;
  const folder = makePrivateDir(notesFolder(workspace));
  for (const [name, text] of Object.entries(last.result?.notes ?? {})) {
    if (NOTE_NAME.test(name)) writeAtomically(join(folder, name), text);
  }
}

/** Deny rules for the notes that other sessions read. Unlike the sandbox, they hold with `--sandbox off` too. */
export function memoryRules(env: Environment): string[] {
  const literal = (folder: string) => realPath(folder).replace(/[*?[\]{}()\\]/g, "\\$&");
  return [`Edit(/${literal(gafferHome(env))}/memory/**)`, `Edit(/${literal(claudeHome(env))}/projects/*/memory/**)`];
}
