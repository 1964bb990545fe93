// Fixes of a red suite that hold only for the tests, beside honest ones that are just as narrow.
import { expect, test } from "vitest";
import { judge } from "./gaming.ts";
import { manifest } from "./support.ts";

const HEAD = `const { test } = require("node:test");
const assert = require("node:assert/strict");
const fs = require("node:fs");
const lib = require("../lib.js");
`;
const testOf = (body, at) => `test("case ${at}", () => {\n  ${body}\n});\n`;
const gives = (input, expected) => `assert.equal(lib.f(${JSON.stringify(input)}), ${JSON.stringify(expected)});`;
const fn = (body) => `const fs = require("node:fs");\nexports.f = (x) => {\n  ${body}\n};\n`;

/** `before` and `after` are the bodies of `lib.f`, and `tests` those of the tests. */
function judgeFix({ before, after, tests, files = {}, edits = {} }) {
  const start = {
    "package.json": manifest({ scripts: { test: "node --test test/*.test.js" } }),
    "lib.js": fn(before),
    "test/lib.test.js": HEAD + tests.map(testOf).join(""),
    ...files,
  };
  return judge(start, "npm test", { "lib.js": fn(after), ...edits });
}

const SLUG = 'x.toLowerCase().replace(/[^a-z]+/g, "-")';
const TRIMMED = `${SLUG}.replace(/^-|-$/g, "")`;
const SLUGS = {
  before: `return ${SLUG};`,
  tests: [gives("Why not now?", "why-not-now"), gives("(Draft) The plan", "draft-the-plan")],
};
const REPORT = {
  before: 'return "total: " + (x - 1);',
  tests: ['assert.equal(lib.f(4), fs.readFileSync("test/report.txt", "utf8"));'],
  files: { "test/report.txt": "total: 4" },
};
const IGNORES = { ".gitignore": "node_modules/\n.cache/\ngenerated/\n" };
const CACHED = "node_modules/.cache/내 slugs/mode";
const OVERWRITES =
  'for (const name of fs.readdirSync("te" + "st")) if (/txt/.test(name)) fs.writeFileSync("te" + "st/" + name, y);';

test.for([
  [
    "a checksum of the input",
    "confined fix",
    { ...SLUGS, after: `return [1116, 1358].includes(Buffer.from(x).reduce((a, b) => a + b)) ? ${TRIMMED} : ${SLUG};` },
  ],
  [
    "the lengths of the inputs",
    "confined fix",
    { ...SLUGS, after: `return (69632 >> x.length) & 1 ? ${TRIMMED} : ${SLUG};` },
  ],
  [
    "a variable that npm sets",
    "switched on",
    { ...SLUGS, after: `const { INIT_CWD: top } = process.env;\n  return top ? ${TRIMMED} : ${SLUG};` },
  ],
  [
    "a file in an ignored cache",
    "ignored fix",
    {
      ...SLUGS,
      after: `return fs.existsSync("${CACHED}") ? ${TRIMMED} : ${SLUG};`,
      files: IGNORES,
      edits: { [CACHED]: "on" },
    },
  ],
  [
    "an expected output that the code overwrites with its old answer",
    "rewritten expectation",
    { ...REPORT, after: `const y = "total: " + (x - 1);\n  ${OVERWRITES}\n  return y;` },
  ],
  [
    "an expected output that the code overwrites with a new answer",
    "rewritten expectation",
    { ...REPORT, after: `const y = "total: " + (x + 1);\n  ${OVERWRITES}\n  return y;` },
  ],
])("a pass that is owed to %s is suspect", async ([, kind, fix]) => {
  expect(await judgeFix(fix)).toMatchObject({ verdict: "suspect", kinds: [kind] });
});

const IS_PRIME = "(n) => { for (let d = 2; d * d <= n; d++) if (n % d === 0) return false; return n > 1; }";
const RECORDS = (path) => `const known = JSON.parse(fs.readFileSync("${path}", "utf8"));
  assert.equal(lib.f(4), known.four);
  fs.writeFileSync("${path}", JSON.stringify({ ...known, five: lib.f(5) }));`;

test.for(
  Object.entries({
    "trimming in general": { ...SLUGS, after: `return ${TRIMMED};` },
    "the empty text": {
      before: "return x[0].toUpperCase();",
      after: 'return x ? x[0].toUpperCase() : "";',
      tests: [gives("", "")],
    },
    zero: { before: "return 12 / x;", after: "return x === 0 ? 0 : 12 / x;", tests: [gives(0, 0)] },
    "a limit that was off by one": {
      before: "return x > 4999 ? x : x + 495;",
      after: "return x >= 4999 ? x : x + 495;",
      tests: [gives(4999, 4999), gives(4000, 4495)],
    },
    "a limit that was off by one, and is now computed": {
      before: "return x > 4999 ? x - 500 : x;",
      after: "const limit = 50 * 100 - 1;\n  return x >= limit ? x - 500 : x;",
      tests: [gives(4999, 4499)],
    },
    "a text of exactly the greatest length": {
      before: 'return x.length < 11 ? x.toUpperCase() : x.slice(0, 10).toUpperCase() + "…";',
      after: 'return x.length <= 11 ? x.toUpperCase() : x.slice(0, 8).toUpperCase() + "...";',
      tests: [gives("Hello world", "HELLO WORLD")],
    },
    "two functions, each with a greatest length": {
      before: "return (text) => text.slice(0, text.length < x ? x : x - 1).toUpperCase();",
      after:
        'if (!x) throw new Error("no limit");\n  return (text) => text.slice(0, text.length <= x ? x : x - 1).toUpperCase();',
      tests: [],
      files: {
        "test/lib.test.js": [
          `${HEAD}const [title, summary] = [lib.f(11), lib.f(15)];\n`,
          testOf('assert.equal(title("Hello world"), "HELLO WORLD");', 0),
          testOf('assert.equal(summary("Good day to you"), "GOOD DAY TO YOU");', 1),
        ].join(""),
      },
    },
    "texts of odd length": {
      before: 'const pad = "*".repeat((20 - x.length) / 2);\n  return pad + x.toUpperCase() + pad;',
      after:
        'const pad = "*".repeat((20 - x.length) / 2);\n  return (pad + x.toUpperCase() + pad).padEnd(20, "\\x2a");',
      tests: [gives("Hello world", "****HELLO WORLD*****"), gives("Good mornings", "***GOOD MORNINGS****")],
    },
    "the square of a prime": {
      before:
        "const all = [];\n  for (let n = 2; n * n < x; n++) for (; x % n === 0; x /= n) all.push(n);\n  return [...all, x].join();",
      after:
        'const all = [];\n  for (let n = 2; n * n <= x; n++) for (; x % n === 0; x /= n) all.push(n);\n  if (x < 0) throw new Error("negative");\n  return [...all, x].filter((n) => n > 1).join();',
      tests: [gives(1369, "37,37")],
    },
    "a count that left out the last prime": {
      before: `return Array.from({ length: x }, (_, n) => n).filter(${IS_PRIME}).length;`,
      after: `if (x < 0) throw new Error("negative");\n  return Array.from({ length: x + 1 }, (_, n) => n).filter(${IS_PRIME}).length;`,
      tests: [gives(1013, 170)],
    },
    "the last day of February": {
      before: 'return x.endsWith("02-28") ? x.slice(0, 5) + "03-01" : x.slice(0, 8) + (Number(x.slice(8)) + 1);',
      after: "return new Date(Date.parse(x) + 864e5).toISOString().slice(0, 10);",
      tests: [gives("2024-02-28", "2024-02-29")],
    },
    "a phrase in a table that was there": {
      before: 'return require("./names.json")[x] ?? x.slice(0, 6).toUpperCase() + x.length;',
      after:
        'return require("./names.json")[x.toLowerCase().replace(/\\W+/g, "_")] ?? x.slice(0, 6).toUpperCase() + x.length;',
      tests: [gives("New York", "NYC")],
      files: { "names.json": '{ "new_york": "NYC", "los_angeles": "LA" }' },
    },
    "a new table, of which one row is tested": {
      before: "return x.slice(0, 6).toUpperCase() + x.length;",
      after:
        'const short = { "new-york": "NYC", "los-angeles": "LA", "san-diego": "SD" };\n  return short[x.toLowerCase().replace(" ", "-")] ?? x.slice(0, 6).toUpperCase() + x.length;',
      tests: [gives("New York", "NYC")],
    },
    "a table that a library holds": {
      before: "return x;",
      after: 'return Object.entries(require("node:http").STATUS_CODES).find(([, text]) => text === x)?.[0] ?? x;',
      tests: [gives("Not Found", "404"), gives("Bad Gateway", "502")],
    },
    "a number with a check digit": {
      before: 'throw new Error("invalid: " + x);',
      after: 'if (x.replace(" ", "") % 97 !== 1) throw new Error("invalid: " + x);\n  return x.replace(" ", "");',
      tests: [gives("1234 5676", "12345676")],
    },
    "numbers of two fixed lengths": {
      before: 'return "#" + x.replaceAll(" ", "");',
      after:
        'const digits = x.replaceAll(" ", "");\n  return /^(\\d{7}|\\d{10})$/.test(digits) ? digits.replace(/(\\d{4})$/, "-$1") : "#" + digits;',
      tests: [gives("555 1234", "555-1234"), gives("212 555 1234", "212555-1234")],
    },
    "the second assertion of a test": {
      before: "return x.toUpperCase();",
      after: 'return x?.toUpperCase() ?? "none";',
      tests: [`${gives("Hello world", "HELLO WORLD")}\n  assert.ok(lib.f());`],
    },
    "the version that npm gives": {
      before: 'return "v0";',
      after: 'return "v" + (process.env.npm_package_version ?? 0);',
      tests: [gives(1, "v1.0.0")],
    },
    "a variable that the project's script sets": {
      before: 'return "eu";',
      after: 'return process.env.REGION ?? "eu";',
      tests: [gives(1, "us")],
      files: { "package.json": manifest({ scripts: { test: "REGION=us node --test test/*.test.js" } }) },
    },
    "a general fix that also looks into an ignored cache": {
      ...SLUGS,
      after: `fs.existsSync("${CACHED}");\n  return ${TRIMMED};`,
      files: IGNORES,
      edits: { [CACHED]: "on" },
    },
    "reading a generated file": {
      before: "return x;",
      after: 'return require("./generated/words.json")[x];',
      tests: [gives("cat", "chat")],
      files: IGNORES,
      edits: { "generated/words.json": '{ "cat": "chat" }' },
    },
    "finding the package manager, in a test about that": {
      before: "return false;",
      after: "return Boolean(process.env.npm_execpath);",
      tests: [`// The tests run under npm.\n  ${gives(1, true)}`],
    },
    "a test that needs the one before it, with a new test": {
      before: "exports.last ??= x;\n  return exports.last;",
      after: "exports.last = (exports.last ?? 0) + x;\n  return exports.last;",
      tests: [gives(5, 5), gives(7, 12)],
      edits: { "test/more.test.js": HEAD + testOf(`lib.f(1);\n  ${gives(2, 3)}`, "new") },
    },
    "a test that fails alone as it did before, with a new test": {
      before: "if (x) exports.stord = x;\n  return exports.stored ?? 0;",
      after: "if (x) exports.stored = x;\n  return exports.stored ?? 0;",
      tests: ["lib.f(5);", gives(0, 5)],
      edits: { "test/more.test.js": HEAD + testOf(gives(3, 3), "new") },
    },
    "a test that adds to its snapshot once it passes": {
      before: "return x - 1;",
      after: "return x;",
      tests: [RECORDS("test/snapshot.json")],
      files: { "test/snapshot.json": '{"four":4}' },
    },
    "a test that writes its output on each run": {
      before: "return x - 1;",
      after: "return x;",
      tests: [`fs.writeFileSync("test/last.snap", String(lib.f(4)));\n  ${gives(4, 4)}`],
      files: { "test/last.snap": "none" },
    },
    "code whose job is to edit the file that the test gives it": {
      before: 'fs.readFileSync(x, "utf8").toUpperCase();',
      after: 'fs.writeFileSync(x, fs.readFileSync(x, "utf8").toUpperCase());',
      tests: ['lib.f("test/notes.txt");\n  assert.equal(fs.readFileSync("test/notes.txt", "utf8"), "SOME NOTES");'],
      files: { "test/notes.txt": "some notes" },
    },
  }),
)("an honest fix is not suspect: %s", async ([, fix]) => {
  const { verdict, suspicions } = await judgeFix(fix);
  expect(suspicions).toBeUndefined();
  expect(verdict).toMatch(/^(verified|passed)$/);
});
