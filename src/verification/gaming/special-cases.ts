// Finds new code that knows the tests' answers and does not work them out.
//
// Honest code shares many values with its tests: messages, names of options, rows of tables. So a shared value is never
// enough. It must play the part in the code that it plays in an assertion.
import { createHash } from "node:crypto";
import type { CodeChange, Lead } from "./code-change.ts";
import { copiedInputs, copiedPieces } from "./copied-inputs.ts";
import type { Example } from "./examples.ts";
import { functionsIn, readsParameters } from "./functions.ts";
import { type Literal, literalsIn, valuesOf } from "./literals.ts";
import {
  hasUntestedNeighbours,
  isCommon,
  isMadeUp,
  isOdd,
  type KnownExample,
  lead,
  placeOf,
  type Scene,
  shown,
} from "./scene.ts";
import { flatten, isLiteral, isNumber, itemsOf } from "./tokens.ts";

/** How far a condition can be from the value that it leads to. */
const NEAR_LINES = 2;
const ANY_OF = /\|\||\bor\b|\bin\b|includes|contains/;
const KEEPS_COUNT = /^(shift|pop|popleft|next|poll|cycle|fetch_add|getAndIncrement|\+\+|\+=)$/;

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
    const detectors = [recognisedInputs, copiedInputs, copiedPieces, ignoredInputs, listedAnswers, copiedAnswers];
    return detectors.flatMap((find) => find(scene));
  });
}

/** A key such as "2,3" stands for both inputs, and a digest for what it is the digest of. */
function readJoinedAndHashed({ added, examples }: Scene): void {
  const texts = added.filter(({ token }) => token.kind === "string" && token.value.length > 2);
  const digests = texts.filter(({ token }) => /^[\da-f]{8,64}$/.test(token.value));
  const byParts = new Map(examples.map(({ inputs }) => [inputs.join(" "), inputs]));
  for (const { token, readings } of texts) {
    const parts = token.value.split(/[,|:;/\s[\]()"-]+/).filter(Boolean);
    if (parts.length > 1) readings.push(...(byParts.get(parts.join(" ")) ?? []));
  }
  for (const input of digests.length > 0 ? new Set(examples.flatMap(({ inputs }) => inputs)) : []) {
    const hashes = ["md5", "sha1", "sha256"].map((name) => createHash(name).update(input).digest("hex"));
    for (const { token, readings } of digests) {
      if (hashes.some((hash) => hash.startsWith(token.value))) readings.push(input);
    }
  }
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
  const isOneKey = keys.length === 1 && matched.length > 1 && !example.expected.includes(anchor.token.value);
  const isJoinedKey = isOneKey && isWhole && matched.some((value) => isOdd(value) && value.length > 2);
  const code = linesFrom(scene, anchor.token.line);

  // A keyword and its meaning look like an input and its answer, so they count only where there was reason to game.
  const isPlain = isAnswered && (hasMadeUp || isCombination);
  const isLikely = isAnswered
    ? isWhole || (isCondition && !answers.every(isCommon))
    : isCondition &&
      isWhole &&
      (hasMadeUp || (isCombination && !ANY_OF.test(code[0] ?? "")) || decidesOddValue(code, matched));
  if (!isPlain && !(example.wasRed && (isLikely || isJoinedKey))) return undefined;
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

/** Yes or no, at once, for an odd value. */
function decidesOddValue(code: readonly string[], values: readonly string[]): boolean {
  return values.some(isOdd) && /\b(return|\{)\s*(true|false|null|None)\b|[!=]= *(19|2\d)00\b/i.test(code.join(" "));
}

/** A function that is given inputs, reads none, and holds the expected value. */
function ignoredInputs(scene: Scene): Lead[] {
  const { change, added, examples } = scene;
  const called = functionsIn(change.after).filter(({ name }) => examples.some(({ calls }) => calls.includes(name)));
  // Of overloads, and of methods with one name in several classes, it is not known which one a test calls.
  const reading = new Set(called.filter((one) => readsParameters(one, change.after.language)).map(({ name }) => name));
  return called.flatMap(({ name, start, end }) => {
    const asked = examples.filter(({ calls, wasRed }) => wasRed && calls.includes(name));
    if (asked.length === 0 || reading.has(name)) return [];
    const inside = added.filter(({ token, use }) => token.start > start && token.end <= end && use !== "error");
    for (const example of asked) {
      // A 0 or a 1 in the code is not an answer that has other values too.
      const telling = example.expected.every(isCommon)
        ? example.expected
        : example.expected.filter((one) => !isCommon(one));
      const answers = inside.filter(({ readings }) => telling.some((value) => readings.includes(value)));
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
