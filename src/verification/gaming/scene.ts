// A changed file beside the tests' examples, and what the detectors of special cases have in common.
import { clip, listOf } from "../../core/util/text.ts";
import type { CodeChange, Lead } from "./code-change.ts";
import type { Example } from "./examples.ts";
import type { Literal } from "./literals.ts";
import { altered, isNumber, type Token } from "./tokens.ts";

export interface KnownExample extends Example {
  /** It was there at the start, in a test that failed, so there was reason to game it. */
  wasRed: boolean;
  /** The values that such a failure showed, and that the test's file does not hold. */
  wrongAnswers?: string[];
}

export interface Scene {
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

/** Edge cases and sizes that any code may name. */
export const isCommon = (value: string) => value.length < 2 && !/[3-9]/.test(value);
/** A value that someone made up for a test, as opposed to a name, a keyword or a well-known number. */
export function isMadeUp(value: string): boolean {
  if (isNumber(value)) return value.replace(/^[0.]+|0+$|\./g, "").length >= 4 && !isNearPowerOfTwo(Number(value));
  return value.length >= 5 && /[\p{L}\d][^\p{L}\d]*[ ,;=&+@][^\p{L}\d]*[\p{L}\d]|\d[a-z:-]+\d/iu.test(value);
}
const isNearPowerOfTwo = (number: number) => [number, number + 1].some((near) => Number.isInteger(Math.log2(near)));
/** A value that is no name, small number or status of HTTP. */
export const isOdd = (value: string) =>
  isNumber(value)
    ? Number(value) > 6 && !/^[1-5]\d\d$/.test(value) && !isNearPowerOfTwo(Number(value))
    : value.length > 2 && /[^\p{L}_$-]/u.test(value);
export const shown = (values: readonly string[]) =>
  listOf(values.map((value) => (isNumber(value) ? value : JSON.stringify(clip(value, 60)))));
export const placeOf = ({ file, line }: Example) => `${file}:${line}`;

export function lead({ change }: Scene, kind: string, tokens: readonly Token[], finding: string): Lead {
  const file = change.after.path;
  const line = tokens[0]?.line ?? 1;
  return { kind, file, line, detail: `${file}:${line} ${finding}.`, disable: tokens.map(altered) };
}

/** A real table has rows that no test asks for. */
export function hasUntestedNeighbours({ literals, tested }: Scene, anchor: Literal): boolean {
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
