export const EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;

/** The first signal asks for an orderly end. A second one exits at once, and the watchdog ends the children. */
export function watchSignals() {
  const controller = new AbortController();
  let exitCode: number | undefined;
  for (const [name, code] of Object.entries(EXIT_CODES)) {
    process.on(name, () => {
      if (exitCode !== undefined) process.exit(code);
      exitCode = code;
      controller.abort(name);
    });
  }
  return {
    signal: controller.signal,
    /** The exit code that the signal calls for, once one has come. */
    get exitCode() {
      return exitCode;
    },
  };
}
