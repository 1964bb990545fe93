// What Maven and Gradle share: JUnit reports that name a test's class but not its file, and the compilers' errors.
import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { entriesOf, isFile, readText } from "../../platform/files/files.ts";
import type { Probe, TestResult } from "./adapter.ts";
import type { TestCase } from "./junit-xml.ts";
import { inProject } from "./records.ts";

/** The reports of one Maven module or Gradle task. */
export interface ReportFolder {
  runner: string;
  reports: string;
  /** The folders in which the packages of its sources start. */
  sources: string[];
  /** With no method, it selects the whole class. */
  selectorOf(className: string, method?: string): string;
}

const LANGUAGES = ["java", "kt", "groovy", "scala"];
/** What the tools call a failure of a class as a whole. */
const WHOLE_CLASS = /^(|initializationError|classMethod|executionError)$/;
const COMPILE_ERROR =
  /^(?:\[ERROR\] |e: )?(?:file:\/\/)?(\/.+?\.(?:java|kt|groovy|scala))(?::\[\d+,\d+\]|:\d+: error:|:\d+:\d+) .*(?:\n(?:\[ERROR\])? +\S.*)*/gm;
const METHOD = /^(\w+)(?:$|[([{])/;
const FRAME = /^\s+(at |\.\.\. \d+ more)/;

export async function readReports(probe: Probe, folder: ReportFolder): Promise<TestResult[]> {
  const files = entriesOf(folder.reports).filter(({ name }) => /^TEST-.*\.xml$/.test(name));
  const paths = files.map(({ name }) => join(folder.reports, name));
  const timeOf = (path: string) => statSync(path).mtimeMs;
  const fresh = paths.filter((path) => timeOf(path) >= probe.startedAt).sort((a, b) => timeOf(a) - timeOf(b));
  if (fresh.length === 0) return [];
  const { readJUnit } = await import("./junit-xml.ts");
  const byClass = new Map<string, Source | undefined>();
  return lastTries(fresh.flatMap((path) => readJUnit(path) ?? [])).map((test) => {
    const { classname = "" } = test;
    if (!byClass.has(classname)) byClass.set(classname, sourceOf(classname, folder.sources));
    return inProject(probe, resultOf(test, folder, byClass.get(classname)));
  });
}

/** A test that was tried again can be listed again. Titles, unlike the names of methods, may be shared by several tests. */
function lastTries(tests: readonly TestCase[]): TestCase[] {
  const keyOf = ({ classname, name }: TestCase, index: number) => (METHOD.test(name) ? `${classname} ${name}` : index);
  return [...new Map(tests.map((test, index) => [keyOf(test, index), test])).values()];
}

interface Source {
  path: string;
  text: string;
}

function sourceOf(className: string, folders: readonly string[]): Source | undefined {
  const stem = className.replace(/\$.*/, "").replaceAll(".", "/");
  const candidates = folders.flatMap((folder) => LANGUAGES.map((ending) => join(folder, `${stem}.${ending}`)));
  const [path, ...others] = new Set(candidates.filter(isFile));
  return path && others.length === 0 ? { path, text: orUndefined(() => readText(path)) ?? "" } : undefined;
}

function resultOf(test: TestCase, { runner, selectorOf }: ReportFolder, source?: Source): TestResult {
  const { classname = "", name, outcome } = test;
  const isWholeClass = WHOLE_CLASS.test(name) || name === classname;
  const method = isWholeClass ? undefined : METHOD.exec(name)?.[1];
  const isDeclared = method && source && new RegExp(`\\b${method}\\s*\\(`).test(source.text);
  // Then it is inherited, from a class that the report does not name.
  const isElsewhere = method && source && !source.text.includes(method);
  const file = isElsewhere ? undefined : source?.path;
  const owner = file ? classname.replace(/.*\./, "") : classname;
  return {
    runner,
    name: isWholeClass ? owner : `${owner}.${name.replace(/\(\)$/, "")}`,
    file,
    outcome,
    message: test.message && withOwnFrame(test.message, classname),
    ...(isWholeClass && outcome === "failed" && { broken: true }),
    selector: selectorOf(classname, isDeclared ? method : undefined),
  };
}

/** Cuts a stack down to its first frame in the test's class. */
function withOwnFrame(message: string, className: string): string {
  const lines = message.split("\n");
  const own = lines.find((line) => FRAME.test(line) && line.includes(className));
  return lines.filter((line) => !FRAME.test(line) || line === own).join("\n");
}

/** One result for each file that does not compile, with its first error. */
export function compileErrorsIn(probe: Probe, runner: string, output: string): TestResult[] {
  const errors = [...output.matchAll(COMPILE_ERROR)].map(([message, path = ""]) => {
    const file = message.includes("file://") ? (orUndefined(() => decodeURI(path)) ?? path) : path;
    return [file, message] as const;
  });
  return [...new Map(errors.toReversed())].map(([file, message]) =>
    inProject(probe, { runner, name: basename(file), file, outcome: "failed", broken: true, message }),
  );
}
