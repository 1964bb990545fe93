// Puts a text on the user's clipboard.
import { spawn } from "node:child_process";
import { withoutSecrets } from "../secrets/index.ts";
import type { Environment } from "./spawn.ts";

const PATIENCE_MS = 3000;

/** Returns what took the text. `toTerminal` is the last resort, since no terminal says whether it heeds OSC 52. */
export async function copyText(
  text: string,
  env: Environment,
  toTerminal: (sequence: string) => void,
): Promise<"system" | "tmux" | "terminal"> {
  for (const command of clipboardPrograms(env)) if (await feed(command, text, env)) return "system";
  // By default tmux drops a program's OSC 52, but with -w it sends its own.
  if (env.TMUX && (await feed(["tmux", "load-buffer", "-w", "-"], text, env))) return "tmux";
  toTerminal(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`);
  return "terminal";
}

function clipboardPrograms(env: Environment): string[][] {
  // Over ssh, this machine's clipboard is not the one that the user pastes from.
  if (env.SSH_CONNECTION || env.SSH_TTY) return [];
  const forX11 = [
    ["xclip", "-selection", "clipboard"],
    ["xsel", "--clipboard", "--input"],
  ];
  return [
    ...(process.platform === "darwin" ? [["pbcopy"]] : []),
    ...(env.WAYLAND_DISPLAY ? [["wl-copy"]] : []),
    ...(env.DISPLAY ? forX11 : []),
  ];
}

/**
 * Whether the program took the text. On X11 and Wayland it leaves a process behind that serves the text to whoever
 * pastes, so like the user's browser it outlives Gaffer.
 */
function feed([program = "", ...args]: string[], text: string, env: Environment): Promise<boolean> {
  return new Promise((resolve) => {
    const child = spawn(program, args, {
      cwd: "/",
      env: { ...env, ...withoutSecrets(env) },
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
      timeout: PATIENCE_MS,
      killSignal: "SIGKILL",
    });
    child.on("error", () => resolve(false)).on("exit", (code) => resolve(code === 0));
    child.stdin.on("error", () => {}).end(text);
  });
}
