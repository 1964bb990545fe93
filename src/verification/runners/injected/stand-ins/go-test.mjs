// Stands in for `go test`. It runs `go test -json`, reports each test, and prints what `go test` would have printed.
import { basename, join } from "node:path";
import { openReport, parseJson, readSource, run } from "./stand-in.mjs";

/** The flags that take no value. */
const SWITCHES =
  /^(a|artifacts|asan|benchmem|buildvcs|c|cover|failfast|fullpath|json|linkshared|modcacherw|msan|n|race|short|trimpath|v|work|x)$/;
/** With these, `go test` runs no tests, or prints something that is not to be filtered. */
const OTHER_JOBS = ["bench", "c", "fuzz", "h", "help", "list", "n"];
/** These decide which packages and files there are. */
const LISTING_FLAGS = ["C", "mod", "modfile", "overlay", "race", "tags"];
const PROGRESS = /^(=== (RUN|PAUSE|CONT|NAME) |PASS\n)/;
const RESULT = /^\s*--- (PASS|FAIL|SKIP): /;
const OUTCOMES = { pass: "passed", fail: "failed", skip: "skipped" };

const args = process.argv.slice(2);
const report = openReport("go", ["go", ...args]);
const command = parse(args);
const has = (name) => command.flags.some((flag) => flag.name === name && !flag.words[0].endsWith("=false"));
const wordsOf = (isKept) => command.flags.filter(({ name }) => isKept(name)).flatMap(({ words }) => words);

if (command.verb !== "test" || OTHER_JOBS.some(has)) {
  process.exitCode = await run(["go", ...args]);
} else {
  report.addLaunch();
  const packages = await listPackages();
  process.exitCode = await (report.only && packages.size > 0 ? runOnly(packages) : runAll(packages));
}

function parse(words) {
  const end = words.findIndex((word) => /^--?args$|^--$/.test(word));
  const own = end < 0 ? [...words] : words.slice(0, end);
  const flags = [];
  const names = [];
  let verbAt = -1;
  for (let index = 0; index < own.length; index++) {
    const [, name, equals] = /^--?(?:test\.)?([^=]+)(=?)/.exec(own[index]) ?? [];
    if (!name) {
      if (names.push(own[index]) === 1) verbAt = index;
      continue;
    }
    const takesNext = !equals && !SWITCHES.test(name) && /^[^-]/.test(own[index + 1] ?? "");
    flags.push({ name, words: takesNext ? [own[index], own[++index]] : [own[index]] });
  }
  return { verb: names[0], verbAt, patterns: names.slice(1), flags, forTests: words.slice(own.length) };
}

/** The test files of each package, by its import path. */
async function listPackages() {
  const packages = new Map();
  const format = '{{.ImportPath}}\t{{.Dir}}\t{{join .TestGoFiles "\\t"}}\t{{join .XTestGoFiles "\\t"}}';
  const flags = wordsOf((name) => LISTING_FLAGS.includes(name));
  await run(["go", "list", ...flags, "-e", "-find", "-f", format, ...command.patterns], {
    onError() {},
    onOutput(line) {
      const [path, folder = "", ...names] = line.split("\t");
      const files = names.filter(Boolean).map((name) => join(folder, name));
      packages.set(path, files);
    },
  });
  return packages;
}

async function runAll(packages) {
  // -C must stay the first flag.
  const isFirst = /^--?C(=|$)/.exec(args[command.verbAt + 1] ?? "");
  const at = command.verbAt + 1 + (isFirst ? (isFirst[1] ? 1 : 2) : 0);
  return (await runTests(args.toSpliced(at, 0, "-json"), packages)).code;
}

/** A panic ends all the tests of its package, so those that it kept from running get another run. */
async function runOnly(packages) {
  const topOf = ({ selector }) => selector.split(" ");
  let left = report.only.map(topOf).filter(([path]) => packages.has(path));
  let worst = 0;
  while (left.length > 0) {
    const paths = [...new Set(left.map(([path]) => path))];
    const names = [...new Set(left.map(([, name]) => name))];
    const filter = has("run") || names.includes(undefined) ? [] : ["-run", `^(${names.join("|")})$`];
    const targets = packages.has("command-line-arguments") ? command.patterns : paths;
    const words = [...wordsOf((name) => name === "C"), "-json", ...filter, ...targets];
    const flags = wordsOf((name) => name !== "C" && name !== "failfast");
    const { code, ended, cutShort } = await runTests(["test", ...words, ...flags, ...command.forTests], packages);
    worst ||= code;
    const rest = left.filter(([path, name]) => cutShort.has(path) && !ended.has(`${path} ${name}`));
    left = filter.length > 0 && rest.length < left.length ? rest : [];
  }
  return worst;
}

async function runTests(words, packages) {
  const running = new Map();
  const buildOutput = new Map();
  const ended = new Set();
  const cutShort = new Set();
  const isVerbose = has("v") || /(^|\s)-v\b/.test(process.env.GOFLAGS ?? "");
  const wantsJson = has("json") || /(^|\s)-json\b/.test(process.env.GOFLAGS ?? "");
  let errors = "";

  function onEvent(event) {
    const { Action: action, Package: path, Test: name, Output: output = "" } = event;
    if (action === "build-output") {
      buildOutput.set(event.ImportPath, (buildOutput.get(event.ImportPath) ?? "") + output);
      if (!wantsJson) process.stderr.write(output);
    }
    if (!path) return;
    if (!running.has(path)) running.set(path, { tests: new Map(), lines: [] });
    const { tests, lines } = running.get(path);
    if (name && !tests.has(name)) tests.set(name, { name, output: [] });
    const test = tests.get(name);
    if (output) lines.push({ test, output });
    if (test && RESULT.test(output)) test.heading = output.trimStart();
    else if (output && !PROGRESS.test(output)) test?.output.push(output);
    if (test && (action === "pause" || action === "cont")) test.isPaused = action === "pause";
    // With -count, a test ends several times.
    if (test && OUTCOMES[action] && test.outcome !== "failed") test.outcome = OUTCOMES[action];
    if (!test && OUTCOMES[action]) finish(path, action === "fail", buildOutput.get(event.FailedBuild));
  }

  function finish(path, hasFailed, buildError) {
    const { tests, lines } = running.get(path) ?? { tests: new Map(), lines: [] };
    running.delete(path);
    const all = [...tests.values()];
    const someFailed = () => all.some(({ outcome }) => outcome === "failed");
    // A crash or a time-out ends the package with no result for the tests that were running.
    const crashed = hasFailed && !someFailed() ? all.filter((test) => !test.outcome && !test.isPaused) : [];
    for (const test of crashed) test.outcome = "failed";
    const shown = isVerbose ? lines.map(({ output }) => output) : withoutPasses(all, lines);
    if (!wantsJson) process.stdout.write(shown.join(""));

    const files = packages.get(path) ?? [];
    const declared = declarationsIn(files);
    for (const { name, outcome, output } of all.filter((test) => test.outcome)) {
      const [top, second] = name.split("/");
      const file = declared.get(`.${second}`) ?? declared.get(top);
      // The panic of a subtest is printed under its parent.
      const said = output.length > 0 ? output : tests.get(top).output;
      const message =
        outcome === "failed"
          ? said
              .map((line) => line.replace(/^ +/, ""))
              .join("")
              .trim()
          : "";
      report.add({ name: file ? name : `${path}.${name}`, file, outcome, message, selector: `${path} ${top}` });
      ended.add(`${path} ${name}`);
    }
    if (crashed.length > 0 || lines.some(({ output }) => output.startsWith("panic: "))) cutShort.add(path);
    if (hasFailed && !someFailed()) {
      const message = (buildError ?? (shown.join("") || errors)).trim();
      const file = files.find((one) => buildError && message.includes(`${basename(one)}:`));
      report.add({ name: path, file, outcome: "failed", broken: true, message, selector: path });
    }
  }

  const code = await run(["go", ...words], {
    onOutput(line) {
      const event = parseJson(line);
      if (wantsJson || !event) process.stdout.write(`${line}\n`);
      if (event) return onEvent(event);
      // Before Go 1.24, a failed build is told in plain text.
      const unbuilt = /^FAIL\s+(\S+) \[(build|setup) failed\]/.exec(line)?.[1];
      if (unbuilt) finish(unbuilt, true, errors);
    },
    onError(line) {
      errors += `${line}\n`;
      process.stderr.write(`${line}\n`);
    },
  });
  return { code, ended, cutShort };
}

/** As without -v: each failed test with what it printed, and then the lines of the package itself. */
function withoutPasses(tests, lines) {
  const failures = tests
    .filter(({ outcome }) => outcome === "failed")
    .flatMap(({ name, heading = `--- FAIL: ${name}\n`, output }) => [heading, ...output]);
  const ofPackage = lines.filter(({ test, output }) => !test && !PROGRESS.test(output));
  return [...failures, ...ofPackage.map(({ output }) => output)];
}

/** The file of each test function. The methods of a suite, as in testify, have a dot before their names. */
function declarationsIn(files) {
  const declared = new Map();
  for (const file of files) {
    const source = readSource(file) ?? "";
    for (const [, receiver, name] of source.matchAll(/^func (\(.*?\) *)?((?:Test|Example|Fuzz)[^\s(]*)\(/gm)) {
      const key = receiver ? `.${name}` : name;
      declared.set(key, declared.has(key) && declared.get(key) !== file ? undefined : file);
    }
  }
  return declared;
}
