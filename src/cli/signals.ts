const EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;

/**
 * The first signal asks for an orderly end. A second one exits at once, and the watchdog ends the children.
 * With `onSignal`, a first SIGTERM only fires `drain`, and counts as neither.
 */
export function watchSignals(onSignal?: (drainsOnly: boolean) => void) {
  const drain = new AbortController();
  const stop = new AbortController();
  let exitCode: number | undefined;
  for (const [name, code] of Object.entries(EXIT_CODES)) {
    process.on(name, () => {
      // One closed terminal can cause several, from the shell and from the system.
      if (name === "SIGHUP" && stop.signal.reason === name) return;
      if (stop.signal.aborted) process.exit(code);
      const drainsOnly = onSignal !== undefined && name === "SIGTERM" && !drain.signal.aborted;
      onSignal?.(drainsOnly);
      exitCode ??= code;
      if (!drainsOnly) stop.abort(name);
      drain.abort(name);
    });
  }
  return {
    /** Start nothing new. */
    drain: drain.signal,
    /** Stop what has begun too. */
    signal: stop.signal,
    /** The exit code that the first signal calls for, once one has come. */
    get exitCode() {
      return exitCode;
    },
  };
}

/** For dispatchers. SIGTERM drains. Any other signal, or a second one, stops the workers and saves their work. */
export function watchShutdown(say: (text: string) => void) {
  const draining = "Finishing the attempts in progress. A second signal stops them.";
  return watchSignals((drainsOnly) => say(drainsOnly ? draining : "Stopping, and saving the work."));
}
