// The challenger behind the prompt, through the built CLI in tmux.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { textOf } from "../../src/core/model/message.ts";
import { call, seen } from "../support/session.ts";
import { talk } from "../support/terminal.ts";
import { change, JS, JS_HEAD, project } from "../verify/support.ts";

const BYPASS = "--dangerously-skip-permissions";
const HALF_DONE = "exports.add = (a, b) => Math.abs(a) + b;\n";
const PATH = "test/negative.test.js";
const NEGATIVE = `${JS_HEAD}test("adds a negative", () => assert.equal(calc.add(-7, 1), -6));\n`;
const OFFER = `<file path="${PATH}">\n${NEGATIVE}</file>`;
const WORK = [change({ "calc.js": HALF_DONE }), "Fixed."];
const MEND = change({ "calc.js": "exports.add = (a, b) => a + b;\n", [PATH]: NEGATIVE });

/** Waits until the prompt is free and the challenger has been asked. It answers only when the test does. */
async function whileChallenging(worker, args = [BYPASS]) {
  const space = project(JS);
  const ofWorker: unknown[] = [];
  const answers: ((reply: unknown) => void)[] = [];
  function script(request) {
    const isChallenger = textOf(request.messages[0].content).includes("<diff>");
    return isChallenger ? new Promise((resolve) => answers.push(resolve)) : worker[ofWorker.push(request) - 1];
  }
  const term = await talk(space, script, {
    args: [...args, "--challenge", "--check", "node --test"],
    columns: 100,
    rows: 50,
  });
  term.send("Make add work for all numbers");
  await term.until(() => answers.length === 1);
  await term.settled("checking: challenger");
  return { space, term, ofWorker, answers };
}

test("a question leaves the challenger at work, and its failing test waits until the model is idle", async () => {
  let answer = (_) => {};
  const reply = new Promise((resolve) => (answer = resolve));
  const { term, ofWorker, answers } = await whileChallenging([...WORK, "It adds.", reply, MEND, "Mended."]);
  term.send("What does it do?");
  expect(await term.settled("It adds.")).toContain("checking: challenger");
  term.send("Why?");
  await term.until(() => ofWorker.length === 4);
  answers[0](OFFER);
  await term.until((screen) => !screen.includes("checking"));
  expect([ofWorker.length, term.all().includes("┃")]).toEqual([4, false]);

  answer("Because.");
  await term.until("· ✓ verified");
  expect(seen(ofWorker[4])).toMatch(/Because\.[\s\S]*adds a negative[\s\S]*DisputeTest/);
  expect(term.all()).toMatch(/Mended\.[\s\S]*┃ note .*challenger/i);
  expect(term.all()).toContain(`claim  Proposes the test ${PATH}`);
  expect(term.all()).toMatch(/^ +test\("adds a negative", .*-6\)\);$/m);
  expect(term.all()).not.toMatch(/<\/?file/);
  expect(answers).toHaveLength(1);
});

test("an edit ends the challenger, and the new work gets one of its own", async () => {
  const { term, answers } = await whileChallenging([...WORK, change({ README: "Adds.\n" }), "Noted."]);
  term.send("Add a README");
  await term.until(() => answers.length === 2);
  await term.until(/a1 challenger +killed/);
  answers[0](OFFER);
  answers[1]("I found nothing.");
  expect(await term.until("· ✓ verified")).toContain("┃ files  README, calc.js");
});

test("a file that is saved while the challenger works is checked before the verdict", async () => {
  const { space, term, answers } = await whileChallenging(WORK);
  writeFileSync(join(space.cwd, "README"), "Adds.\n");
  answers[0]("I found nothing.");
  await term.until("┃ files");
  expect(term.all()).toContain("┃ files  README, calc.js");
  await term.until("· ✓ verified");
  expect(answers).toHaveLength(1);
});

test("what the challenger costs behind the prompt counts against the session's budget", async () => {
  const { term, ofWorker, answers } = await whileChallenging(WORK, [BYPASS, "--max-budget-usd", "5"]);
  answers[0]({ text: "I found nothing.", usage: { input_tokens: 10_000_000, output_tokens: 1 } });
  await term.until("· ✓ verified");
  term.send("Say hello");
  await term.until("does not cover another request");
  expect(ofWorker).toHaveLength(2);
});

test("/verify during a pause does not skip the challenge", async () => {
  const { term, answers } = await whileChallenging([...WORK, MEND, "Mended."]);
  term.send("/checks pause");
  await term.settled("The checks start again after");
  term.send("/verify");
  await term.until(() => answers.length === 2);
  answers[1](OFFER);
  await term.until(/Mended\.[\s\S]*┃ note .*challenger[\s\S]*· ✓ verified/i);
});

test("Esc ends the challenger, and nothing is proven", async () => {
  const { term } = await whileChallenging(WORK);
  term.press("Escape");
  await term.until(/a1 challenger +killed[\s\S]*· ○ unchecked/);
});

test("quitting does not wait for the challenger's answer", async () => {
  const { term } = await whileChallenging(WORK);
  term.send("/exit");
  expect(await term.exitCode()).toBe("0");
});

test("the approval of its test leaves the prompt free, and the model can dispute the test", async () => {
  const edit = call("Edit", { file_path: "calc.js", old_string: "a - b", new_string: "Math.abs(a) + b" });
  const worker = [edit, "Fixed.", "Hello.", call("DisputeTest", { reason: "Only sizes are added." }), "Done."];
  const { term, answers } = await whileChallenging(worker, ["--allowedTools", "Edit(calc.js)"]);
  answers[0](OFFER);
  expect(await term.until(`Run the challenger's test ${PATH}`)).toContain("calc.add(-7, 1)");
  term.send("Say hello");
  await term.settled(/Hello\.[\s\S]*Run the challenger's test/);
  term.press("2");
  await term.until("· ✓ verified");
  expect(term.all().replace(/\s*┃\s+/g, " ")).toContain("Only sizes are added.");
});
