// Idle shells that clean up, or roll back a file operation, if this process dies in the middle of something.
import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { quoted } from "../shell/quote.ts";
import { setTag } from "./tag.ts";

let input: Socket | undefined;

/**
 * Has `script` run when this process ends, in place of the script given before. It gets `paths` as $1, $2 and so on.
 * It also runs after an orderly exit, so it must do nothing once the step is complete.
 */
export function runIfKilled(script: string, ...paths: (string | Buffer)[]): void {
  // Latin-1 has one character for each byte, so any name passes through it unchanged.
  const words = paths.map((path) => quoted(Buffer.from(path).toString("latin1")));
  input ??= startShell();
  input.write(`{ set -- ${words.join(" ")}; trap ${quoted(script)} EXIT; }\n`, "latin1");
}

/** Like `runIfKilled`, for what lasts long: it has a shell of its own. Returns the function that calls it off. */
export function cleanUpIfKilled(script: string, ...args: string[]): () => void {
  const shell = startShell();
  shell.write(`{ set -- ${args.map(quoted).join(" ")}; trap ${quoted(script)} EXIT; }\n`);
  return () => void shell.end("trap - EXIT\n");
}

/** Waits until the shell has been sent every script. One that is still queued behind a full pipe is lost in a crash. */
export async function scriptsDelivered(): Promise<void> {
  if (input?.writableLength) await new Promise((resolve) => input?.write("\n", resolve));
}

/** The shell reads its commands from a pipe, and so exits when this process does. */
function startShell(): Socket {
  const child = spawn("/bin/sh", [], { cwd: "/", env: {}, detached: true, stdio: ["pipe", "ignore", "ignore"] });
  const stdin = child.stdin as Socket;
  const forget = () => {
    if (input === stdin) input = undefined;
  };
  child.on("error", forget).on("exit", forget).unref();
  stdin.on("error", forget).unref();
  // Without our tag, it is not ended along with this process by a Gaffer that started us.
  stdin.write(`${setTag("unlimited")}trap '' TERM HUP INT\n`);
  return stdin;
}
