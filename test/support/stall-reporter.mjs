/** Longer than any test's own time limit, the longest of which is 15 minutes. */
const LIMIT_MS = 16 * 60_000;

/**
 * Ends the run when no test finishes for too long, and names the unfinished files. A test's own time limit is a timer
 * in its process, so it never fires while that process is blocked, as in an `execFileSync` that does not return.
 */
export default class StallReporter {
  constructor({ limitMs = LIMIT_MS } = {}) {
    this.limitMs = limitMs;
  }

  onInit(vitest) {
    this.vitest = vitest;
  }

  onTestRunStart(files) {
    this.unfinished = new Set(files.map((file) => file.moduleId));
    this.timer = setTimeout(() => this.giveUp(), this.limitMs);
  }

  onTestCaseResult() {
    this.timer.refresh();
  }

  onTestModuleEnd({ moduleId }) {
    this.unfinished.delete(moduleId);
  }

  onTestRunEnd() {
    clearTimeout(this.timer);
  }

  giveUp() {
    console.error(`No test has finished in ${this.limitMs / 1000} s. Unfinished: ${[...this.unfinished].join(", ")}`);
    process.exitCode = 1;
    // Vitest asks its processes to stop at the first call, and kills them at the second.
    void this.vitest.cancelCurrentRun("test-failure");
    void this.vitest.cancelCurrentRun("test-failure");
  }
}
