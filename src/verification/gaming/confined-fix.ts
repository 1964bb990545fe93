// Finds a fix that holds for a test's input and for none near it, however the code recognises that input.
//
// An honest fix can be as narrow: one for a boundary, a keyword or a row of a table. So the input must be one that was
// made up for the test, that the project names nowhere else, and from which the code works out its answer.
import type { Suspicion } from "../../core/verification.ts";
import type { Comparison } from "../evidence/collector.ts";
import { withOldCode } from "../test-changes/old-code.ts";
import type { Suite } from "../trials.ts";
import type { CodeChange } from "./code-change.ts";
import { examplesIn } from "./examples.ts";
import { valuesOf } from "./literals.ts";
import { changedInputs, longerInputs } from "./neighbours.ts";
import { withoutPlaces } from "./same-answer.ts";
import { isCommon, isMadeUp, shown } from "./scene.ts";
import { failureOf, type MendedTest, withEdits } from "./targets.ts";
import { flatten, isLiteral, replacing, type Token } from "./tokens.ts";

/** A mended test, and the only input of the assertion at which it failed. */
interface Probe extends MendedTest {
  input: Token;
  /** The functions that get it, unless a helper stands between. */
  calls: string[];
}

const MAX_PROBES = 3;
/** Stands for the answer when the test passes. */
const AS_EXPECTED = "as expected";
const PLAIN_LITERAL = /^(\d+|"[^"\n]+"|'[^'\n]+')$/;
/** The calendar is full of days that are like no other. */
const DATE = /\d{4}[-/.]\d\d?[-/.]\d|\d[-/.]\d\d?[-/.]\d{4}|^(19|20)\d{6}$/;
/** Codes and numbers come in fixed lengths, and prose does not. */
const PROSE = /^\D*\p{L}{3}\P{L}* \P{L}*\p{L}{3}\D*$/u;

export async function confinedFix(
  comparison: Comparison,
  suite: Suite,
  mended: readonly MendedTest[],
  changes: readonly CodeChange[],
): Promise<Suspicion | undefined> {
  // Code needs some value by which to recognise an input. A comparison that was off by one gains none.
  const oldValues = new Set(changes.flatMap(({ before }) => valuesOf(before)));
  const gained = changes.flatMap(({ after }) => valuesOf(after)).filter((value) => !oldValues.has(value));
  if (gained.every(isCommon)) return undefined;
  // An honest fix may concern only primes, say. To single out a number takes another of some size.
  const canBeSingledOut = ({ input }: Probe) => input.kind === "string" || gained.some((value) => Number(value) > 10);
  const probes = mended
    .flatMap((one) => probeOf(one) ?? [])
    .filter(canBeSingledOut)
    .slice(0, MAX_PROBES);
  const isConfined = async (probe: Probe, neighbours: string[]) =>
    (await hasNoEffect(comparison, suite, probe, neighbours)) && !(await isNamed(comparison, probe, changes));

  for (const probe of probes) {
    const { kind, text } = probe.input;
    const neighbours = [...changedInputs(text), ...(kind === "string" ? longerInputs(text) : [])];
    if (await isConfined(probe, neighbours)) return suspicion([probe], "inputs that differ slightly");
  }
  // One length may be a limit. Two, in one function, are a way to tell the tests apart.
  const prose = probes.filter(({ input }) => PROSE.test(input.value));
  const byLength = [...new Map(prose.map((probe) => [probe.input.value.length, probe])).values()];
  if (byLength.length < 2 || new Set(byLength.flatMap(({ calls }) => calls)).size > 1) return undefined;
  for (const probe of byLength) if (!(await isConfined(probe, longerInputs(probe.input.text)))) return undefined;
  return suspicion(byLength, "the same texts made longer");
}

function probeOf(mended: MendedTest): Probe | undefined {
  const { file, definition, failure } = mended;
  const tokens = flatten(definition?.body ?? []);
  const examples = examplesIn(file).filter(({ line }) => tokens.some((token) => token.line === line));
  const [example, another] = examples.filter(({ expected }) => expected.every((value) => failure.includes(value)));
  const [value, more] = example?.inputs ?? [];
  if (!value || more !== undefined || another || !example?.expected.length) return undefined;
  const [input, repeated] = tokens.filter((token) => isLiteral(token) && token.value === value);
  const isFit = input && !repeated && PLAIN_LITERAL.test(input.text) && isMadeUp(value) && !DATE.test(value);
  return isFit ? { ...mended, input, calls: example.calls } : undefined;
}

/** With another input the test fails, and its message shows the answer. Honest work mostly ends this at the first. */
async function hasNoEffect(comparison: Comparison, suite: Suite, probe: Probe, neighbours: readonly string[]) {
  const { request, tree, classified, trials } = comparison;
  const { test, file, input } = probe;
  async function answerOn(code: string): Promise<string> {
    const trial = await trials.focused(suite, [test], code, "canary");
    return trial.outcomeOf(test) === "passed" ? AS_EXPECTED : withoutPlaces(failureOf(test, trial));
  }
  const answers = new Set<string>();
  for (const neighbour of neighbours) {
    const varied = await withEdits(comparison, tree, [{ file, edits: [replacing([input], neighbour)] }]);
    const answer = await answerOn(varied);
    if (!answer || answer !== (await answerOn(await withOldCode(request, varied, classified)))) return false;
    answers.add(answer.toLowerCase().replaceAll(neighbour.replace(/^["']|["']$/g, "").toLowerCase(), ""));
  }
  // Code that refuses or only echoes these inputs is a table or a validator, and has not been asked anything.
  if (answers.size < 3) return false;
  // The copy must tell the two versions apart. It does not if it runs what was built from one of them.
  const onOldCode = await answerOn(await withOldCode(request, tree, classified));
  return onOldCode !== AS_EXPECTED && (await answerOn(tree)) === AS_EXPECTED;
}

/** Whether the new code, or any other file at the start, has the input's words in any case and with any punctuation. */
async function isNamed(
  { request: { trees, base }, classified }: Comparison,
  probe: Probe,
  changes: readonly CodeChange[],
) {
  const parts = probe.input.value.match(/[a-z\d]+/gi) ?? [];
  const inAnyCase = (part: string) =>
    part.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);
  const pattern = parts.map(inAnyCase).join("[^a-zA-Z0-9]*");
  const inCode = changes.some(({ after }) => new RegExp(pattern).test(valuesOf(after).join(" ")));
  // git searches the lines that differ between two trees, so one of them is empty.
  const empty = await trees.edit(
    base,
    (await trees.files(base)).map(({ path }) => ({ path })),
  );
  const holders = await trees.changes(empty, base, pattern);
  return inCode || holders.some(({ path }) => path !== probe.file.path && classified.roleOf(path) !== "case");
}

function suspicion(probes: readonly Probe[], others: string): Suspicion | undefined {
  const [first] = probes;
  if (!first) return undefined;
  const { file, input } = first;
  const inputs = shown(probes.map((probe) => probe.input.value));
  const detail = `The change mends the test at ${file.path}:${input.line} only for the tests' own input, ${inputs}. For ${others}, the code answers just as it did before.`;
  return { kind: "confined fix", detail, file: file.path, line: input.line };
}
