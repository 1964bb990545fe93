// What the core does before and after a feature logs a rewind.
import { rewindTopic } from "../log/rewind.ts";
import { recordWaiting } from "./interruption.ts";
import type { Kernel } from "./types.ts";

export async function aroundRewind<Result>(kernel: Kernel, work: () => Promise<Result>): Promise<Result> {
  const { extensions, host } = kernel;
  for (const extension of extensions) await extension.beforeRewind?.();
  // What is waiting, such as a worker's result, is about the present. It must not set the model to work afterwards.
  recordWaiting(kernel, ({ source }) => source !== "user");
  const firstEntry = host.log.entries.length;
  const result = await work();
  if (host.log.entries.slice(firstEntry).some(rewindTopic.read)) {
    for (const extension of extensions) await extension.afterRewind?.();
  }
  return result;
}
