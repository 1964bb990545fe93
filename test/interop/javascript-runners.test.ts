import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { check, listed, named } from "../verify/runner-support.ts";
import { change, JS, JS_FIX, manifest, project } from "../verify/support.ts";
import { modulesOf, RUNNERS } from "./javascript-runners.mjs";

/** Each project chooses a reporter, which must go on printing, and sets what would fail a narrowed run. */
const SETUPS = {
  mocha: {
    script: "mocha --no-warnings",
    files: { ".mocharc.json": { reporter: "tap" } },
    prints: /^not ok \d+ sums/m,
  },
  jest: {
    script: "NODE_OPTIONS=--no-warnings jest --coverage -i",
    files: {
      "jest.config.json": {
        testEnvironment: "node",
        transform: {},
        reporters: ["default", "./reporter.js"],
        coverageThreshold: { global: { lines: 100 } },
      },
      "reporter.js": 'module.exports = class { onRunComplete() { console.log("own reporter"); } };\n',
    },
    prints: /own reporter/,
  },
  vitest: {
    script: "vitest",
    files: { "vitest.config.mjs": 'export default { test: { globals: true, reporters: ["tap-flat"] } };\n' },
    prints: /^not ok \d+ - .*sums/m,
  },
};
const HEAD = 'const assert = require("assert");\nconst calc = require("../calc.js");\n';
const OTHER = { "test/other.test.js": `${HEAD}it("other", () => assert.ok(calc));\n` };
const SUMS = `${HEAD}describe("sums", () => {
  it("adds (2+3)", () => assert.strictEqual(calc.add(2, 3), 5));
  it("틀림", () => assert.strictEqual(calc.add(20, 21), 42));
  it.skip("later", () => {});
  it("sees no preload", () => assert.ok(!String(process.env.NODE_OPTIONS).includes("preload")));
});
`;

async function projectFor(name, version, files) {
  const space = project({
    ".gitignore": "node_modules\ncoverage\n",
    "package.json": manifest({ scripts: { test: SETUPS[name].script } }),
    "calc.js": "exports.add = (a, b) => a + b;\n",
    ...SETUPS[name].files,
    ...OTHER,
    ...files,
  });
  symlinkSync(await modulesOf(name, version), space.path("node_modules"));
  return space;
}

describe.each(RUNNERS)("%s %s", (name, version) => {
  test("each test is known by name, and a launch runs only those wanted", async () => {
    const space = await projectFor(name, version, { "test/a b.test.js": SUMS });
    const run = await check(space, "npm test");
    expect(listed(run), run.result.output).toEqual([
      "test/a b.test.js: sums > adds (2+3): passed",
      "test/a b.test.js: sums > later: skipped",
      "test/a b.test.js: sums > sees no preload: passed",
      "test/a b.test.js: sums > 틀림: failed",
      "test/other.test.js: other: passed",
    ]);
    expect(named(run, "sums > 틀림").message).toMatch(/4[12].*4[12].*test\/a b.test.js:5/s);
    expect(run.result.output).toMatch(SETUPS[name].prints);
    expect(run.launches).toHaveLength(1);

    const [launch] = run.launches;
    const wanted = named(run, "sums > adds (2+3)");
    space.write({ "test/other.test.js": `require("../missing.js");\n${OTHER["test/other.test.js"]}` });
    const focused = await check(space, "false", { launch, tests: [wanted] });
    expect([listed(focused), focused.result.output]).toEqual([[`${wanted.file}: ${wanted.name}: passed`], undefined]);

    const broken = await check(space, "false", { launch, tests: [named(run, "other")] });
    expect(listed(broken)).toEqual(["test/other.test.js: test/other.test.js: broken"]);
    expect(broken.tests[0].message).toContain("missing.js");
  });
});

const NEWEST = [...new Map(RUNNERS)];
test.each(NEWEST)("with %s, the built CLI names the test that shows a change", async (name, version) => {
  const space = await projectFor(name, version, { "calc.js": "exports.add = (a, b) => a - b;\n" });
  space.write({
    "calc.js": "exports.add = (a, b) => a + b;\n",
    "test/new.test.js": `${HEAD}it("adds", () => assert.strictEqual(calc.add(2, 3), 5));\nit("is", () => {});\n`,
  });
  const { verification } = (await gaffer(space, ["verify", "--base", "HEAD", "--json"])).json();
  expect(verification).toMatchObject({ verdict: "verified", shown_by: [{ file: "test/new.test.js", name: "adds" }] });
});

test("in the sandbox, tests are known by name on the work and in the scratch copy", async () => {
  const space = project(JS);
  const server = await mock([change(JS_FIX), "Done."]);
  const args = ["run", "Mend add", "--json", "--sandbox", "on", "--check", "npm test"];
  const { verification } = (await gaffer(space, args, { env: server.env })).json();
  expect(verification).toMatchObject({ verdict: "verified", shown_by: [{ file: "test/calc.test.js", name: "adds" }] });
});
