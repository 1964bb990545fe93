import { readFileSync } from "node:fs";
import { vi } from "vitest";

/** A zombie counts as gone: in a container, nothing may be there to collect it. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** Waits until `check` returns something truthy, and returns that. The deadline is generous, not a speed test. */
export const eventually = (check) =>
  vi.waitFor(async () => (await check()) || Promise.reject(new Error(`Never held: ${check}`)), {
    timeout: 40_000,
    interval: 20,
  });

/**
 * Put before a bash command, it starts each background job in a process group of its own. Only on Linux
 * does Gaffer promise to find such a job, so elsewhere the job stays in its shell's group.
 */
export const LEAVE_GROUP = process.platform === "linux" ? "set -m;" : "";
