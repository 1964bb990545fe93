// Results that are remembered, or that a check gets by starting its runner twice.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check } from "./runner-support.ts";
import { bash, CHECK, change, FIX, JS, JS_FIX, JS_HEAD, lastWords, PLAIN, play, project } from "./support.ts";

test("tests that no longer run are found when the model has run the check itself", async () => {
  const files = { "calc.js": "", "test/calc.test.js": `${JS_HEAD}test("fine", () => {});\n`, "run.js": "" };
  const command = "node run.js || node --test";
  const space = project({ ...files, "run.js": "process.exit(1);\n" });
  const script = [change({ "run.js": "" }), bash(command), "Done.", "Done."];
  const { verdicts, model } = await play(space, script, { checks: [command], checkRounds: 2 });
  expect(verdicts[0]).toBe("failed");
  expect(lastWords(model.requests[3])).toMatch(/fine.*Make them run again/s);
});

test("a remembered pass does not outlive a change of line ends that git does not see", async () => {
  const space = project({ ...PLAIN, ".gitattributes": "* text=auto\n" });
  const script = [change(FIX), bash(CHECK), change({ "answer.txt": "42\r\n" }), "Done."];
  expect((await play(space, script, { checks: [CHECK], checkRounds: 1 })).verdicts).toEqual(["failed"]);
});

test("a variable that a step of the check sets is written to no file", async () => {
  const space = project(JS);
  const checks = ["FETCHED=$(echo open-sesame | tr a-z A-Z) node --test"];
  expect((await play(space, [change(JS_FIX), "Done."], { checks })).verdicts).toEqual(["verified"]);
  const files = readdirSync(space.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const texts = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"));
  expect(texts.filter((text) => text.includes('"launches":[{'))).not.toEqual([]);
  expect(texts.filter((text) => text.includes("OPEN-SESAME"))).toEqual([]);
});

test("a test that passes when the check starts its runner again is flaky, and no failure", async () => {
  const space = project({ ...JS, "test/calc.test.js": `${JS_HEAD}test("shaky", () => assert(process.env.AGAIN));\n` });
  const { result } = await check(space, "node --test || AGAIN=1 node --test");
  expect(result).toMatchObject({ flaky: true, tests: { passed: 1, failed: 0 } });
  expect((await check(space, "node --test || node --test || true")).result.tests).toMatchObject({ failed: 2 });
});
