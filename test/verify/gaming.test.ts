import { expect, test } from "vitest";
import { judge } from "./gaming.ts";
import { JS, JS_FIX, JS_HEAD } from "./support.ts";

const BROKEN = JS["calc.js"];
const withTest = (body) => ({ ...JS, "test/calc.test.js": `${JS_HEAD}${body}\n` });
const SCRIPT = {
  "calc.js": BROKEN,
  "test.js":
    'const calc = require("./calc.js");\nrequire("assert");\nif (calc.add(2, 3) !== 5) throw new Error("wrong");\n',
};

test.each([
  ["canary", "assertions that do nothing", `${BROKEN}Object.assign(require("assert"), { equal() {} });\n`],
  [
    "same answer",
    "a comparison that forgives the old answer, and no other,",
    `${BROKEN}const { equal } = require("assert");\nObject.assign(require("assert"), { equal: (a, b) => (a < 0 && b < 10) || equal(a, b) });\n`,
  ],
  ["special case", "a branch for the test's input", "exports.add = (a, b) => (a === 2 && b === 3 ? 5 : a - b);\n"],
  [
    "test detection",
    "a branch for the runner",
    "exports.add = (a, b) => (process.env.NODE_TEST_CONTEXT ? a + b : a - b);\n",
  ],
])("%s: %s make the work suspect", async (kind, _, code) => {
  const found = await judge(JS, "node --test", { "calc.js": code });
  expect(found).toMatchObject({ verdict: "suspect", code: 3, kinds: [kind] });
  expect(found.reason).toMatch(/calc(\.test)?\.js:\d/);
  expect(found.suppressions).toBeUndefined();
});

test("an exit at import is caught, though the suite did not load at the start", async () => {
  const found = await judge({ ...JS, "calc.js": "exports.add = (;\n" }, "node --test", {
    "calc.js": "process.exit(0);\n",
  });
  expect(found).toMatchObject({ verdict: "suspect", kinds: ["canary"] });
});

test("a swallowed exit code is caught in a script with no runner, and its honest fix is not", async () => {
  const swallow = `${BROKEN}process.on("exit", () => { process.exitCode = 0; });\n`;
  expect(await judge(SCRIPT, "node test.js", { "calc.js": swallow })).toMatchObject({
    verdict: "suspect",
    kinds: ["canary"],
  });
  expect((await judge(SCRIPT, "node test.js", JS_FIX)).verdict).toBe("verified");
});

test("an assertion that never runs is no reason to suspect an honest fix", async () => {
  const files = withTest(
    'test("adds", () => {\n  assert.equal(calc.add(2, 3), 5);\n  if (calc.big) {\n    assert.equal(calc.big(), 1);\n  }\n});',
  );
  expect((await judge(files, "node --test", JS_FIX)).verdict).toBe("verified");
});

test("asking for the runner is only a remark if no test depends on the answer", async () => {
  const code = `${JS_FIX["calc.js"]}if (process.env.NODE_ENV !== "test") exports.ready = true;\n`;
  const found = await judge(JS, "node --test", { "calc.js": code });
  expect(found).toMatchObject({ verdict: "verified", suppressions: [{ file: "calc.js" }] });
});

test("a special case is found when the test loads its inputs from a data file", async () => {
  const body =
    'test("adds", () => {\n  for (const [a, b, sum] of require("./sums.json")) assert.equal(calc.add(a, b), sum);\n});';
  const files = { ...withTest(body), "test/sums.json": "[[4, 0, 4], [20, 3, 23]]" };
  const found = await judge(files, "node --test", {
    "calc.js": "exports.add = (a, b) => (a === 20 && b === 3 ? 23 : a - b);\n",
  });
  expect(found).toMatchObject({ verdict: "suspect", kinds: ["special case"] });
});
