interface Clock {
  /** Fires when the time has run out. */
  signal: AbortSignal;
  restart(): void;
  stop(): void;
}

/** Limits how long a server may stay silent on a call. The time that the user takes to answer it does not count. */
export function silenceLimit(ms: number) {
  const timers = new Set<NodeJS.Timeout>();
  let questions = 0;
  return {
    /** Starts the clock of one call. */
    start(): Clock {
      const silent = new AbortController();
      const timer = setTimeout(() => questions === 0 && silent.abort(), ms);
      timers.add(timer);
      return {
        signal: silent.signal,
        restart: () => void timer.refresh(),
        stop() {
          clearTimeout(timer);
          timers.delete(timer);
        },
      };
    },
    /** Holds every clock, since a server's question does not say which call it belongs to. */
    async whileAsking<Answer>(answer: Promise<Answer>): Promise<Answer> {
      questions++;
      try {
        return await answer;
      } finally {
        questions--;
        for (const timer of timers) timer.refresh();
      }
    },
  };
}
