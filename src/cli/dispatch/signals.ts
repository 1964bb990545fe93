import { EXIT_CODES } from "../signals.ts";

/** SIGTERM drains. Any other signal, or a second one, stops the workers and saves their work. One more exits at once. */
export function watchShutdown(say: (text: string) => void) {
  const drain = new AbortController();
  const stop = new AbortController();
  let exitCode: number | undefined;
  for (const [name, code] of Object.entries(EXIT_CODES)) {
    process.on(name, () => {
      if (stop.signal.aborted) process.exit(code);
      const drainsOnly = name === "SIGTERM" && !drain.signal.aborted;
      say(
        drainsOnly
          ? "Finishing the attempts in progress. A second signal stops them."
          : "Stopping, and saving the work.",
      );
      exitCode ??= code;
      if (!drainsOnly) stop.abort(name);
      drain.abort(name);
    });
  }
  return {
    /** Start nothing new. */
    drain: drain.signal,
    /** Stop the workers too. */
    stop: stop.signal,
    /** The exit code that the first signal calls for, once one has come. */
    exitCode: () => exitCode,
  };
}
