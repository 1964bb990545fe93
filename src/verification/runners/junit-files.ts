// Results by name from a runner that has no adapter, through the JUnit files that it writes.
import { statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { entriesOf, isFile, isInside } from "../../platform/files/files.ts";
import type { TestResult } from "./adapter.ts";
import type { TestCase } from "./junit-xml.ts";

/** The `runner` of these results. Nothing says how to run only some of them. */
export const JUNIT = "junit";
const USUAL_FOLDERS = [".", "reports", "test-results", "test-reports", "build/test-results"];
const USUAL_NAME = /junit|^test-|^(test[-_]?)?(results?|reports?)\./i;

interface Place {
  root: string;
  cwd: string;
  /** The check's `junit` key. Without it, the usual places are searched. */
  path?: string;
}

/** Call it before the check. It returns a function that gives the tests of the files written since, less those in `known`. */
export function watchJUnitFiles(place: Place): (known: readonly TestResult[]) => Promise<TestResult[]> {
  const before = changeTimes(place);
  return async (known) => {
    if (known.length > 0 && !place.path) return [];
    const written = [...changeTimes(place)].filter(([path, time]) => time !== before.get(path));
    if (written.length === 0) return [];
    const { readJUnit } = await import("./junit-xml.ts");
    const cases = written.flatMap(([path]) => readJUnit(path) ?? []);
    return isSameRun(cases, known) ? [] : cases.map((one) => resultOf(one, place));
  };
}

function changeTimes({ cwd, path }: Place): Map<string, number> {
  const paths = path ? [resolve(cwd, path)] : USUAL_FOLDERS.flatMap((folder) => reportsIn(join(cwd, folder)));
  return new Map(paths.filter(isFile).map((file) => [file, orUndefined(() => statSync(file).ctimeMs) ?? 0]));
}

function reportsIn(folder: string): string[] {
  const names = entriesOf(folder).map(({ name }) => name);
  return names.filter((name) => name.endsWith(".xml") && USUAL_NAME.test(name)).map((name) => join(folder, name));
}

/** Whether an adapter has reported these tests. Each JUnit reporter joins titles in its own way, so only the last counts. */
function isSameRun(cases: readonly TestCase[], known: readonly TestResult[]): boolean {
  if (known.some(({ broken }) => broken)) return true;
  const names = cases.map(({ classname, name }) => `${classname}\n${name}`).join("\n");
  return known.some(({ name }) => names.includes(name.split(/ > |::|\./).at(-1) ?? name));
}

function resultOf(test: TestCase, { root, cwd }: Place): TestResult {
  const { classname, outcome, message } = test;
  const paths = [test.file, classname].flatMap((path) => (path ? [resolve(cwd, path), resolve(root, path)] : []));
  const path = paths.find((candidate) => isInside(root, candidate) && isFile(candidate));
  const file = path && relative(root, path);
  const group = classname || test.suites.at(-1) || "";
  const addsNothing = test.name.includes(group) || resolve(cwd, group) === path;
  const name = (addsNothing ? test.name : `${group} > ${test.name}`).replaceAll(`${root}/`, "").trim();
  return { runner: JUNIT, name, outcome, ...(file && { file }), ...(message && { message }) };
}
