import { readFileSync, readlinkSync } from "node:fs";
import { orUndefined } from "../../core/errors.ts";

/** Whether a shell piped another of its commands into this process, as in `npm test | gaffer`. Known only on Linux. */
export function isFedByPipeline(): boolean {
  const targetOf = (pid: number | string, descriptor: number) =>
    orUndefined(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`));
  const input = targetOf(process.pid, 0);
  const siblings = orUndefined(() => readFileSync(`/proc/${process.ppid}/task/${process.ppid}/children`, "utf8"));
  if (!input?.startsWith("pipe:") || !siblings) return false;
  return siblings.split(" ").some((pid) => targetOf(pid, 1) === input);
}
