/** A timer that is set for longer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** As `setTimeout`, for a delay of any length, `Infinity` too. Returns a function that cancels it. */
export function startTimer(ms: number, onElapsed: () => void): () => void {
  let timer: ReturnType<typeof setTimeout>;
  const wait = (left: number) => {
    const isLast = left <= LONGEST_TIMER_MS;
    timer = isLast ? setTimeout(onElapsed, left) : setTimeout(wait, LONGEST_TIMER_MS, left - LONGEST_TIMER_MS);
  };
  wait(ms);
  return () => clearTimeout(timer);
}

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
  let cancel = () => {};
  const elapsed = new Promise<void>((resolve) => {
    cancel = startTimer(ms, resolve);
  });
  try {
    await (signal ? unlessAborted(elapsed, signal) : elapsed);
  } finally {
    cancel();
  }
}
