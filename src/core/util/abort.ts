/** For any delay that a user can set. A timer of over 24.8 days, or of `Infinity`, would fire at once. */
export const clampDelay = (ms: number): number => Math.min(ms, 2 ** 31 - 1);

/** Settles as `work` does, or rejects as soon as the signal has been firing for `graceMs`. */
export function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal, graceMs = 0): Promise<Value> {
  return new Promise((resolve, reject) => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const onAbort = () => {
      timer = setTimeout(() => reject(signal.reason), graceMs);
    };
    if (signal.aborted) onAbort();
    else signal.addEventListener("abort", onAbort, { once: true });
    work.then(resolve, reject).finally(() => {
      clearTimeout(timer);
      signal.removeEventListener("abort", onAbort);
    });
  });
}

/** Waits, and rejects if the signal fires first. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const elapsed = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, clampDelay(ms));
  });
  try {
    await (signal ? unlessAborted(elapsed, signal) : elapsed);
  } finally {
    clearTimeout(timer);
  }
}

/** Resolves once `work` has settled or the time is up, to whether it succeeded in time. */
export function waitAtMost(work: Promise<unknown>, ms: number): Promise<boolean> {
  return unlessAborted(work, AbortSignal.abort(), clampDelay(ms)).then(
    () => true,
    () => false,
  );
}
