// Vitest 1 and later. A reporter given from outside would replace the project's own. So this takes Vitest's state from
// whichever built-in reporter starts first, and reads the results from it at the end.
const Module = require("node:module");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const shared = require("./report.cjs");

const { canSelectByName, describeError, guarded, leaveEnvironment, namePattern, openReport, wantedOf } = shared;
const OUTCOMES = { pass: "passed", fail: "failed", skip: "skipped", todo: "skipped" };

function watch(folder) {
  const wanted = wantedOf("vitest");
  if (wanted?.length === 0) process.exit(0);
  leaveEnvironment();
  if (wanted) {
    const turnsCoverageOn = (argument) => /^--coverage(\.enabled)?(=true)?$/.test(argument);
    process.argv = process.argv.filter((argument) => !turnsCoverageOn(argument));
    process.argv.push("--coverage.enabled=false");
  }
  const report = openReport("vitest");
  report.launch();

  // Vitest's modules can only be loaded asynchronously, so its entry point waits for them.
  const { runMain } = Module;
  Module.runMain = (...args) => {
    const start = () => runMain(...args);
    const listening = reportersOf(folder).then((reporters) =>
      onStart(reporters, (vitest) => {
        const recordAll = () => {
          for (const file of vitest.state.getFiles()) record(report, file, file.filepath, []);
        };
        process.on("exit", guarded(recordAll));
        if (wanted) narrow(vitest, wanted);
      }),
    );
    listening.then(start, start);
  };
}

/** They moved to `vitest/node` in 4.1, and the old module warns since then. */
async function reportersOf(folder) {
  const load = (name) => import(pathToFileURL(join(folder, "dist", name)).href);
  const api = await load("node.js");
  const exported = api.DefaultReporter ? api : await load("reporters.js");
  return Object.keys(exported)
    .filter((name) => name.endsWith("Reporter"))
    .map((name) => exported[name]);
}

function onStart(reporters, action) {
  let hasStarted = false;
  for (const { prototype } of reporters.filter((reporter) => reporter.prototype?.onInit)) {
    const { onInit } = prototype;
    prototype.onInit = function (vitest) {
      if (!hasStarted) guarded(action)(vitest);
      hasStarted = true;
      return onInit.call(this, vitest);
    };
  }
}

/** `task` is a file, a suite or a test. */
function record(report, task, file, titles, hasBrokenSetup = false) {
  const message = task.result?.errors?.map(describeError).join("\n") || undefined;
  const outcome = OUTCOMES[task.result?.state ?? task.mode];
  if (task.tasks) {
    const isBroken = outcome === "failed" && message !== undefined;
    if (isBroken) report.test({ titles, file, outcome, broken: true, message });
    for (const inner of task.tasks) record(report, inner, file, [...titles, inner.name], isBroken || hasBrokenSetup);
  } else if (outcome) {
    // Vitest calls a test skipped when its suite's setup failed. Left out, it counts as one of a broken file.
    if (outcome === "skipped" && hasBrokenSetup) return;
    report.test({ titles, file, outcome, message: outcome === "failed" ? message : undefined });
  }
}

function narrow(vitest, wanted) {
  const { config, configOverride } = vitest;
  const files = new Set(wanted.map(({ entry }) => entry));
  config.passWithNoTests = true;
  if (canSelectByName(wanted)) configOverride.testNamePattern = new RegExp(namePattern(wanted));
  config.sequence.sequencer = class extends config.sequence.sequencer {
    sort(specifications) {
      // Before Vitest 2.1, a specification is a pair of a project and a file.
      return super.sort(specifications.filter((one) => files.has(one.moduleId ?? one[1])));
    }
  };
}

module.exports = { watch };
