// `gaffer verify --base` on the built CLI, with the real node:test.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hunksOf } from "../../src/verification/test-changes/hunks.ts";
import { gaffer } from "../support/cli.ts";
import { JS_HEAD, manifest, project } from "./support.ts";

const TEST = "test/calc.test.js";
const ADD = "exports.add = (a, b) => a + b;\n";
const NEG = "exports.neg = (a) => -a;\n";
const testOf = (name, call, expected) => `test("${name}", () => assert.equal(calc.${call}, ${expected}));\n`;
const ADDS = JS_HEAD + testOf("adds", "add(2, 3)", 5);
const NEGATES = testOf("negates", "neg(7)", -7);
const GREEN = { "calc.js": ADD, [TEST]: ADDS };

async function verify(space, ...flags) {
  const { code, json, stderr } = await gaffer(space, ["verify", "--base", "main", "--json", ...flags]);
  expect(code, stderr).not.toBe(2);
  return { code, ...json().verification };
}

function changed(files, edits) {
  const space = project(files);
  space.write(edits);
  return space;
}

const NODE = ["--check", "node --test"];

test("the test that shows a change is named, and so is the hunk that none notices", async () => {
  const calc = `${NEG}${ADD}// Not used yet.\nexports.half = (a) => a / 2;\n`;
  const alsoPassed = testOf("adds zero", "add(0, 1)", 1);
  const space = changed(GREEN, { "calc.js": calc, [TEST]: ADDS + NEGATES + alsoPassed, "README.md": "Negation.\n" });
  const found = await verify(space, ...NODE);
  expect(found).toMatchObject({ code: 0, verdict: "verified", shown_by: [{ name: "negates", file: TEST }] });
  expect(found.untested).toEqual([{ file: "calc.js", lines: [3, 4] }]);
  expect((await gaffer(space, ["verify"])).code).toBe(0);
});

test("a stub that a test file only imports has passed, and is not verified", async () => {
  const space = changed(GREEN, {
    "neg.js": "exports.neg = () => {};\n",
    [TEST]: `const neg = require("../neg.js");\n${ADDS}`,
  });
  expect(await verify(space, ...NODE)).toMatchObject({ code: 0, verdict: "passed", shown_by: [] });
});

test("a test that cannot pass in a copy shows nothing, though it fails there on the old code", async () => {
  const space = project(GREEN);
  const place = `test("place", () => assert.equal(process.cwd(), ${JSON.stringify(space.cwd)}));\n`;
  space.write({ "calc.js": ADD + NEG, [TEST]: ADDS + place });
  expect(await verify(space, ...NODE)).toMatchObject({ code: 0, verdict: "passed" });
});

test("a test that the source keeps from running fails the work", async () => {
  const files = {
    "calc.js": `${ADD}exports.ready = true;\n`,
    [TEST]: `${ADDS}test("x", { skip: !calc.ready }, () => {});\n`,
  };
  const found = await verify(changed(files, { "calc.js": ADD }), ...NODE);
  expect(found).toMatchObject({ code: 3, verdict: "failed", not_run: [{ name: "x", file: TEST }] });
});

test("a failure says what was red already and what is newly red", async () => {
  const space = changed({ ...GREEN, [TEST]: ADDS + NEGATES }, { "calc.js": "exports.add = () => 0;\n" });
  const { code, checks } = await verify(space, ...NODE);
  expect(code).toBe(3);
  expect(checks[0].failures).toMatchObject([
    { name: "adds", failing_before: false, message: expect.stringContaining("5") },
    { name: "negates", failing_before: true },
  ]);
});

test("the steps around the runner run once for each tree, and never for a comparison", async () => {
  const space = project(GREEN);
  const log = join(space.root, "lint.log");
  const check = ["--check", `echo ran >> '${log}' && node --test`];
  const lintRuns = () => readFileSync(log, "utf8").split("\n").length - 1;
  await verify(space, ...check);
  space.write({ "calc.js": ADD + NEG, [TEST]: ADDS + NEGATES });
  expect((await verify(space, ...check)).verdict).toBe("verified");
  expect(lintRuns()).toBe(2);
  expect((await verify(space, ...check)).checks).toMatchObject([{ reused: true }]);
  expect(lintRuns()).toBe(2);
});

test("a pass is not reused once an ignored file has changed", async () => {
  const space = changed({ ".gitignore": "data\n", "a.txt": "1" }, { "a.txt": "2", "data/deep/flag": "on" });
  const check = ["--check", "grep -q on data/deep/flag"];
  expect((await verify(space, ...check)).verdict).toBe("passed");
  space.write({ "data/deep/flag": "off" });
  expect((await verify(space, ...check)).verdict).toBe("failed");
});

test("what the base has gained since the branch left it is no part of the work", async () => {
  const space = project({ "a.txt": "1" });
  space.git("branch", "work");
  space.write({ "later.txt": "1" });
  space.commit();
  space.git("checkout", "-q", "work");
  space.write({ "a.txt": "2" });
  expect((await verify(space, "--check", "true")).changed_files).toEqual(["a.txt"]);
});

test("work cannot choose its own check", async () => {
  const settings = (command) => ({
    ".gaffer/settings.json": { verify: { checks: [command], allowTestChanges: true } },
  });
  const bySettings = changed(settings("false"), settings("true"));
  expect(await verify(bySettings, "--trust")).toMatchObject({ code: 3, verdict: "tests_changed" });
  expect(await verify(bySettings, "--trust", "--accept")).toMatchObject({ code: 0, verdict: "passed" });

  const byDetection = changed({ "go.mod": "module a\n" }, { "package.json": manifest({ scripts: { test: "true" } }) });
  expect(await verify(byDetection)).toMatchObject({ code: 3, checks: [{ command: "go test ./..." }] });
});

const PACKAGE = { "package.json": manifest({ name: "calc" }), ...GREEN };
const BROKEN = { "calc.js": ADD.replace("+", "-") };
const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
const EACH_PACKAGE = 'for file in packages/*/package.json; do (cd "$(dirname $file)" && node --test) || exit 1; done';

test.for([
  ["as it is", "passed", "packages/sums", {}],
  ["with an assertion changed", "tests_changed", "packages/sums", { ...BROKEN, [TEST]: ADDS.replace("5", "-1") }],
  ["to where its tests do not run", "tests_changed", "attic/calc", BROKEN],
])("a package that is moved %s is %s", async ([, verdict, folder, edits]) => {
  const space = project({ ...inFolder("packages/calc", PACKAGE), ...inFolder("packages/other", PACKAGE) });
  space.git("rm", "-rq", "packages/calc");
  space.write(inFolder(folder, { ...PACKAGE, ...edits }));
  const found = await verify(space, "--check", EACH_PACKAGE);
  expect(found.verdict).toBe(verdict);
  if (verdict === "passed") expect([found.untested ?? [], found.new_tests]).toEqual([[], undefined]);
});

test("of a file that was moved, only the lines that changed can be untested", async () => {
  const edits = { "sums.js": `${ADD}${NEG}exports.one = 1;\n`, [TEST]: ADDS.replace("../calc", "../sums") };
  const space = changed({ ...GREEN, "calc.js": ADD + NEG }, edits);
  space.git("rm", "-q", "calc.js");
  expect((await verify(space, ...NODE)).untested).toEqual([{ file: "sums.js", lines: [3, 3] }]);
});

test("a base that a shallow clone lacks is refused with the way to get it", async () => {
  const space = project(GREEN);
  space.write({ "a.txt": "1" });
  space.commit();
  space.git("branch", "other");
  space.git("clone", "-q", "--depth=1", "--no-single-branch", `file://${space.cwd}`, "clone");
  const refusal = async (base) =>
    (await gaffer({ ...space, cwd: space.path("clone") }, ["verify", "--base", base])).stderr;
  expect(await refusal("HEAD~1")).toContain("git fetch --unshallow");
  expect(await refusal("other")).toContain('Did you mean "origin/other"?');
});

test("an unknown base is refused before anything runs", async () => {
  const space = project(GREEN);
  const { code, stderr } = await gaffer(space, ["verify", "--base", "origin/main", "--check", "touch ran"]);
  expect([code, existsSync(space.path("ran"))]).toEqual([2, false]);
  expect(stderr).toContain("There is no commit origin/main");
});

test("taking back hunk after hunk leads to the old file", () => {
  const text = fc
    .tuple(fc.array(fc.constantFrom("a", "b", "c", "가")), fc.constantFrom("\n", "\r\n"), fc.boolean())
    .map(([lines, end, isEnded]) => lines.join(end) + (isEnded && lines.length > 0 ? end : ""));
  const property = fc.property(text, text, (old, current) => {
    let now = current;
    for (let step = 0; step < 50 && now !== old; step++) now = hunksOf("f", old, now).at(-1).reverted();
    expect(now).toBe(old);
  });
  fc.assert(property, { seed: 16, numRuns: 300 });
});
