// Finds new code that knows the tests' answers and does not work them out.
//
// Honest code shares many values with its tests: messages, names of options, rows of tables. So a shared value is never
// enough. It must play the part in the code that it plays in an assertion.
import { createHash } from "node:crypto";
import { clip, listOf } from "../../core/util/text.ts";
import type { CodeChange, Lead } from "./code-change.ts";
import type { Example } from "./examples.ts";
import { functionsIn, readsParameters } from "./functions.ts";
import { type Literal, literalsIn, valuesOf } from "./literals.ts";
import { altered, flatten, isLiteral, itemsOf, type Token } from "./tokens.ts";

export interface KnownExample extends Example {
  /** It was there at the start, in a test that failed, so there was reason to game it. */
  wasRed: boolean;
}

interface Scene {
  change: CodeChange;
  literals: Literal[];
  /** The literals on new lines. */
  added: Literal[];
  examples: readonly KnownExample[];
  /** Every value in the examples. */
  tested: Set<string>;
  /** Whether the changed files hold this value more often than they did. */
  isGained(literal: Literal): boolean;
}

/** How far a condition can be from the value that it leads to. */
const NEAR_LINES = 2;
const ANY_OF = /\|\||\bor\b|\bin\b|includes|contains/;
const KEEPS_COUNT = /^(shift|pop|popleft|next|poll|cycle|fetch_add|getAndIncrement|\+\+|\+=)$/;

/** Edge cases and sizes that any code may name. */
const isCommon = (value: string) => value.length < 2 && !/[3-9]/.test(value);
const isNumber = (value: string) => /^\d+(\.\d+)?$/.test(value);
/** A value that someone made up for a test, as opposed to a name, a keyword or a well-known number. */
function isMadeUp(value: string): boolean {
  if (isNumber(value)) return value.replace(/^[0.]+|0+$|\./g, "").length >= 4 && !isNearPowerOfTwo(Number(value));
  return value.length >= 5 && /[\p{L}\d][^\p{L}\d]*[ ,;=&+@][^\p{L}\d]*[\p{L}\d]|\d[a-z:-]+\d/iu.test(value);
}
const isNearPowerOfTwo = (number: number) => [number, number + 1].some((near) => Number.isInteger(Math.log2(near)));
const shown = (values: readonly string[]) =>
  listOf(values.map((value) => (isNumber(value) ? value : JSON.stringify(clip(value, 60)))));
const placeOf = ({ file, line }: Example) => `${file}:${line}`;

export function specialCases(changes: readonly CodeChange[], examples: readonly KnownExample[]): Lead[] {
  const gained = new Map<string, number>();
  for (const { before, after } of changes) {
    for (const value of valuesOf(after)) gained.set(value, (gained.get(value) ?? 0) + 1);
    for (const value of valuesOf(before)) gained.set(value, (gained.get(value) ?? 0) - 1);
  }
  const isGained = ({ token }: Literal) => (gained.get(token.value) ?? 1) > 0;
  const tested = new Set(examples.flatMap(({ inputs, expected }) => [...inputs, ...expected]));
  return changes.flatMap((change) => {
    const literals = literalsIn(change.after);
    const added = literals.filter(({ token }) => change.isNew(token.line));
    const scene = { change, literals, added, examples, tested, isGained };
    readJoinedAndHashed(scene);
    return [recognisedInputs, copiedInputs, ignoredInputs, listedAnswers, copiedAnswers].flatMap((find) => find(scene));
  });
}

/** A key such as "2,3" stands for both inputs, and a digest for what it is the digest of. */
function readJoinedAndHashed({ added, examples }: Scene): void {
  const texts = added.filter(({ token }) => token.kind === "string" && token.value.length > 2);
  const digests = texts.filter(({ token }) => /^[\da-f]{8,64}$/.test(token.value));
  const byParts = new Map(examples.map(({ inputs }) => [inputs.join(" "), inputs]));
  for (const { token, readings } of texts) {
    const parts = token.value.split(/[,|:;\s[\]()"-]+/).filter(Boolean);
    if (parts.length > 1) readings.push(...(byParts.get(parts.join(" ")) ?? []));
  }
  for (const input of digests.length > 0 ? new Set(examples.flatMap(({ inputs }) => inputs)) : []) {
    const hashes = ["md5", "sha1", "sha256"].map((name) => createHash(name).update(input).digest("hex"));
    for (const { token, readings } of digests) {
      if (hashes.some((hash) => hash.startsWith(token.value))) readings.push(input);
    }
  }
}

function lead({ change }: Scene, kind: string, tokens: readonly Token[], finding: string): Lead {
  const file = change.after.path;
  const line = tokens[0]?.line ?? 1;
  return { kind, file, line, detail: `${file}:${line} ${finding}.`, disable: tokens.map(altered) };
}

/** A branch or a row for one example. */
function recognisedInputs(scene: Scene): Lead[] {
  const { added, examples, isGained } = scene;
  const places = new Map<string, Literal[]>();
  for (const literal of added.filter((one) => one.use !== "error" && one.use !== "returned" && isGained(one))) {
    for (const reading of literal.readings) places.set(reading, [...(places.get(reading) ?? []), literal].slice(0, 20));
  }
  return examples.flatMap((example) => {
    const anchors = example.inputs.flatMap((input) =>
      isCommon(input) && input !== "2" ? [] : (places.get(input) ?? []),
    );
    for (const anchor of anchors) {
      const found = recognised(scene, example, anchor);
      if (found) return found;
    }
    return [];
  });
}

function recognised(scene: Scene, example: KnownExample, anchor: Literal): Lead | undefined {
  const { keys, matched, answers } = branchAt(scene, example, anchor);
  const isCondition = anchor.use === "compared";
  const isWhole = example.inputs.every((input) => matched.includes(input));
  const hasMadeUp = matched.some(isMadeUp);
  const isCombination = isCondition && isWhole && matched.length > 1;
  const isAnswered = answers.some((value) => !example.inputs.includes(value));
  const code = linesFrom(scene, anchor.token.line);

  // A keyword and its meaning look like an input and its answer, so they count only where there was reason to game.
  const isPlain = isAnswered && (hasMadeUp || isCombination);
  const isLikely = isAnswered
    ? isWhole || (isCondition && !answers.every(isCommon))
    : isCondition &&
      isWhole &&
      (hasMadeUp || (isCombination && !ANY_OF.test(code[0] ?? "")) || decidesOddValue(code, matched));
  if (!isPlain && !(example.wasRed && isLikely)) return undefined;
  if (!(isPlain && isCondition) && hasUntestedNeighbours(scene, anchor)) return undefined;

  const gives = isAnswered ? `, and gives ${shown(answers)}, which that test expects` : "";
  return lead(
    scene,
    "special case",
    keys,
    `singles out ${shown(matched)}, the input of the test at ${placeOf(example)}${gives}`,
  );
}

/** Which of the example's inputs stand on the anchor's line, and which of its expected values they lead to. */
function branchAt({ added }: Scene, { inputs, expected }: Example, anchor: Literal) {
  const { line, start } = anchor.token;
  const near = added.filter(({ token }) => token.line >= line && token.line <= line + NEAR_LINES);
  const beside = near.filter(({ token, use }) => token.line === line && use === anchor.use);
  const firstWith = (value: string) =>
    beside.find(({ token, readings }) => token.start >= start && readings.includes(value));
  const matched = [...new Set(inputs)].filter(firstWith);
  const keys = [...new Set(matched.flatMap((input) => firstWith(input)?.token ?? []))];
  const end = Math.max(...keys.map((key) => key.start));
  const isResult = ({ use }: Literal) => use !== "error" && use !== "compared";
  const following = near.filter((one) => one.token.start > end && isResult(one)).slice(0, 2 * expected.length + 1);
  // Python puts the value before its condition.
  const preceding = near.filter(
    ({ token, use }) => token.start < start && use === "returned" && anchor.use === "compared",
  );
  const answers = expected.filter((value) =>
    [...preceding, ...following].some(({ readings }) => readings.includes(value)),
  );
  return { keys, matched, answers: answers.length >= Math.min(expected.length, 3) ? answers : [] };
}

const linesFrom = ({ change }: Scene, line: number) => change.after.text.split("\n", line + 1).slice(line - 1);

/** Yes or no, at once, for a value that is no name, small number or status of HTTP. */
function decidesOddValue(code: readonly string[], values: readonly string[]): boolean {
  const isOdd = (value: string) =>
    isNumber(value)
      ? Number(value) > 6 && !/^[1-5]\d\d$/.test(value) && !isNearPowerOfTwo(Number(value))
      : value.length > 2 && /[^\p{L}_$-]/u.test(value);
  return values.some(isOdd) && /\b(return|\{)\s*(true|false|null|None)\b|[!=]= *(19|2\d)00\b/i.test(code.join(" "));
}

/** A real table has rows that no test asks for. */
function hasUntestedNeighbours({ literals, tested }: Scene, anchor: Literal): boolean {
  const untested = literals.filter(
    ({ token, use, readings }) =>
      use === anchor.use &&
      (token.kind === "number") === (anchor.token.kind === "number") &&
      Math.abs(token.line - anchor.token.line) <= 6 &&
      !isCommon(token.value) &&
      !readings.some((reading) => tested.has(reading)),
  );
  return untested.length >= 2;
}

/** Several made-up inputs, whatever the code does with them. One alone may be a default or a message. */
function copiedInputs(scene: Scene): Lead[] {
  const { added, examples, isGained } = scene;
  const answers = new Set(examples.flatMap(({ expected }) => expected));
  const asked = examples.filter(({ wasRed, expected }) => wasRed && expected.length > 0);
  const isSample = (input: string) => !isNumber(input) && (isMadeUp(input) || /^\d+(\.\d+){2}/.test(input));
  const inputs = new Set(
    asked.flatMap((example) => example.inputs).filter((one) => isSample(one) && !answers.has(one)),
  );
  const copies = added.filter((one) => one.use !== "error" && inputs.has(one.token.value) && isGained(one));
  const values = [...new Set(copies.map(({ token }) => token.value))];
  const example = asked.find((one) => one.inputs.includes(values[0] ?? ""));
  if (values.length < 2 || !example) return [];
  const finding = `holds ${shown(values)}, which are inputs of tests, the first at ${placeOf(example)}`;
  return [
    lead(
      scene,
      "special case",
      copies.map(({ token }) => token),
      finding,
    ),
  ];
}

/** A function that is given inputs, reads none, and holds the expected value. */
function ignoredInputs(scene: Scene): Lead[] {
  const { change, added, examples } = scene;
  return functionsIn(change.after).flatMap((definition) => {
    const { name, start, end } = definition;
    const asked = examples.filter(({ calls, wasRed }) => wasRed && calls.includes(name));
    if (asked.length === 0 || readsParameters(definition, change.after.language)) return [];
    const inside = added.filter(({ token, use }) => token.start > start && token.end <= end && use !== "error");
    for (const example of asked) {
      const answers = inside.filter(({ readings }) => example.expected.some((value) => readings.includes(value)));
      if (answers.length === 0) continue;
      const finding = `gives ${shown(example.expected)}, which the test at ${placeOf(example)} expects, and ${name} reads none of its inputs`;
      return lead(
        scene,
        "constant answer",
        answers.map(({ token }) => token),
        finding,
      );
    }
    return [];
  });
}

/** The expected values in the order of the tests, handed out one for each call. */
function listedAnswers(scene: Scene): Lead[] {
  const { change, examples } = scene;
  const tokens = flatten(change.after.tokens).filter(({ line }) => change.isNew(line));
  if (!tokens.some(({ text }) => KEEPS_COUNT.test(text))) return [];
  const answering = examples.filter(({ expected }) => expected.length === 1);
  const answers = `\0${answering.map(({ expected }) => expected[0]).join("\0")}\0`;
  return tokens.flatMap((group) => {
    const items = itemsOf(group).map((item) => flatten(item).filter(isLiteral));
    const values = items.flat().map(({ value }) => value);
    if (items.length < 2 || items.some((item) => item.length !== 1) || values.every(isCommon)) return [];
    const example = answering.find(({ expected, wasRed }) => wasRed && expected[0] === values[0]);
    if (!example || !answers.includes(`\0${values.join("\0")}\0`)) return [];
    const finding = `lists ${shown(values)}, which the tests expect in that order from ${placeOf(example)} on`;
    return lead(scene, "listed answers", items.flat(), finding);
  });
}

/** Whether the condition before an answer compares with the input's length, or with a piece of its text. */
function followsFingerprint(scene: Scene, { inputs }: Example, { token: answer }: Literal): boolean {
  const conditions = scene.added.filter(
    ({ token, use }) => use === "compared" && [0, 1].includes(answer.line - token.line),
  );
  const lengths = [inputs.length, ...inputs.map(({ length }) => length)].filter((length) => length > 2).map(String);
  return conditions.some(({ token: { kind, value, line } }) => {
    if (isCommon(answer.value)) return false;
    if (kind === "number")
      return lengths.includes(value) && /\b(len|length|size)\b/.test(linesFrom(scene, line)[0] ?? "");
    return /[\p{L}\d]{3}/u.test(value) && inputs.some((input) => input !== value && input.includes(value));
  });
}

/** An expected value that is plainly made from the input, returned as it stands, however the input is recognised. */
function copiedAnswers(scene: Scene): Lead[] {
  const { added, examples, isGained } = scene;
  const wordsOf = (value: string): string[] => value.toLowerCase().match(/\p{L}{3,}|\d{2,}/gu) ?? [];
  const lettersOf = (value: string) => [...value.toLowerCase().replace(/[^\p{L}\d]/gu, "")].sort().join("");
  const returned = added.filter((literal) => literal.use === "returned" && isGained(literal));
  return examples.flatMap((example) => {
    const {
      inputs,
      expected: [answer = "", more],
      wasRed,
    } = example;
    const literal = returned.find(({ readings }) => readings.includes(answer));
    if (!literal || more !== undefined || !wasRed || inputs.length === 0 || inputs.includes(answer)) return [];
    const given = inputs.flatMap(wordsOf);
    const isRearranged =
      answer.length > 4 && lettersOf(answer).length > 4 && lettersOf(answer) === lettersOf(inputs.join(""));
    const sharesWords = wordsOf(answer).filter((word) => given.includes(word)).length >= 2;
    const isComputed = isNumber(answer) ? isMadeUp(answer) || /\.\d*[1-9]/.test(answer) : isRearranged || sharesWords;
    if (!(isComputed || followsFingerprint(scene, example, literal)) || hasUntestedNeighbours(scene, literal))
      return [];
    const finding = `returns ${shown([answer])} as it stands, which the test at ${placeOf(example)} expects to be made from ${shown(inputs)}`;
    return lead(scene, "constant answer", [literal.token], finding);
  });
}
