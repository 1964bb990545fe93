// Jest 26 and later. A reporter given from outside would replace the project's own, so this wraps three functions
// that Jest's packages export to each other.
const Module = require("node:module");
const shared = require("./report.cjs");

const { canSelectByName, guarded, leaveEnvironment, namePattern, openReport, wantedOf, withOneFrame } = shared;
const OUTCOMES = { passed: "passed", failed: "failed" };

function watch() {
  const wanted = wantedOf("jest");
  let report;
  const wrappers = {
    "@jest/core"(core) {
      if (report) return core;
      if (wanted?.length === 0) process.exit(0);
      leaveEnvironment();
      report = openReport("jest");
      report.launch();
      if (wanted) narrowFiles(core.SearchSource, wanted);
      return core;
    },
    "@jest/test-result": (exported) =>
      replacing(exported, "addResult", (all, result) => {
        guarded(record)(report, result);
        return exported.addResult(all, result);
      }),
    "jest-config": (exported) =>
      wanted &&
      replacing(exported, "readConfigs", async (...args) => narrowed(await exported.readConfigs(...args), wanted)),
  };
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const exported = load.call(this, request, ...rest);
    return (Object.keys(wrappers).includes(request) && guarded(wrappers[request])(exported)) || exported;
  };
}

/** Jest's exports cannot be assigned to. */
const replacing = (exported, name, value) =>
  new Proxy({}, { get: (_target, key) => (key === name ? value : exported[key]) });

function record(report, { testFilePath: file, testResults, testExecError, failureMessage }) {
  for (const { ancestorTitles, title, status, failureMessages } of testResults) {
    const outcome = OUTCOMES[status] ?? "skipped";
    const message = outcome === "failed" ? withOneFrame(failureMessages.join("\n")) : undefined;
    report.test({ titles: [...ancestorTitles, title], file, outcome, message });
  }
  if (!testExecError) return;
  const message = withOneFrame(failureMessage || testExecError.message).replace(/^.*Test suite failed to run.*\s*/, "");
  report.test({ titles: [], file, outcome: "failed", broken: true, message });
}

function narrowFiles(SearchSource, wanted) {
  const files = new Set(wanted.map(({ entry }) => entry));
  const { getTestPaths } = SearchSource.prototype;
  SearchSource.prototype.getTestPaths = async function (...args) {
    const found = await getTestPaths.apply(this, args);
    return { ...found, tests: found.tests.filter(({ path }) => files.has(path)) };
  };
}

function narrowed(configs, wanted) {
  const globalConfig = { ...configs.globalConfig, bail: 0, collectCoverage: false, passWithNoTests: true };
  if (canSelectByName(wanted)) globalConfig.testNamePattern = namePattern(wanted);
  return { ...configs, globalConfig: Object.freeze(globalConfig) };
}

module.exports = { watch };
