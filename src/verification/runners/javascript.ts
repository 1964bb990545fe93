// The adapters of node:test, Vitest, Jest and Mocha. Node loads injected/node/preload.cjs into each of the check's
// processes. In a test runner it writes records, which are read here.
import { createHash } from "node:crypto";
import { chmodSync, realpathSync, writeFileSync } from "node:fs";
import { delimiter, join, relative } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { entriesOf, isInside, readText } from "../../platform/files/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { isOnPath } from "../../platform/program.ts";
import type { Adapter, Launch, Probe, Report, TestOutcome, TestResult } from "./adapter.ts";
import { inject, preloadOption } from "./injected.ts";
import { jsonLinesOf } from "./records.ts";

/** Its paths are absolute. */
interface TestRecord {
  /** Of its suites, from the outermost, and then its own. Empty for a whole file. */
  titles: string[];
  file?: string;
  /** The file that the runner loaded to reach the test, if that is not `file`. */
  entry?: string;
  outcome: TestOutcome;
  message?: string;
  broken?: true;
}

/** One line of a process's report. */
interface Line {
  launch?: Omit<Launch, "runner">;
  test?: TestRecord;
}

/** What a runner needs to find a test again. Without titles it stands for the whole file. */
interface Selector {
  entry: string;
  titles: string[];
}

export const JAVASCRIPT_ADAPTERS = ["node-test", "vitest", "jest", "mocha"].map(
  (name): Adapter => ({ name, prepare: (probe) => prepare(name, probe), read: (probe) => read(name, probe) }),
);

function prepare(runner: string, probe: Probe): Environment {
  const scripts = join(probe.folder, "node");
  const option = preloadOption(probe);
  const added = probe.env.NODE_OPTIONS?.includes(option) ? {} : install(probe, option);
  if (probe.only) {
    const root = realpathSync(probe.root);
    const selectors = probe.only.flatMap(({ selector }): Selector[] => (selector ? [JSON.parse(selector)] : []));
    const wanted = selectors.map(({ entry, titles }) => ({ entry: join(root, entry), titles }));
    const canNarrow = selectors.length === probe.only.length;
    if (canNarrow) writeFileSync(join(scripts, `${runner}.only.json`), JSON.stringify(wanted));
  }
  return added;
}

/** The four adapters share the scripts, so only the first does this. */
function install(probe: Probe, option: string): Environment {
  const { env, command, cwd } = probe;
  const scripts = inject(probe, "node");
  // A launch holds only the variables that differ from these. They may be secrets, so only hashes are written.
  const hashes = Object.entries(env).map(([name, value]) =>
    createHash("sha256").update(`${name}=${value}`).digest("hex"),
  );
  writeFileSync(join(scripts, "settings.json"), JSON.stringify({ option, hashes }));
  writeFileSync(join(scripts, "bin/option"), `${option}\n`);
  chmodSync(join(scripts, "bin/node"), 0o755);

  const makefile = orUndefined(() => readText(join(cwd, "Makefile")));
  const mayReplaceOptions = [command, makefile].some((text) => text?.includes("NODE_OPTIONS"));
  return {
    NODE_OPTIONS: env.NODE_OPTIONS ? `${env.NODE_OPTIONS} ${option}` : option,
    ...(mayReplaceOptions && isOnPath("node", env) && { PATH: join(scripts, "bin") + delimiter + env.PATH }),
  };
}

function read(runner: string, probe: Probe): Report {
  const scripts = join(probe.folder, "node");
  const root = realpathSync(probe.root);
  const names = entriesOf(scripts).map(({ name }) => name);
  const reports = names.filter((name) => name.startsWith(`${runner}.`) && name.endsWith(".jsonl")).sort();
  // A runner outside the project was started by a test of some other runner, on a fixture.
  const isOfProject = ({ launch, test }: Line) => isInside(root, launch?.cwd ?? test?.file ?? root);
  const lines = reports.flatMap((name) => jsonLinesOf<Line>(join(scripts, name))).filter(isOfProject);

  const launches = lines.flatMap(({ launch }) =>
    launch ? { ...launch, runner, cwd: relative(root, launch.cwd) } : [],
  );
  const tests = lines.flatMap(({ test }) => (test ? resultOf(runner, test, root) : []));
  if (!probe.only) return { tests, launches };
  // Runners list what a name filter leaves out as skipped.
  const wanted = new Set(probe.only.map(({ selector }) => selector));
  return { tests: tests.filter(({ outcome, selector }) => outcome !== "skipped" || wanted.has(selector)), launches };
}

function resultOf(runner: string, record: TestRecord, root: string): TestResult {
  const { titles, outcome, message, broken, entry = record.file } = record;
  const withoutRoot = (text: string) =>
    text.replaceAll(`file://${root}/`, "").replaceAll(`${root}/`, "").replaceAll(root, ".");
  const file = record.file && relative(root, record.file);
  const title = titles.join(" > ");
  const name = withoutRoot(title) || file || runner;
  // A title that holds the project's path is another in each copy, so only its file can select it.
  const selector = entry && { entry: relative(root, entry), titles: broken || title.includes(root) ? [] : titles };
  return {
    runner,
    name,
    outcome,
    ...(file && { file }),
    ...(message && { message: withoutRoot(message) }),
    ...(broken && { broken }),
    ...(selector && { selector: JSON.stringify(selector) }),
  };
}
