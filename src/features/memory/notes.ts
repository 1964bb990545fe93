// One Markdown file a note: people can edit them, and sessions that save at once touch different files.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { userErrorMessage } from "../../core/errors.ts";
import { readStrictText, readText, writeAtomically } from "../../platform/files/files.ts";
import { withLock } from "../../platform/files/lock.ts";
import { makePrivateDir } from "../../platform/state/state.ts";

const MAX_FILE_BYTES = 256 * 1024;

export interface Note {
  name: string;
  path: string;
  text: string;
}

/** A file that cannot be read is reported and skipped. */
export function readNotes(folder: string | undefined, warn: (problem: string) => void): Note[] {
  if (!folder || !existsSync(folder)) return [];
  const guarded = <Item>(path: string, read: () => Item[]) => {
    try {
      return read();
    } catch (error) {
      warn(`Memory in ${path} is skipped: ${userErrorMessage(error)}`);
      return [];
    }
  };
  const files = guarded(folder, () => readdirSync(folder)).filter((file) => /^[^.].*\.md$/.test(file));
  return files.sort().flatMap((file) => {
    const path = join(folder, file);
    return guarded(path, () => {
      const text = readStrictText(path, MAX_FILE_BYTES)?.trim();
      return text ? [{ name: file.slice(0, -".md".length), path, text }] : [];
    });
  });
}

/** Overwrites a note only with `replace`, so that a new note cannot destroy an old one that has the same name. */
export async function writeNote(folder: string, name: string, text: string, replace: boolean): Promise<Note> {
  return withLock(join(makePrivateDir(folder), ".lock"), () => {
    const note = locate(folder, name);
    const old = readText(note.path)?.trim();
    if (replace && old === undefined) throw missing(name);
    if (!replace && old !== undefined && old !== text) {
      throw new Error(`The note ${note.name} exists. Update it, or choose another name. It says:\n${old}`);
    }
    writeAtomically(note.path, `${text}\n`);
    return { ...note, text };
  });
}

export function removeNote(folder: string, name: string): void {
  const { path } = locate(folder, name);
  if (!existsSync(path)) throw missing(name);
  rmSync(path, { force: true });
}

/** A file that a person named keeps its name. Any other name is reduced to letters, digits and hyphens. */
function locate(folder: string, given: string): Omit<Note, "text"> {
  const words = given
    .normalize("NFC")
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  const name = existsSync(folder) && readdirSync(folder).includes(`${given}.md`) ? given : words?.join("-");
  if (!name) throw new Error("A note's name needs a letter or a digit.");
  return { name, path: join(folder, `${name}.md`) };
}

function missing(name: string): Error {
  return new Error(`No note of yours is named ${name}. Any other note is read-only here: save a correction instead.`);
}
