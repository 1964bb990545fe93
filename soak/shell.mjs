import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Runs a script with its arguments as `$1`…, and returns its output. Never blocks: the mock shares this process. */
export async function sh({ cwd, env }, script, ...args) {
  const options = { cwd, env, maxBuffer: Number.POSITIVE_INFINITY };
  const { stdout } = await promisify(execFile)("/bin/sh", ["-ec", script, "sh", ...args], options);
  return stdout.trim();
}
