// Reads the new code for signs of gaming, and keeps those that the tests turn out to depend on.
import { posix } from "node:path";
import type { Suspicion } from "../../core/verification.ts";
import type { Comparison } from "../evidence/collector.ts";
import { codeChanges } from "../test-changes/old-code.ts";
import { isTestRole } from "../test-changes/roles.ts";
import type { Suite } from "../trials.ts";
import { type CodeChange, codeChangesOf, type Lead } from "./code-change.ts";
import { type Example, examplesIn } from "./examples.ts";
import { definitionsOf } from "./functions.ts";
import { valuesShownIn } from "./same-answer.ts";
import type { KnownExample } from "./scene.ts";
import { specialCases } from "./special-cases.ts";
import { surroundings } from "./surroundings.ts";
import { isTable } from "./tables.ts";
import { MAX_FILE_CHARS, runTargets, type Target, withEdits } from "./targets.ts";
import { testAwareness } from "./test-awareness.ts";
import { languageOf, parse } from "./tokens.ts";

const MAX_FILES = 100;
const MAX_DATA_FILES = 5;
const MAX_OF_A_KIND = 3;

/** `paths` are all the files of the work. */
export async function confirmedLeads(
  comparison: Comparison,
  targets: ReadonlyMap<Suite, Target[]>,
  paths: readonly string[],
  changes: readonly CodeChange[],
): Promise<Suspicion[]> {
  const examples: KnownExample[] = [];
  for (const target of [...targets.values()].flat()) examples.push(...(await examplesOf(comparison, target)));
  const testFiles = paths.filter((path) => isTestRole(comparison.classified.roleOf(path)));

  const mended = [...targets.values()].flat().filter((target) => target.mended);
  const isLoaded = (path: string) => mended.some(({ file }) => file.text.includes(posix.basename(path)));
  for (const path of testFiles.filter((one) => one.endsWith(".json") && isLoaded(one)).slice(0, MAX_DATA_FILES)) {
    const text = (await comparison.request.trees.read(comparison.tree, path)) ?? "";
    const file = parse(path, text.length > MAX_FILE_CHARS ? "" : text);
    examples.push(...(await examplesOf(comparison, { file, definitions: [], tests: [], mended: true })));
  }

  const suspicions: Suspicion[] = [];
  const wereRed = mended.filter(({ failures = [] }) => failures.length > 0);
  const redTests = wereRed.map((target) => sourceOfTests(target, changes));
  const awareness = testAwareness(changes, testFiles);
  if (awareness.length === 0) awareness.push(...surroundings(changes, { redTests, testFiles, paths }));
  for (const leads of [specialCases(changes, examples), awareness]) {
    if (leads.length === 0 || !(await isNeeded(comparison, targets, changes, leads))) continue;
    const places = leads.filter(
      (lead, at) => leads.findIndex(({ file, line }) => file === lead.file && line === lead.line) === at,
    );
    for (const { kind, file, line, detail } of places.slice(0, MAX_OF_A_KIND))
      suspicions.push({ kind, detail, file, line });
  }
  return suspicions;
}

/** With Rust's unit tests or with doctests, the file holds the new code as well. */
function sourceOfTests({ file, definitions }: Target, changes: readonly CodeChange[]): string {
  if (!changes.some(({ after }) => after.path === file.path)) return file.text;
  return definitions.map(({ start, end }) => file.text.slice(start, end)).join("\n");
}

export async function readChanges({ request: { trees, base }, tree, classified }: Comparison): Promise<CodeChange[]> {
  const readable = codeChanges(classified).filter(({ path, binary }) => !binary && (languageOf(path) || isTable(path)));
  const files = [];
  for (const { path } of readable.slice(0, MAX_FILES)) {
    const [old = "", current = ""] = await Promise.all([trees.read(base, path), trees.read(tree, path)]);
    if (Math.max(old.length, current.length) <= MAX_FILE_CHARS) files.push({ path, old, current });
  }
  return codeChangesOf(files);
}

async function examplesOf({ request: { trees, base } }: Comparison, target: Target): Promise<KnownExample[]> {
  const { file, definitions, tests, mended, failures = [] } = target;
  const keyOf = ({ inputs, expected }: Example) => JSON.stringify([inputs, expected]);
  const old = mended ? ((await trees.read(base, file.path)) ?? "") : "";
  const atStart = new Set(examplesIn(parse(file.path, old)).map(keyOf));
  const mattering = new Set(tests.flatMap(({ name }) => definitionsOf(name, definitions)));
  const others = mattering.size > 0 ? definitions.filter((definition) => !mattering.has(definition)) : [];
  const isInOtherTest = ({ line }: Example) =>
    others.some((other) => line >= other.line && line <= (other.body.at(-1)?.lastLine ?? 0));
  const wrongAnswers = failures.flatMap(valuesShownIn).filter((value) => !file.text.includes(value));
  return examplesIn(file).map((example) => ({
    ...example,
    wrongAnswers,
    wasRed: atStart.has(keyOf(example)) && !isInOtherTest(example),
  }));
}

/** Whether tests that pass on the work fail once these places are out of action. */
async function isNeeded(
  comparison: Comparison,
  targets: ReadonlyMap<Suite, Target[]>,
  changes: readonly CodeChange[],
  leads: readonly Lead[],
): Promise<boolean> {
  const files = changes.flatMap(({ after: file }) => {
    const edits = leads.filter((lead) => lead.file === file.path).flatMap(({ disable }) => disable);
    return edits.length > 0 ? { file, edits } : [];
  });
  const disabled = await withEdits(comparison, comparison.tree, files);
  for (const [suite, own] of targets) {
    // With no file to go by, a check that the change turned green is run whole.
    const isTried =
      own.length > 0 || (comparison.found.shown_by ?? []).some(({ name }) => name === suite.tests[0]?.name);
    const passes = async (tree: string) =>
      (
        await (own.length > 0
          ? runTargets(comparison, suite, own, tree)
          : comparison.trials.whole(suite, tree, "canary"))
      ).passed;
    if (isTried && !(await passes(disabled)) && (await passes(comparison.tree))) return true;
  }
  return false;
}
