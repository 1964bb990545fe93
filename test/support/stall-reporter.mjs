/** The longest file takes about seven minutes on two cores. */
const LIMIT_MINUTES = 20;

/**
 * Ends the run when a file does not finish, and names the file. A test's own time limit is a timer in its process, so
 * it never fires while that process is blocked, as in an `execFileSync` that does not return.
 */
export default class StallReporter {
  timers = new Map();

  onTestModuleQueued({ moduleId, relativeModuleId }) {
    const giveUp = () => {
      console.error(`${relativeModuleId} has not finished in ${LIMIT_MINUTES} minutes.`);
      process.exit(1);
    };
    this.timers.set(moduleId, setTimeout(giveUp, LIMIT_MINUTES * 60_000).unref());
  }

  onTestModuleEnd({ moduleId }) {
    clearTimeout(this.timers.get(moduleId));
  }
}
