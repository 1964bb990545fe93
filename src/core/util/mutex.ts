import { unlessAborted } from "./abort.ts";

/** Runs `work` once all earlier work has settled. The signal aborts the wait, not the work. */
export type Mutex = <Result>(work: () => Promise<Result>, signal?: AbortSignal) => Promise<Result>;

export function createMutex(): Mutex {
  let last: Promise<unknown> = Promise.resolve();
  return (work, signal) => {
    const result = (signal ? unlessAborted(last, signal) : last).then(work);
    last = Promise.allSettled([last, result]).then(() => {});
    return result;
  };
}
