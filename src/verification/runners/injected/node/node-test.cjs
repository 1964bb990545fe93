// node:test. `node --test` starts a process for each file, which reports its own tests. The runner reports the files
// that broke. Both listen to the stream that feeds reporters, since adding a reporter would replace the default one.
const path = require("node:path");
const { Readable } = require("node:stream");
const shared = require("./report.cjs");

const { canSelectByName, describeError, escapeRegExp, guarded, leaveEnvironment, openReport, wantedOf } = shared;
const PRELOAD = path.join(__dirname, "preload.cjs");
const RUNNER = "node-test";
const NAMED_AS_TEST = /(^|[._-])(test|spec)[._-]/;
const GATHERS_FILES = /^(index|all|main|run)\./;

/** In `node --test`. */
function watchRunner() {
  const report = openReport(RUNNER);
  report.launch();
  if (/-isolation[= ]none/.test(`${process.execArgv.join(" ")} ${process.env.NODE_OPTIONS}`)) {
    leaveEnvironment();
    return onEvents(() => recorder(report));
  }
  onEvents(() => brokenFileRecorder(report));
  const wanted = wantedOf(RUNNER);
  if (wanted) narrow(wanted);
}

/** In the process that `node --test` starts for one file. */
function watchFile(entry) {
  leaveEnvironment();
  // Node 24 repeats NODE_OPTIONS here, from where `fork` would pass the preload on.
  process.execArgv = process.execArgv.filter((argument) => argument !== `--require=${PRELOAD}`);
  onEvents(() => recorder(openReport(RUNNER), entry));
}

/** In any other script, which may turn out to use node:test. */
function watchScript(entry) {
  let hasTests = false;
  function begin() {
    hasTests = true;
    leaveEnvironment();
    const report = openReport(RUNNER);
    report.launch();
    return report;
  }
  const isWanted = () => wantedOf(RUNNER)?.some((test) => test.entry === entry);
  onEvents(() => {
    if (isWanted() === false) process.exit(0);
    return recorder(begin(), entry);
  });
  const onCrash = (error) => {
    if (hasTests || !(isWanted() || process.moduleLoadList.includes("NativeModule test"))) return;
    begin().test({ titles: [], file: entry, outcome: "failed", broken: true, message: describeError(error) });
  };
  process.on("uncaughtExceptionMonitor", guarded(onCrash));
}

/** Calls `start` at node:test's first event, and gives each event to the listener that it returns. */
function onEvents(start) {
  const { push } = Readable.prototype;
  Readable.prototype.push = function (...args) {
    if (this.constructor?.name !== "TestsStream") return push.apply(this, args);
    Readable.prototype.push = push;
    const listener = guarded(guarded(start)());
    // There can be more than one such stream: tests that a filter leaves out have their own.
    Object.getPrototypeOf(this).push = function (event) {
      if (event) listener(event);
      return push.call(this, event);
    };
    return this.push(...args);
  };
}

/** The runner makes up a test for a file that has none, or that failed outside its tests. */
const standsForFile = ({ name, nesting, file }) => nesting === 0 && path.resolve(name) === file;

function brokenFileRecorder(report) {
  const printed = new Map();
  return ({ type, data }) => {
    if (type === "test:stderr") {
      const file = path.resolve(data.file);
      printed.set(file, ((printed.get(file) ?? "") + data.message).slice(-10_000));
    }
    if (type !== "test:fail" || !standsForFile(data)) return;
    const output = shared.withOneFrame(printed.get(data.file) ?? "").replace(/\s*Node\.js v[\d.]+$/, "");
    const message = output || describeError(causeOf(data));
    report.test({ titles: [], file: data.file, outcome: "failed", broken: true, message });
  };
}

const causeOf = ({ details: { error } }) => error?.cause ?? error;

function recorder(report, entry) {
  const recordBrokenFile = brokenFileRecorder(report);
  const titles = [];
  let file = entry;
  return (event) => {
    const { type, data } = event;
    if (type === "test:start") {
      titles.splice(data.nesting, titles.length, data.name);
      if (data.nesting === 0) file = fileOf(data, entry);
    }
    if (type === "test:stderr") recordBrokenFile(event);
    if (type !== "test:pass" && type !== "test:fail") return;
    if (standsForFile(data)) return process.env.NODE_TEST_CONTEXT ? undefined : recordBrokenFile(event);

    const test = { titles: [...titles.slice(0, data.nesting), data.name], file, entry, outcome: outcomeOf(event) };
    if (test.outcome === "failed") test.message = describeError(causeOf(data));
    if (data.details.type !== "suite") return report.test(test);
    const failedByItself = test.outcome === "failed" && data.details.error.failureType !== "subtestsFailed";
    if (failedByItself) report.test({ ...test, broken: true });
  };
}

function outcomeOf({ type, data }) {
  const isMarked = (mark) => mark !== undefined && mark !== false;
  if (isMarked(data.todo)) return "skipped";
  if (type === "test:fail") return "failed";
  return isMarked(data.skip) ? "skipped" : "passed";
}

/** Node names the file that called `test`. If that is only a helper, the test belongs to the file that uses it. */
function fileOf(data, entry) {
  const caller = data.file?.startsWith("file:") ? require("node:url").fileURLToPath(data.file) : data.file;
  if (!caller || !entry) return caller ?? entry;
  if (caller.includes("/node_modules/")) return entry;
  const isOwnFile = NAMED_AS_TEST.test(path.basename(caller)) || GATHERS_FILES.test(path.basename(entry));
  return isOwnFile || entry.includes("/node_modules/") ? caller : entry;
}

/** The runner reads its arguments after this, and passes `execArgv` on to each file's process. */
function narrow(wanted) {
  const targets = process.argv.length > 1 ? process.argv.slice(1) : ["."];
  const own = wanted.filter(({ entry }) => targets.some((target) => covers(target, entry)));
  if (own.length === 0) process.exit(0);
  const files = new Set(own.map(({ entry }) => path.relative(".", entry)));
  // Since Node 21 the arguments are globs, in which such a name would not match itself.
  if ([...files].some((file) => /[*?[\]{}()]/.test(file))) return;
  process.argv.splice(1, process.argv.length, ...files);

  const hasOwnPattern = process.execArgv.some((argument) => argument.startsWith("--test-name-pattern"));
  if (hasOwnPattern || !canSelectByName(own)) return;
  // A subtest runs only if the test around it does, and the titles do not say which of them are suites.
  const titles = new Set(own.flatMap((test) => test.titles.map((title) => escapeRegExp(title.trim()))));
  process.execArgv.push(`--test-name-pattern=^\\s*(?:${[...titles].join("|")})\\s*$`);
}

/** Whether an argument of `node --test` can lead to a file. A glob is taken to cover its whole folder. */
function covers(target, file) {
  const start = path.resolve(target.replace(/[^/]*[*?[{(].*/, ""));
  return file === start || file.startsWith(start + path.sep);
}

module.exports = { watchFile, watchRunner, watchScript };
