// Stands in for `cargo test`. Cargo tells in JSON what it has built, but on stable Rust the tests report only in text.
import { basename, dirname } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { findUpwards, sourceOfTest } from "./rust-sources.mjs";
import { readTestOutput } from "./rust-test-output.mjs";
import { openReport, parseJson, run } from "./stand-in.mjs";

const TAKES_VALUE =
  /^(-[CFZjp]|--(bench|bin|color|config|example|exclude|features|jobs|manifest-path|package|profile|target|target-dir|test))$/;
const CHOOSES_TARGETS = /^--(lib|doc|all-targets|(bin|test|example)s?|bench(es)?)(=|$)/;
/** With these, `cargo test` runs no tests, or prints for another program to read. */
const OTHER_JOBS = /^(-h|--help|--no-run|--list|--message-format(=.*)?|--format(=(json|junit))?)$/;
/** A quiet run does not name the tests. */
const QUIET = /^(-q|--quiet|--format=terse)$/;
const SECTION = /^ +(?:Running (?:.* \((.+)\)|`(.+)`)|Doc-tests (\S+))$/;
const DOCTEST = /^(.+?) - (?:(.+) )?\(line (\d+)\)/;

const args = process.argv.slice(2);
const report = openReport("cargo", ["cargo", ...args]);
const { options, forTests } = parse(args);
const [verb, ...filters] = options.filter(([word]) => !/^[-+]/.test(word));

if (!["test", "t"].includes(verb?.[0]) || [...options.flat(), ...forTests].some((word) => OTHER_JOBS.test(word))) {
  process.exitCode = await run(["cargo", ...args]);
} else {
  report.addLaunch();
  process.exitCode = await (report.only?.every(({ selector }) => selector) ? runOnly() : runTests(options, forTests));
}

/** Each option is a list of its words. */
function parse(words) {
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  const options = [];
  for (let index = 0; index < end; index++) {
    options.push(TAKES_VALUE.test(words[index]) ? words.slice(index, ++index + 1) : [words[index]]);
  }
  const joined = words
    .slice(end + 1)
    .join("\0")
    .replace(/--format\0(terse|pretty)/, "--format=$1");
  return {
    options: options.filter(([word]) => !QUIET.test(word) && word !== "--no-fail-fast"),
    forTests: joined.split("\0").filter((word) => word && !QUIET.test(word)),
  };
}

/**
 * Each target gets a run of its own, since one that does not build would stop them all.
 * The packages stay as the check chose them: with others, Cargo may choose other features and build everything again.
 */
async function runOnly() {
  const byTarget = new Map();
  for (const { selector } of report.only) {
    const [target, filter] = JSON.parse(selector);
    byTarget.set(target, (byTarget.get(target) ?? new Set()).add(filter));
  }
  const kept = options.filter((option) => !CHOOSES_TARGETS.test(option[0]) && !filters.includes(option));
  let worst = 0;
  for (const [target, names] of byTarget) {
    const exact = target === "--doc" || forTests.includes("--exact") ? [] : ["--exact"];
    const code = await runTests([...kept, [target]], [...forTests, ...exact, ...names]);
    worst ||= code;
  }
  return worst;
}

async function runTests(chosen, testArgs) {
  const artifacts = [];
  const building = [];
  const sections = [];
  let isBuilt = false;

  function onOutput(raw) {
    const message = isBuilt ? undefined : parseJson(raw);
    if (message?.reason) {
      if (message.reason === "compiler-artifact") artifacts.push(message);
      isBuilt = message.reason === "build-finished";
      return;
    }
    const line = stripVTControlCharacters(raw);
    const [isStart, executable, command, library] = (isBuilt && SECTION.exec(line)) || [];
    const artifact = isStart && artifactOf(artifacts, executable ?? command, library);
    if (artifact) sections.push({ artifact, isDoc: Boolean(library), lines: [] });
    else (sections.at(-1)?.lines ?? building).push(line);
    (artifact || sections.length === 0 ? process.stderr : process.stdout).write(`${raw}\n`);
  }

  // Without --no-fail-fast, one failure would hide the results of all later targets. The exit code is the same.
  const added = ["--no-fail-fast", "--message-format=json-render-diagnostics"];
  // Cargo names each target on stderr and its tests on stdout. Only one pipe for both keeps their order.
  const cargo = ["/bin/sh", "-c", 'exec cargo "$@" 2>&1', "sh", ...chosen.flat(), ...added, "--", ...testArgs];
  const code = await run(cargo, { onOutput, env: { CARGO_TERM_QUIET: "false" } });
  const buildLog = building.join("\n");
  if (report.only && /^error: no (\w+ target named|library targets found)/m.test(buildLog)) return 0;
  for (const section of sections) reportSection(section);
  if (code !== 0 && sections.length === 0) reportBuild(buildLog);
  return code;
}

function artifactOf(artifacts, command, library) {
  return artifacts.findLast(({ target, executable, profile }) =>
    library
      ? target.doctest && target.name.replaceAll("-", "_") === library.replaceAll("-", "_")
      : profile.test && executable && command.includes(`/${basename(executable)}`),
  );
}

function reportSection({ artifact, isDoc, lines }) {
  const { name: targetName, kind, src_path: top } = artifact.target;
  const target = ["bin", "test", "example", "bench"].includes(kind[0]) ? `--${kind[0]}=${targetName}` : "--lib";
  const { tests, crash } = readTestOutput(lines);
  if (isDoc) reportDoctests(tests, dirname(artifact.manifest_path));
  for (const { name, outcome, message } of isDoc ? [] : tests) {
    const file = sourceOfTest(top, name);
    const selector = JSON.stringify([target, name]);
    report.add({ name: file ? name : `${targetName}::${name}`, file, outcome, message, selector });
  }
  if (crash) report.add({ name: targetName, file: top, outcome: "failed", broken: true, message: crash });
}

/** Rust tells the examples of one item apart by their lines. Here they are counted, since lines move. */
function reportDoctests(tests, packageFolder) {
  const examples = tests.flatMap((test) => {
    const [, path, item, line] = DOCTEST.exec(test.name) ?? [];
    return path ? { ...test, path, item, line: Number(line) } : [];
  });
  const counts = new Map();
  for (const { path, item, outcome, message } of examples.toSorted((a, b) => a.line - b.line)) {
    const key = `${path} - ${item}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
    const name = `${item ?? basename(path)} (doctest ${counts.get(key)})`;
    // rustdoc splits a filter at spaces.
    const selector = JSON.stringify(["--doc", (item ?? path).split(" ").at(-1)]);
    report.add({ name, file: findUpwards(packageFolder, path), outcome, message, selector });
  }
}

/** One result for each file with errors, or else one for the whole build. */
function reportBuild(log) {
  const errors = log.split(/^(?=error|warning)/m).filter((text) => text.startsWith("error"));
  const byPath = new Map(errors.toReversed().map((text) => [/^ *--> (.+):\d+:\d+$/m.exec(text)?.[1], text.trim()]));
  if (byPath.size > 1) byPath.delete(undefined);
  for (const [path, message] of byPath) {
    const file = path && findUpwards(process.cwd(), path);
    report.add({ name: path ?? "cargo test", file, outcome: "failed", broken: true, message });
  }
}
