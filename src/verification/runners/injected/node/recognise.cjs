// Tells from a process's entry point which test runner it is, if any.
const { ChildProcess } = require("node:child_process");
const { existsSync, readFileSync, realpathSync } = require("node:fs");
const { delimiter, join } = require("node:path");
const { isMainThread } = require("node:worker_threads");
const { leaveEnvironment, STAND_IN_FOLDER } = require("./report.cjs");

const STARTS_JEST = ["jest", "jest-cli", "react-scripts", "@craco/craco", "react-app-rewired", "@vue/cli-service"];
/** Gaffer cannot read these. A runner that one of their tests starts must not be taken for the check's own. */
const OTHER_RUNNERS = ["ava", "tap", "tape", "uvu", "jasmine", "qunit", "@hapi/lab", "@playwright/test", "playwright"];
const PACKAGE_MANAGER = /\/(npm-cli|npx-cli|pnpm|yarn|yarnpkg|corepack)(-[\d.]+)?(\.[cm]?js)?$/;

function recognise() {
  if (process.execArgv.includes("--test")) return require("./node-test.cjs").watchRunner();
  const script = process.argv[1];
  const entry = script && existsSync(script) ? realpathSync(script) : script;
  if (!entry) return;
  if (process.env.NODE_TEST_CONTEXT) return require("./node-test.cjs").watchFile(entry);
  if (PACKAGE_MANAGER.test(entry)) return watchScripts();

  const folder = /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(entry)?.[0];
  const manifest = folder && join(folder, "package.json");
  const name = manifest && existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).name;
  if (name === "vitest") return require("./vitest.cjs").watch(folder);
  if (name === "mocha") return require("./mocha.cjs").watch(folder);
  if (STARTS_JEST.includes(name)) return require("./jest.cjs").watch();
  if (OTHER_RUNNERS.includes(name)) return leaveEnvironment();
  require("./node-test.cjs").watchScript(entry);
}

/** A package's script that sets NODE_OPTIONS would drop the preload, so it gets the stand-in for node. */
function watchScripts() {
  const { spawn } = ChildProcess.prototype;
  ChildProcess.prototype.spawn = function (options) {
    if (options.args?.some((argument) => String(argument).includes("NODE_OPTIONS"))) {
      const withStandIn = (pair) => pair.replace(/^PATH=/, (name) => name + STAND_IN_FOLDER + delimiter);
      options.envPairs = options.envPairs?.map(withStandIn);
    }
    return spawn.call(this, options);
  };
}

if (isMainThread) recognise();
