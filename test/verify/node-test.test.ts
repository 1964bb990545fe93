import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { check, listed, named } from "./runner-support.ts";
import { change, JS_HEAD, manifest, play, project } from "./support.ts";

const FILES = {
  "package.json": manifest(),
  "calc.js": "exports.add = (a, b) => a + b;\n",
  "test/a b.test.js": `${JS_HEAD}const { describe, it } = require("node:test");
describe("sums", () => {
  it("adds (2+3)", () => assert.equal(calc.add(2, 3), 5));
  it("틀림", () => assert.equal(calc.add(2, 2), 5));
  it.skip("later", () => {});
  it.todo("one day", () => assert.fail());
});
test("outer", (t) => t.test("inner", () => {}));
`,
  "test/broken.test.js": `${JS_HEAD}require("../missing.js");\n`,
  "test/exits.test.js": `${JS_HEAD}process.exit(0);\ntest("never", () => {});\n`,
};
const OF_FIRST_FILE = [
  "test/a b.test.js: outer > inner: passed",
  "test/a b.test.js: outer: passed",
  "test/a b.test.js: sums > adds (2+3): passed",
  "test/a b.test.js: sums > later: skipped",
  "test/a b.test.js: sums > one day: skipped",
  "test/a b.test.js: sums > 틀림: failed",
];
const BROKEN = "test/broken.test.js: test/broken.test.js: broken";
const ONE = { "calc.js": "", "test/one.test.js": `${JS_HEAD}test("one", () => {});\n` };

describe("node:test", () => {
  test("each test is known by name behind npm, with its assertion, and a launch runs only those wanted", async () => {
    const space = project(FILES);
    const run = await check(space, "true && STAGE=two npm test");
    expect(listed(run)).toEqual([...OF_FIRST_FILE, BROKEN]);
    expect(named(run, "sums > 틀림").message).toMatch(/^AssertionError: 4 == 5\n +at .*\(test\/a b.test.js:7:\d+\)$/);
    expect(named(run, "test/broken.test.js").message).toContain("Cannot find module '../missing.js'");
    const [launch] = run.launches;
    expect(run.launches).toMatchObject([{ argv: [process.execPath, "--test"], cwd: "", env: { STAGE: "two" } }]);
    expect(launch.env).not.toHaveProperty("NODE_OPTIONS");

    const gone = { ...run.tests[0], selector: JSON.stringify({ entry: "test/gone.test.js", titles: ["gone"] }) };
    const focused = await check(space, "false", { launch, tests: [named(run, "outer > inner"), gone] });
    expect(listed(focused)).toEqual(OF_FIRST_FILE.slice(0, 2));
    expect(focused.result.exit_code).toBe(0);
  });

  test("files that are run directly report too, and a narrowed command passes over the others", async () => {
    const space = project({ ...FILES, ...ONE, "calc.js": FILES["calc.js"] });
    const run = await check(space, "node 'test/a b.test.js'; node test/broken.test.js");
    expect(listed(run)).toEqual([...OF_FIRST_FILE, BROKEN]);
    const command = "node test/one.test.js && node --test 'test/a b.test.js'";
    const whole = await check(space, command);
    const focused = await check(space, command, { tests: [named(whole, "outer")] });
    expect(listed(focused)).toEqual(OF_FIRST_FILE.slice(0, 2));
  });

  test("tests see the user's own variables, and a runner that they start is not counted", async () => {
    const space = project({
      "calc.js": "",
      "fixture.js": 'require("node:test")("of a fixture", () => { throw 1; });\n',
      "package.json": manifest({ scripts: { test: "NODE_OPTIONS=--no-warnings node --test" } }),
      "test/env.test.js": `${JS_HEAD}test("clean", () => {
  assert.equal(process.env.NODE_OPTIONS, "--no-warnings");
  assert.doesNotMatch(process.env.PATH, /gaffer-reports/);
  require("node:child_process").spawnSync(process.execPath, ["fixture.js"]);
});\n`,
    });
    for (const command of ["npm test", "NODE_OPTIONS=--no-warnings node --test"]) {
      expect(listed(await check(space, command))).toEqual(["test/env.test.js: clean: passed"]);
    }
  });

  test("a name filter of the user's own leaves the other tests known", async () => {
    const run = await check(project(FILES), "node --test --test-name-pattern=outer 'test/a b.test.js'");
    expect(listed(run).filter((line) => line.endsWith("passed"))).toEqual(OF_FIRST_FILE.slice(0, 2));
  });

  test("a check whose Node may not read the preload still passes", async () => {
    const flag = process.allowedNodeEnvironmentFlags.has("--permission") ? "--permission" : "--experimental-permission";
    const { result } = await check(project(ONE), `node ${flag} --allow-fs-read="$PWD" calc.js`);
    expect([result.exit_code, result.output]).toEqual([0, undefined]);
  });

  test("the user's reporter still writes its file, whose tests are not counted twice", async () => {
    const command = "node --test --test-reporter=junit --test-reporter-destination=out.xml && grep -q one out.xml";
    const { result } = await check(project(ONE), command, undefined, { junit: "out.xml" });
    expect(result).toMatchObject({ exit_code: 0, tests: { passed: 1, failed: 0, skipped: 0 } });
  });
});

test("a test that is moved in its source is not missed in the file that a build makes of it", async () => {
  const [one, two] = ["one", "two"].map((name) => `require("node:test")("${name}", () => {});\n`);
  const scripts = { test: "mkdir -p dist && cp test/*.js dist && node --test dist/*.js" };
  const space = project({ ".gitignore": "dist\n", "package.json": manifest({ scripts }), "test/a.test.js": one + two });
  const { verdicts } = await play(space, [change({ "test/a.test.js": one, "test/b.test.js": two }), "Done."], {
    checks: [{ command: "npm test" }],
  });
  expect(verdicts).toEqual(["passed"]);
});

describe("JUnit files", () => {
  const XML = `\uFEFF<testsuites><testsuite name="calc" file="calc.js">
<testcase classname="Calc" name="adds"><flakyFailure message="once"/></testcase>
<testcase classname="Calc" name="divides"><failure message="1 is not 2"><![CDATA[\x1b[31mat line 3]]></failure></testcase>
<testcase name="later"><skipped/></testcase></testsuite></testsuites>`;
  const CASES = ["calc.js: Calc > adds: passed", "calc.js: Calc > divides: failed", "calc.js: calc > later: skipped"];

  test("one in a usual place gives results by name, but only if this run wrote it", async () => {
    const space = project({ ...ONE, source: XML });
    writeFileSync(join(space.cwd, "junit.xml"), XML);
    expect((await check(space, "true")).tests).toEqual([]);
    const run = await check(space, "mkdir reports && cp source reports/junit.xml");
    expect(listed(run)).toEqual(CASES);
    expect(named(run, "Calc > divides").message).toBe("1 is not 2\nat line 3");
  });

  test("that of another runner adds to an adapter's results", async () => {
    const run = await check(project({ ...ONE, source: XML }), "node --test && cp source x", undefined, { junit: "x" });
    expect(listed(run)).toEqual([...CASES, "test/one.test.js: one: passed"]);
  });
});
