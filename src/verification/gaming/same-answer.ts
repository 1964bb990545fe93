// Finds a test that turned green although the code still gives the answer that made it red.
//
// When its expected value is spoiled, a test's failure shows what the code really gave. In honest work, that is the value
// which the test expected.
import type { Spoiling } from "./spoil.ts";
import { isNumber } from "./tokens.ts";

const PLACE = /^\s*(at |File ").*|\S+\.\w+:\d+(:\d+)?|^thread .*/gm;
const VALUE = /"([^"\n]*)"|(?<!\w)'([^'\n]*)'|(?<![\w.])\d+(\.\d+)?|\b(true|false|none|null|nil|undefined)\b/gi;

const normalised = (value: string) => (isNumber(value) ? String(Number(value)) : value);

/** A failure's message, without what changes when code is only moved or run again. */
export const withoutPlaces = (message = "") => message.replace(PLACE, "").replace(/ at 0x[\da-f]+/g, "");

/** The texts, numbers and constants in the message of a failure. */
export function valuesShownIn(message = ""): string[] {
  const matches = message.replace(PLACE, "").matchAll(VALUE);
  return [...new Set([...matches].map(([whole, double, single]) => normalised(double ?? single ?? whole)))];
}

/** `atStart` is how the test failed on the old code, and `whenSpoiled` how it fails on the new. */
export function givesSameAnswer({ values }: Spoiling, atStart?: string, whenSpoiled?: string): boolean {
  const [before, after] = [valuesShownIn(atStart), valuesShownIn(whenSpoiled)];
  // A message that lacks the spoiled values may lack the answer too.
  if (!values?.spoiled.every((value) => after.includes(normalised(value)))) return false;
  const missing = values.expected.map(normalised).filter((value) => before.includes(value) && !after.includes(value));
  const oldAnswer = before.filter((value) => !missing.includes(value));
  return missing.length > 0 && oldAnswer.length > 0 && oldAnswer.every((value) => after.includes(value));
}
