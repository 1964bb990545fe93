import { spawn } from "node:child_process";
import { withoutSecrets } from "../secrets/index.ts";
import type { Environment } from "./spawn.ts";

/**
 * Shows a web page in the user's browser. The browser is theirs, so unlike other programs it outlives Gaffer.
 * A failure is silent: show the address too.
 */
export function openBrowser({ href }: URL, env: Environment): void {
  const program = env.BROWSER || (process.platform === "darwin" ? "open" : "xdg-open");
  spawn(program, [href], { cwd: "/", env: { ...env, ...withoutSecrets(env) }, stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}

/** Undefined for an address of any other kind, such as `file:`, which could start a program. */
export function webAddress(text: string): URL | undefined {
  return URL.canParse(text) && /^https?:$/.test(new URL(text).protocol) ? new URL(text) : undefined;
}
