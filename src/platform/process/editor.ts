// The user's own text editor. It needs their terminal, so unlike other programs it stays in Gaffer's process group.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { decodeText, removeTree } from "../files/files.ts";
import { cleanUpIfKilled } from "./if-killed.ts";
import type { Environment } from "./spawn.ts";

interface EditOptions {
  cwd: string;
  env: Environment;
  /** Ends the editor. */
  signal: AbortSignal;
}

/** If Ctrl-C ends the editor, this process may hear of that end before it gets the same signal. */
const LATE_SIGNAL_MS = 250;

/** Returns the text as the user saved it. Throws if no editor is set, or if it fails. */
export async function editText(text: string, { cwd, env, signal }: EditOptions): Promise<string> {
  const editor = env.VISUAL?.trim() || env.EDITOR?.trim();
  if (!editor) throw new Error("No editor is set. Set VISUAL or EDITOR, for example to vim or to `code -w`.");
  const folder = mkdtempSync(join(env.TMPDIR || tmpdir(), "gaffer-draft-"));
  const file = join(folder, "prompt.md");
  const remove = () => removeTree(folder);
  // Gaffer may exit right after the signal, before this function goes on.
  signal.addEventListener("abort", remove);
  const restoreSignals = ignoreKeyboardSignals();
  const callOffRemoval = cleanUpIfKilled('rm -rf "$1"', folder);
  try {
    writeFileSync(file, text && `${text}\n`, { mode: 0o600 });
    const [code, endedBy] = await runEditor(editor, file, { cwd, env, signal });
    if (code !== 0) await sleep(LATE_SIGNAL_MS);
    if (code === 127) throw new Error(`The editor \`${editor}\` was not found.`);
    if (code !== 0) throw new Error(`The editor \`${editor}\` ended with ${endedBy ?? `exit code ${code}`}.`);
    return decodeText(readFileSync(file)).replace(/\r?\n$/, "");
  } finally {
    restoreSignals();
    signal.removeEventListener("abort", remove);
    remove();
    callOffRemoval();
  }
}

/** If Gaffer is killed, the editor ends too. One that stayed would compete with the user's shell for the keys. */
async function runEditor(editor: string, file: string, options: EditOptions) {
  // The shell starts the editor only when a line on descriptor 3 says that the clean-up is in place.
  // As for git, the variable holds a shell command, which can have arguments.
  const script = `read -r ready <&3 || exit; exec 3<&-; exec ${editor} "$1"`;
  const child = spawn("/bin/sh", ["-c", script, "sh", file], {
    ...options,
    stdio: ["inherit", "inherit", "inherit", "pipe"],
  });
  const callOff = child.pid ? cleanUpIfKilled('kill "$1"', String(child.pid)) : undefined;
  // A shell that ended early cannot take the line, and its exit code says why.
  (child.stdio[3] as Writable | undefined)?.on("error", () => {}).end("\n");
  return await once(child, "exit").finally(callOff);
}

/** Ctrl-C and Ctrl-\ reach the whole process group, and are meant for the editor alone. Returns the undo. */
function ignoreKeyboardSignals(): () => void {
  const ignore = () => {};
  const saved = (["SIGINT", "SIGQUIT"] as const).map((name) => ({ name, listeners: process.listeners(name) }));
  for (const { name, listeners } of saved) {
    process.on(name, ignore);
    for (const listener of listeners) process.off(name, listener);
  }
  return () => {
    for (const { name, listeners } of saved) {
      for (const listener of listeners) process.on(name, listener);
      process.off(name, ignore);
    }
  };
}
