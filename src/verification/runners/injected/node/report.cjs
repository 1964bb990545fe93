// What the runners' scripts share: the report that javascript.ts reads, and the tests that a narrowed run wants.
// Functions are taken from their modules now, since tests may replace them.
const { existsSync, openSync, readFileSync, writeSync } = require("node:fs");
const { delimiter, join } = require("node:path");
const { inspect } = require("node:util");

const { option, hashes } = JSON.parse(readFileSync(join(__dirname, "settings.json"), "utf8"));
const { stringify } = JSON;
const STAND_IN_FOLDER = join(__dirname, "bin");
/** More names than this are not worth a pattern: their files are run whole. */
const MAX_NAMES = 50;
const MAX_MESSAGE_CHARS = 20_000;
/** Set by the shell, by Node, or by a coverage tool that a launch leaves out. */
const NOT_OF_LAUNCH = ["_", "SHLVL", "PWD", "OLDPWD", "NODE_V8_COVERAGE", "NODE_TEST_WORKER_ID"];
const started = {
  argv: [process.execPath, ...process.execArgv, ...process.argv.slice(1)],
  cwd: process.cwd(),
  env: { ...process.env },
};

/** A fault in these scripts must not reach the runner. */
function guarded(action) {
  return (...args) => {
    try {
      return action(...args);
    } catch {}
  };
}

/** Keeps these scripts out of the processes that tests start. */
function leaveEnvironment(env = process.env) {
  const options = (env.NODE_OPTIONS ?? "").replace(` ${option}`, "").replace(option, "");
  if (options) env.NODE_OPTIONS = options;
  else delete env.NODE_OPTIONS;
  // Without this, the runners of other languages report nothing.
  delete env.GAFFER_REPORTS;
  if (env.PATH) env.PATH = env.PATH.split(STAND_IN_FOLDER + delimiter).join("");
}

function launchOfThisProcess() {
  const { createHash } = require("node:crypto");
  const env = { ...started.env };
  leaveEnvironment(env);
  const isNew = ([name, value]) =>
    !NOT_OF_LAUNCH.includes(name) && !hashes.includes(createHash("sha256").update(`${name}=${value}`).digest("hex"));
  return { ...started, env: Object.fromEntries(Object.entries(env).filter(isNew)) };
}

/** Each record is written at once, as the process may end at any moment. */
function openReport(runner) {
  const file = openSync(join(__dirname, `${runner}.${Date.now()}.${process.pid}.jsonl`), "a");
  // While a test has replaced the file system, records wait here.
  let unwritten = "";
  const flush = guarded(() => {
    if (unwritten) writeSync(file, unwritten);
    unwritten = "";
  });
  process.on("exit", flush);
  function write(line) {
    unwritten += `${stringify(line)}\n`;
    flush();
  }
  return {
    launch: () => write({ launch: launchOfThisProcess() }),
    test: (test) => write({ test: { ...test, message: test.message?.slice(0, MAX_MESSAGE_CHARS) } }),
  };
}

/** The tests of a narrowed run that this tree can hold, as `{ entry, titles }`. Undefined if all are to run. */
function wantedOf(runner) {
  const path = join(__dirname, `${runner}.only.json`);
  if (!existsSync(path)) return undefined;
  return JSON.parse(readFileSync(path, "utf8")).filter(({ entry }) => existsSync(entry));
}

const canSelectByName = (wanted) => wanted.length <= MAX_NAMES && wanted.every(({ titles }) => titles.length > 0);
const escapeRegExp = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** Matches the full names of these tests, whether a runner joins titles with a space or with an arrow. */
function namePattern(wanted) {
  const names = wanted.map(({ titles }) => titles.map((title) => escapeRegExp(title.trim())).join("[\\s>]*"));
  return `(?:^|\\s)(?:${names.join("|")})\\s*$`;
}

/** Cuts a stack down to its first frame in the project's own code. */
function withOneFrame(text) {
  const lines = text.split("\n");
  const isFrame = (line) => /^\s+at .*(:\d+:\d+\)?|<anonymous>\)?|\(index \d+\))( \{)?$/.test(line);
  const isOwn = (line) => line.includes("/") && !/node_modules|node:/.test(line) && !line.includes(__dirname);
  const frame = lines.find((line) => isFrame(line) && isOwn(line));
  return lines
    .filter((line) => !isFrame(line) || line === frame)
    .join("\n")
    .trim();
}

/** The error, the values that it compared if its message does not show them, and where it was thrown. */
function describeError(error) {
  if (typeof error?.message !== "string") return typeof error === "string" ? error : inspect(error);
  const lines = [`${error.name ?? "Error"}: ${error.message.trim()}`];
  const show = (value) => (typeof value === "string" ? value : inspect(value, { depth: 4 }));
  if (error.actual !== undefined && error.expected !== undefined && !error.generatedMessage) {
    const [expected, actual] = [show(error.expected), show(error.actual)];
    const isShown = error.message.includes(expected) && error.message.includes(actual);
    if (!isShown && expected !== actual) lines.push(`expected: ${expected}`, `actual: ${actual}`);
  }
  const frames = String(error.stack ?? "").match(/^ +at .*$/gm) ?? [];
  return withOneFrame([...lines, ...frames].join("\n"));
}

module.exports = {
  STAND_IN_FOLDER,
  canSelectByName,
  describeError,
  escapeRegExp,
  guarded,
  leaveEnvironment,
  namePattern,
  openReport,
  wantedOf,
  withOneFrame,
};
