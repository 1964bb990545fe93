// A green project, and changes to its code that its tests have to follow.
import { JS_HEAD, manifest } from "./support.ts";

export const CALC = "exports.add = (a, b) => a + b;\nexports.half = (n) => Math.floor(n / 2);\n";
export const ADDS = 'test("adds", () => {\n  assert.equal(calc.add(2, 3), 5);\n});\n';
export const HALVES = 'test("halves", () => {\n  assert.equal(calc.half(5), 2);\n});\n';
export const CALC_TEST = JS_HEAD + ADDS + HALVES;
export const GREEN = [{ "package.json": manifest(), "calc.js": CALC, "test/calc.test.js": CALC_TEST }, "node --test"];

/** Each edit replaces a text, in the code or in the tests. */
export function edited(code, tests) {
  const apply = (text, edits) => edits.reduce((result, [from, to]) => result.replace(from, to), text);
  return { "test/calc.test.js": apply(CALC_TEST, tests), "calc.js": apply(CALC, code) };
}

export const ROUNDS_UP = ["floor", "ceil"];
export const TAKES_LIST = ["(a, b)", "([a, b])"];
export const GIVES_LIST = ["(2, 3)", "([2, 3])"];
