/** Ends the output with one plain line of totals, which any CI system can read. A skipped test fails the run. */
export default class SummaryReporter {
  onInit(vitest) {
    this.vitest = vitest;
  }

  onTestRunEnd(modules, unhandledErrors) {
    const tests = modules.flatMap((module) => [...module.children.allTests()]);
    const inState = (state) => tests.filter((test) => test.result().state === state);
    const broken = unhandledErrors.length + modules.filter((module) => module.errors().length > 0).length;
    const skipped = inState("skipped");

    // Picking tests by name, with -t, skips the others on purpose.
    if (skipped.length > 0 && !this.vitest.config.testNamePattern) {
      for (const test of skipped)
        console.log(`No test may be skipped: ${test.module.relativeModuleId} > ${test.fullName}`);
      process.exitCode = 1;
    }
    console.log(
      `${inState("passed").length} passed, ${inState("failed").length + broken} failed, ${skipped.length} skipped`,
    );
  }
}
