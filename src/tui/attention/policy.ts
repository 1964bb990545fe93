// Decides when the user is called back to the terminal. It does no I/O, and is given the time.

/** What is going on. A question counts over work. */
export type Activity = "idle" | "working" | "question";

/** Work that ends sooner is not worth a call. */
export const LONG_WORK_MS = 10_000;
/** Someone who pressed a key this recently is at the terminal. */
export const PRESENT_MS = 6000;
/** One step of a piece of work can follow another after a short gap, as a run follows a worker's report. */
const GAP_MS = 500;

export function createAttentionPolicy() {
  let work: { from: number; to: number } | undefined;
  /** A gap counts from the first look that found no work, since this process may have been paused before that. */
  let idleSince: number | undefined;
  let calledAt = Number.NEGATIVE_INFINITY;
  /** Someone who thinks about a question between two keys needs no second call. */
  let calledForQuestion = false;

  return {
    /** Whether a piece of work is still open, so that `look` must be called again. */
    isOpen: () => work !== undefined,
    /** Returns the reason to call the user now, if there is one. */
    look(activity: Activity, now: number, lastKeyAt: number): "question" | "finished" | undefined {
      const isAway = now - lastKeyAt >= PRESENT_MS;
      if (activity !== "question") calledForQuestion = false;
      if (activity !== "idle") work = { from: work?.from ?? now, to: now };
      idleSince = work && activity === "idle" ? (idleSince ?? now) : undefined;
      // A user who has been called for this work, and has not come yet, is not called again.
      const hasHeard = calledAt > lastKeyAt && work !== undefined && calledAt >= work.from;
      if (activity === "question" && isAway && !hasHeard && !calledForQuestion) {
        calledForQuestion = true;
        calledAt = now;
        return "question";
      }
      if (!work || idleSince === undefined || now - idleSince < GAP_MS) return undefined;
      const wasLong = work.to - work.from >= LONG_WORK_MS;
      work = undefined;
      if (!wasLong || !isAway || hasHeard) return undefined;
      calledAt = now;
      return "finished";
    },
  };
}
