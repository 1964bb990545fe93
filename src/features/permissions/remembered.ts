// The allow rules that the user chose to keep for a workspace.
import { dirname } from "node:path";
import { userErrorMessage } from "../../core/errors.ts";
import { readText, writeAtomically } from "../../platform/files/files.ts";
import { withLock } from "../../platform/files/lock.ts";
import { makePrivateDir } from "../../platform/state/state.ts";

const VERSION = 1;

/** Throws if the file is there but cannot be understood. */
export function readRemembered(path: string): string[] {
  try {
    const text = readText(path);
    if (text === undefined) return [];
    const { version, allow } = JSON.parse(text) ?? {};
    if (version !== VERSION) throw new Error(`its version is ${version}, and this Gaffer knows version ${VERSION}`);
    if (Array.isArray(allow) && allow.every((rule) => typeof rule === "string")) return allow;
    throw new Error('"allow" is not a list of rules');
  } catch (error) {
    throw new Error(`Cannot use the saved approvals in ${path}: ${userErrorMessage(error)}. Mend or delete the file.`);
  }
}

/** Adds to what is there, which another session may have just changed. A file that cannot be read is left alone. */
export async function remember(path: string, rules: readonly string[]): Promise<void> {
  makePrivateDir(dirname(path));
  await withLock(`${path}.lock`, () => {
    const allow = [...new Set([...readRemembered(path), ...rules])];
    writeAtomically(path, `${JSON.stringify({ version: VERSION, allow }, null, 2)}\n`);
  });
}
