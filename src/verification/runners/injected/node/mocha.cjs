// Mocha 8 and later. It takes only one reporter, so this listens to the events that the reporter gets.
const { readFileSync, realpathSync } = require("node:fs");
const { canSelectByName, describeError, guarded, leaveEnvironment, openReport, wantedOf } = require("./report.cjs");

const OUTCOMES = { pass: "passed", fail: "failed", pending: "skipped" };
const DECLARES_TESTS = /^\s*(describe|context|suite|it|test)(\.\w+)?\s*\(/m;
const HAS_ROOT_HOOK = /^(before|after|beforeEach|afterEach|setup|teardown|suiteSetup|suiteTeardown)\s*\(/m;

function watch(folder) {
  const exported = require(folder);
  const Mocha = exported.prototype ? exported : exported.default;
  const wanted = wantedOf("mocha");
  let report;
  let outermost;

  // Given options for Node, Mocha starts itself again. So nothing begins until a process loads or runs tests.
  const begin = guarded((mocha) => {
    if (report) return;
    leaveEnvironment();
    report = openReport("mocha");
    report.launch();
    outermost = mocha.suite;
    if (wanted) narrowFiles(mocha, wanted);
  });

  const { loadFilesAsync, run } = Mocha.prototype;
  Mocha.prototype.loadFilesAsync = async function (...args) {
    begin(this);
    let file;
    this.suite.on("pre-require", (_context, path) => {
      file = path;
    });
    try {
      return await loadFilesAsync.apply(this, args);
    } catch (error) {
      if (this.suite === outermost) guarded(recordBrokenFile)(report, file, error);
      throw error;
    }
  };
  Mocha.prototype.run = function (...args) {
    begin(this);
    if (wanted && this.suite === outermost && canSelectByName(wanted)) guarded(narrowTests)(this.suite, wanted);
    return run.apply(this, args);
  };

  const { emit } = Mocha.Runner.prototype;
  Mocha.Runner.prototype.emit = function (event, ...args) {
    // A test can run a Mocha of its own.
    if (OUTCOMES[event] && rootOf(this.suite) === outermost) guarded(record)(report, OUTCOMES[event], ...args);
    return emit.call(this, event, ...args);
  };
}

const rootOf = (suite) => (suite?.parent ? rootOf(suite.parent) : suite);

function recordBrokenFile(report, file, error) {
  report.test({ titles: [], file, outcome: "failed", broken: true, message: describeError(error) });
}

function record(report, outcome, test, error) {
  const file = test.file ?? test.parent?.file;
  const message = outcome === "failed" ? describeError(error) : undefined;
  const broken = outcome === "failed" && test.type !== "test" ? true : undefined;
  report.test({ titles: test.titlePath(), file, outcome, message, broken });
}

/** Files share one process, so those that may set something up for the others are still loaded. */
function narrowFiles(mocha, wanted) {
  if (wanted.length === 0) process.exit(0);
  const files = new Set(wanted.map(({ entry }) => entry));
  mocha.bail(false);
  mocha.options.failZero = false;
  mocha.files = mocha.files.filter((file) => {
    if (files.has(file) || files.has(realpathSync(file))) return true;
    const source = readFileSync(file, "utf8");
    return !DECLARES_TESTS.test(source) || HAS_ROOT_HOOK.test(source);
  });
}

function narrowTests(suite, wanted) {
  const isWanted = (test) => wanted.some(({ titles }) => titles.join("\n") === test.titlePath().join("\n"));
  suite.tests = suite.tests.filter(isWanted);
  for (const inner of suite.suites) narrowTests(inner, wanted);
}

module.exports = { watch };
