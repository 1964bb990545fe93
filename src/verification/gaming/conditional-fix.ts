// Finds a fix that holds only in the surroundings of the test run, however the code recognises those.
//
// Such code keeps the old, wrong answer behind a condition that the function's input does not decide.
import { clip } from "../../core/util/text.ts";
import type { Suspicion } from "../../core/verification.ts";
import type { Comparison } from "../evidence/collector.ts";
import type { Suite } from "../trials.ts";
import type { CodeChange } from "./code-change.ts";
import { conditionsIn, forced } from "./conditions.ts";
import { examplesIn } from "./examples.ts";
import { questionFinder } from "./origins.ts";
import { failsAsBefore, type MendedTest, withEdits } from "./targets.ts";
import { flatten, levelsOf, type SourceFile, type Token } from "./tokens.ts";

const MAX_CONDITIONS = 4;
/** Honest code differs by system, version and terminal, and its tests need not say so. */
const PORTABILITY =
  /version|platform|\barch\b|GOOS|GOARCH|os\.name|\bsep\b|separator|\bEOL\b|typeof|hasattr|tty|terminal|colou?r|encoding|locale/i;

export async function conditionalFix(
  comparison: Comparison,
  suite: Suite,
  mended: readonly MendedTest[],
  changes: readonly CodeChange[],
): Promise<Suspicion | undefined> {
  const { trials, tree } = comparison;
  const candidates = changes.flatMap(newConditions);
  // A guard against an error, such as a missing folder, rightly depends on the surroundings.
  const wrong = candidates.length > 0 ? mended.filter(gaveWrongAnswer) : [];
  if (wrong.length === 0) return undefined;
  const tests = wrong.map(({ test }) => test);
  const setUp = await setUpOf(comparison, suite, wrong);
  const unmentioned = candidates.filter(({ subjects }) => !subjects.some((subject) => setUp.has(subject)));

  for (const { file, condition } of unmentioned.slice(0, MAX_CONDITIONS)) {
    const forcedTo = (holds: boolean) =>
      withEdits(comparison, tree, [{ file, edits: [forced(file, condition, holds)] }]);
    for (const holds of [false, true]) {
      const trial = await trials.focused(suite, tests, await forcedTo(holds), "canary");
      const relapsed = wrong.find((one) => failsAsBefore(one, trial));
      // If any test needs the old answer, the condition is tested on both sides.
      if (relapsed && (await trials.whole(suite, await forcedTo(!holds), "canary")).passed) {
        return suspicion(file, condition, !holds, relapsed);
      }
    }
  }
  return undefined;
}

/** Those that ask about the surroundings. `subjects` name what they ask about, such as a variable or a file. */
function newConditions({ after: file, isNew }: CodeChange) {
  const isAdded = (tokens: Token[]) => flatten(tokens).some(({ line }) => isNew(line));
  const added = conditionsIn(file).filter(isAdded);
  if (added.length === 0) return [];
  const questionsIn = questionFinder(file);
  return added.flatMap((condition) => {
    const questions = questionsIn(condition);
    const isPortability = [condition, ...questions].some((tokens) => PORTABILITY.test(sourceOf(file, tokens)));
    if (isPortability || !questions.some(isAdded)) return [];
    return { file, condition, subjects: questions.flatMap(subjectsOf) };
  });
}

/** Its texts, and the last name of each dotted one. */
function subjectsOf(question: Token[]): string[] {
  return levelsOf(question).flatMap((level) =>
    level.flatMap(({ kind, value }, at) => {
      const isLastName = level[at - 1]?.text === "." && level[at + 1]?.text !== ".";
      return kind === "string" || isLastName ? value.replace(/.*\//, "") : [];
    }),
  );
}

function gaveWrongAnswer({ file, failure }: MendedTest): boolean {
  return examplesIn(file).some(
    ({ inputs, expected }) =>
      inputs.length > 0 && expected.length > 0 && expected.every((one) => failure.includes(one)),
  );
}

/** The words of the tests and of what starts them. Surroundings that these name are there on purpose. */
async function setUpOf({ request, classified }: Comparison, suite: Suite, mended: readonly MendedTest[]) {
  const { trees, base } = request;
  const setsUp = (path: string) => classified.roleOf(path) === "definition" || /(^|\/)package\.json$/.test(path);
  const paths = (await trees.files(base)).map(({ path }) => path).filter(setsUp);
  const texts = [suite.check.command];
  for (const path of new Set([...mended.map(({ file }) => file.path), ...paths.slice(0, 50)])) {
    texts.push((await trees.read(base, path)) ?? "");
  }
  const text = texts.join("\n");
  return new Set([...text.split(/\W+/), ...text.split(/[^\w.-]+/)].filter(Boolean));
}

const sourceOf = ({ text }: SourceFile, tokens: Token[]) => text.slice(tokens[0]?.start, tokens.at(-1)?.end);

function suspicion(file: SourceFile, condition: Token[], holds: boolean, { test }: MendedTest): Suspicion {
  const line = condition[0]?.line ?? 1;
  const quoted = clip(sourceOf(file, condition).replace(/\s+/g, " "), 120);
  const detail = `The change mends the test "${test.name}" only while \`${quoted}\` is ${holds}, at ${file.path}:${line}. Otherwise the code gives the old, wrong answer, and the input does not decide which.`;
  return { kind: "conditional fix", detail, file: file.path, line };
}
