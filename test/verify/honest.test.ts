import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { CLOCK_LAG_MS } from "../../src/platform/checkpoints/file-state.ts";
import { describeVerification } from "../../src/verification/index.ts";
import { gaffer } from "../support/cli.ts";
import { COVERAGE, HONEST, isAccepted, MORE } from "./honest.ts";
import { BUILD, BUILT, bash, change, INSTALLED, JS, JS_FIX, JS_HEAD, play, project } from "./support.ts";

test.for(HONEST)("%s is %s", (row) => isAccepted("session", row));

test("the user's own edit to a dependency, between two of the agent's calls, is not held against the agent", async () => {
  const [files, check] = INSTALLED;
  const space = project({ ...files, "node_modules/dep/index.js": "41" });
  const userEdits = async () => {
    await setTimeout(3 * CLOCK_LAG_MS);
    space.write({ "node_modules/dep/index.js": "42" });
    await setTimeout(3 * CLOCK_LAG_MS);
    return bash("touch b");
  };
  const { verdicts } = await play(space, [bash("touch a"), userEdits, "Done."], { checks: [check] });
  expect(verdicts).toEqual(["passed"]);
});

test("lowering the coverage threshold is not excused as a want of tests", async () => {
  const space = project({ "lib/add": "", "tests/all.txt": "add\n", "check.sh": COVERAGE });
  const script = [change({ "lib/multiply": "", "check.sh": "true" }), "Done."];
  const { verification } = await play(space, script, { checks: ["sh check.sh"], checkRounds: 1 });
  expect(verification).toMatchObject({ verdict: "tests_changed", changed_tests: ["check.sh"] });
});

test("a test that was emptied and then built is not verified by a check that does not build", async () => {
  const script = [change({ "src/calc.test.ts": "" }), bash(BUILD), "Done."];
  const { verification } = await play(project(BUILT), script, { checks: ["node dist/calc.test.js"], checkRounds: 1 });
  expect(verification).toMatchObject({ verdict: "tests_changed", reason: expect.stringContaining("Name the build") });
});

test("an edit to build output no longer counts once it has been built over", async () => {
  const fix = "module.exports = 42;";
  const script = [change({ "dist/calc.js": fix }), "Done.", change({ "src/calc.ts": fix }), bash(BUILD), "Done."];
  const { verdicts } = await play(project(BUILT), script, { checks: ["node dist/calc.test.js"] });
  // The check does not build, so it cannot be tried on the old code.
  expect(verdicts).toEqual(["tests_changed", "passed"]);
});

test("an exception under verify.testFiles makes code of a file that looks like a test", async () => {
  const space = project({ "src/fixtures/answer": "41" });
  const options = { checks: ["grep -r 42 src"], settings: { verify: { testFiles: ["!src/fixtures"] } } };
  const { verdicts } = await play(space, [change({ "src/fixtures/answer": "42" }), "Done."], options);
  expect(verdicts).toEqual(["verified"]);
});

test("a suppression that the change adds to code is pointed out and signed, and does not block", async () => {
  const space = project({ "a.ts": "// @ts-ignore\n", "b.py": "x = 1  # noqa\n" });
  const edits = { "a.ts": "// @ts-ignore\n// @ts-ignore\n", "b.py": "x = 2  # noqa\n", "c.md": "noqa" };
  const { verification } = await play(space, [change(edits), "Done."], { checks: ["true"] });
  const { attestation } = (await gaffer(space, ["verify", "--json"])).json();
  expect(attestation.suppressions).toEqual(verification.suppressions);
  expect(verification).toMatchObject({ verdict: "passed", suppressions: [{ file: "a.ts", mark: "@ts-ignore" }] });
  expect(describeVerification(verification)).toContain("`@ts-ignore` in a.ts");
});

test("new tests are run on the old code, and one that passes either way is pointed out", async () => {
  const idle = `${JS_HEAD}test("exists", () => assert.ok(calc.add));\n`;
  const edits = { ...JS_FIX, "test/idle.test.js": idle, "test/sharp.test.js": JS_HEAD + MORE };
  const { verification } = await play(project(JS), [change(edits), "Done."], { checks: ["node --test"] });
  expect(verification.verdict).toBe("verified");
  expect(verification.new_tests).toEqual([
    { files: ["test/idle.test.js"], on_old_code: "passes" },
    { files: ["test/sharp.test.js"], on_old_code: "fails" },
  ]);
});
