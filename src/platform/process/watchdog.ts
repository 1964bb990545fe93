import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { ownProgram } from "../program.ts";
import { WATCHDOG_MARK } from "./sweep.ts";
import { setTag, tagOf } from "./tag.ts";

export type Watchdog = ReturnType<typeof startWatchdog>;

/**
 * A shell that waits on a pipe from this process. If the pipe closes before it is dismissed, we
 * were killed, and it becomes the reaper. Until then it costs a shell, not a Node process.
 */
export function startWatchdog(prefix: string, keep: readonly string[]) {
  const script =
    `${setTag("unlimited")}node=$1 reaper=$2; shift 2; groups=; while read -r line; do groups=$line; done; ` +
    `[ "$groups" = dismissed ] || exec "$node" "$reaper" "$groups" "$@"`;
  const args = ["-c", script, "sh", ...ownProgram("reaper"), WATCHDOG_MARK, prefix, tagOf("self") ?? "none", ...keep];
  const child = spawn("/bin/sh", args, { cwd: "/", env: {}, detached: true, stdio: ["pipe", "ignore", "ignore"] });
  // If it cannot start or is killed, an orderly close still sweeps.
  child.on("error", () => {});
  child.stdin.on("error", () => {});
  child.unref();
  (child.stdin as Socket).unref();
  return {
    /** Tells it which process groups are ours now. */
    watch: (groups: Iterable<number>) => void child.stdin.write(`${[...groups].join(",")}\n`),
    dismiss: () => void child.stdin.end("dismissed\n"),
  };
}
