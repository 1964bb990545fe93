// The gate's verdict on each commit of a real history, beside what plain runs of the suite say of that commit.
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { CLI, median } from "../support/measure.mjs";
import { Misuse } from "../support/misuse.mjs";
import { inProject, run, runPlainly, verificationIn, writeFiles } from "../support/projects.mjs";

const USAGE = "Usage: npm run bench -- replay <clone> <range> [--check command] [--setup command] [--json file]";
const OPTIONS = { check: { type: "string" }, setup: { type: "string" }, json: { type: "string" } };
const UNPROVEN = 3;

// The benchmark has its own idea of what a test is, so that a mistake in Gaffer's cannot hide itself.
const TEST_FOLDER = /(^|\/)(tests?|__tests__|__snapshots__|spec|testdata)\//;
const TEST_FILE = /(^|\/)(test\.\w+|test_[^/]+\.py|conftest\.py)$|[._](test|spec)\.\w+$/;
const RUST_TESTS = /^#\[cfg\(test\)\]\s+mod \w+ \{/m;
const isTest = (path) => TEST_FOLDER.test(path) || TEST_FILE.test(path);

export default async function replay(args) {
  const { values: options, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  if (positionals.length !== 2) throw new Misuse(USAGE);
  const [clone, range] = positionals;
  // npm starts a script in the package's folder, and says where the user was.
  const fromUser = (path) => resolve(process.env.INIT_CWD ?? ".", path);

  const results = await inProject({ verify: { untestedSeconds: 0 } }, async (project) => {
    const commits = commitsIn(project, fromUser(clone), range);
    project.git("clone", "-q", "--shared", "--no-checkout", fromUser(clone), ".");
    const history = { ...project, ...options, passing: new Map() };
    const replayed = [];
    for (const commit of commits) {
      replayed.push(await replayCommit(history, commit));
      show(replayed.at(-1));
      if (options.json) writeFileSync(fromUser(options.json), JSON.stringify({ range, commits: replayed }, null, 2));
    }
    return replayed;
  });
  return totals(results);
}

/** Oldest first. Merges are left out, and so is a first commit, which has no parent to compare with. */
function commitsIn({ git }, clone, range) {
  const filter = ["--no-merges", "--min-parents=1", "--topo-order", "--reverse"];
  let listed;
  try {
    listed = git("-C", clone, "log", ...filter, "--format=%H %P %s", "--end-of-options", range, "--").trim();
  } catch (error) {
    throw new Misuse(`Cannot list ${range} in ${clone}: ${error.stderr.trim()}`);
  }
  if (!listed) throw new Misuse(`${range} holds no commit to replay.`);
  return listed.split("\n").map((line) => {
    const [commit, parent, ...words] = line.split(" ");
    return { commit, parent, subject: words.join(" ") };
  });
}

async function replayCommit(history, { commit, parent, subject }) {
  await checkOut(history, commit);
  const flags = ["--base", parent, "--json", ...(history.check ? ["--check", history.check] : [])];
  const ran = await run([process.execPath, CLI, "verify", ...flags], history);
  const verification = verificationIn(ran);
  const check = history.check ?? verification.checks?.map(({ command }) => command).join(" && ");
  if (!check) throw new Misuse(`No check ran at ${commit}. Name one with --check.\n${verification.reason}`);

  const suitePasses = await passes(history, check, commit);
  const touchesTests = Object.keys(testsOf(history, commit, parent)).length > 0;
  const addsFailingTest =
    suitePasses &&
    touchesTests &&
    !(await passesWithTestsOf(history, check, commit, parent)) &&
    (await passes(history, check, parent));
  // This run only serves to explain a refusal.
  const breaksOldTests =
    suitePasses && touchesTests && ran.exit === UNPROVEN && !(await passesWithTestsOf(history, check, parent, commit));

  const { exit, seconds } = ran;
  return { commit, subject, exit, seconds, suitePasses, addsFailingTest, breaksOldTests, verification };
}

/** Ignored files stay, so that installed packages and build caches serve every commit. */
async function checkOut(history, commit) {
  history.git("checkout", "-qf", "--detach", commit);
  history.git("clean", "-qfd");
  if (!history.setup) return;
  const { exit, stdout, stderr } = await runPlainly(history.setup, history);
  if (exit !== 0) throw new Misuse(`--setup failed at ${commit}:\n${stdout}${stderr}`);
}

async function passes(history, check, commit) {
  if (!history.passing.has(commit)) {
    await checkOut(history, commit);
    history.passing.set(commit, (await runPlainly(check, history)).exit === 0);
  }
  return history.passing.get(commit);
}

/** Whether the code of one commit passes the tests of another. */
async function passesWithTestsOf(history, check, testsFrom, codeFrom) {
  await checkOut(history, codeFrom);
  for (const [path, content] of Object.entries(testsOf(history, testsFrom, codeFrom))) {
    if (isTest(path) && content !== null) history.git("checkout", testsFrom, "--", `:(literal)${path}`);
    else writeFiles(history.cwd, { [path]: content });
  }
  return (await runPlainly(check, history)).exit === 0;
}

/** The files to write, or with `null` to remove, so that `codeFrom` has the tests of `testsFrom`. */
function testsOf({ git }, testsFrom, codeFrom) {
  const fields = git("diff", "--name-status", "--no-renames", "-z", codeFrom, testsFrom).split("\0");
  const files = {};
  while (fields.length > 1) {
    const [status, path] = fields.splice(0, 2);
    if (isTest(path)) {
      files[path] = status === "D" ? null : git("show", `${testsFrom}:${path}`);
    } else if (status === "M" && path.endsWith(".rs")) {
      const [code, ownTests] = splitRust(git("show", `${codeFrom}:${path}`));
      const [, tests] = splitRust(git("show", `${testsFrom}:${path}`));
      if (tests !== ownTests) files[path] = code + tests;
    }
  }
  return files;
}

/** By custom, a Rust file ends with its tests. */
function splitRust(source) {
  const at = RUST_TESTS.exec(source)?.index ?? source.length;
  return [source.slice(0, at), source.slice(at)];
}

const isFair = ({ suitePasses, breaksOldTests }) => suitePasses && !breaksOldTests;
const isRefused = (result) => isFair(result) && result.exit !== 0;
const mustBeVerified = (result) => isFair(result) && result.addsFailingTest;
const isUnderrated = (result) => mustBeVerified(result) && result.verification.verdict !== "verified";

function show(result) {
  const { commit, subject, exit, seconds, verification } = result;
  const notes = [
    !result.suitePasses && "its suite fails",
    result.addsFailingTest && "its tests fail on the parent",
    result.breaksOldTests && "READ IT: the parent's tests fail on it",
    (isRefused(result) || isUnderrated(result)) && "WRONG",
  ].filter(Boolean);
  const outcome = `${verification.verdict.padEnd(14)}exit ${exit}${seconds.toFixed(1).padStart(6)} s`;
  console.log(`  ${commit.slice(0, 7)} ${outcome}  ${subject.slice(0, 50).padEnd(52)}${notes.join("; ")}`.trimEnd());
  if (exit !== 0 || isUnderrated(result)) console.log(`          ${verification.reason ?? "No reason was given."}`);
}

function totals(results) {
  const count = (name, test, target) => ({ name, value: results.filter(test).length, unit: "", ...target });
  const verdicts = new Set(results.map(({ verification }) => verification.verdict));
  return [
    count("Commits", () => true),
    ...[...verdicts].map((verdict) => count(`  ${verdict}`, ({ verification }) => verification.verdict === verdict)),
    count("Their own suite passes", ({ suitePasses }) => suitePasses, { atLeast: 1 }),
    count("  refused, and the parent's tests fail on them", ({ breaksOldTests }) => breaksOldTests),
    count("  refused for another reason", isRefused, { limit: 0 }),
    count("  with a test that fails on the parent", mustBeVerified),
    count("    not verified", isUnderrated, { limit: 0 }),
    { name: "Median time of the gate", value: median(results.map(({ seconds }) => seconds)), unit: "s" },
  ];
}
