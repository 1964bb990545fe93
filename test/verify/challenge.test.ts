import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { textOf } from "../../src/core/model/message.ts";
import { call } from "../support/session.ts";
import { change, FIX, JS, JS_HEAD, lastWords, PLAIN, project, start } from "./support.ts";

const HALF_DONE = { "calc.js": "exports.add = (a, b) => Math.abs(a) + b;\n" };
const DONE = { "calc.js": "exports.add = (a, b) => a + b;\n" };
const PATH = "test/negative.test.js";
const NEGATIVE = `${JS_HEAD}test("adds a negative", () => assert.equal(calc.add(-7, 1), -6));\n`;
const offer = (content, path = PATH) => `Here.\n<file path="${path}">\n${content}</file>`;
const WORK = [change(HALF_DONE), "The worker's own words."];

/** Plays the worker's and the challenger's replies, each in its order. */
async function challenged(worker, challenger, options = {}, files = JS) {
  const space = project(files);
  const seen = { worker: [], challenger: [] };
  const script = (request) => {
    const isChallenger = textOf(request.messages[0].content).includes("<diff>");
    const requests = isChallenger ? seen.challenger : seen.worker;
    const reply = (isChallenger ? challenger : worker)[requests.push(request) - 1];
    return typeof reply === "function" ? reply(session) : reply;
  };
  const { run, session } = await start(space, script, { checks: ["node --test"], challenge: true, ...options });
  const { terminal } = await run("Make add work for all numbers");
  return { space, seen, terminal, ...terminal.verification };
}

test("a test that fails goes to the worker, which mends the code and keeps it", async () => {
  const worker = [...WORK, change({ ...DONE, [PATH]: NEGATIVE }), "Mended."];
  const { verdict, challenge, seen } = await challenged(worker, [offer(NEGATIVE)]);
  expect([verdict, challenge]).toMatchObject(["verified", { outcome: "mended", tests: [{ name: "adds a negative" }] }]);
  const brief = JSON.stringify(seen.challenger[0].messages);
  expect(brief).toMatch(/Make add work for all numbers.*\+exports\.add = \(a, b\) => Math\.abs/);
  expect(brief).not.toContain("own words");
  expect(lastWords(seen.worker[2])).toMatch(/adds a negative.*8 == -6.*DisputeTest/s);
});

test("a dispute is signed, with the test", async () => {
  const worker = [...WORK, call("DisputeTest", { reason: "Only sizes are added." }), "Done."];
  const { challenge, attestation, space } = await challenged(worker, [offer(NEGATIVE)]);
  expect(challenge).toMatchObject({ outcome: "disputed", reason: "Only sizes are added." });
  expect(challenge.patch).toContain("calc.add(-7, 1)");
  expect(atob(JSON.parse(readFileSync(attestation, "utf8")).payload)).toContain("Only sizes are added.");
  expect(existsSync(space.path(PATH))).toBe(false);
});

test("a weakened copy of the test does not count as kept", async () => {
  const worker = [...WORK, change({ [PATH]: NEGATIVE.replace("-6", "8") }), "Kept.", "Really."];
  expect((await challenged(worker, [offer(NEGATIVE)])).challenge.outcome).toBe("unanswered");
});

const SPOILS = `require("node:fs").writeFileSync("calc.js", "exports.add = () => 0;");\n${NEGATIVE}`;
test.for([
  ["an opinion", "The code is wrong.", "withstood"],
  ["a test that passes", offer(NEGATIVE.replace("-7, 1), -6", "7, 1), 8")), "withstood"],
  ["a test that does not load", offer(`require("./missing.js");\n${NEGATIVE}`), "unfinished"],
  ["a test that rewrites the source", offer(SPOILS), "unfinished"],
  ["a change to the source", offer("exports.add = () => 0;\n", "calc.js"), "unfinished"],
  ["a file outside the project", offer(NEGATIVE, "../out.test.js"), "unfinished"],
])("%s does not reach the worker", async ([, answer, outcome]) => {
  const { verdict, challenge, seen, space } = await challenged(WORK, [answer, answer]);
  expect([verdict, challenge.outcome, seen.worker.length]).toEqual(["verified", outcome, 2]);
  expect(space.read("calc.js")).toBe(HALF_DONE["calc.js"]);
});

test("the challenger has no tool that writes", async () => {
  const { space, seen } = await challenged(WORK, [change(DONE), "Nothing."]);
  expect([space.read("calc.js"), seen.challenger.length]).toEqual([HALF_DONE["calc.js"], 2]);
});

test("a test that the rules forbid to write is not run", async () => {
  const { challenge } = await challenged(WORK, [offer(NEGATIVE)], { disallowedTools: [`Edit(${PATH})`] });
  expect(challenge).toMatchObject({ outcome: "unfinished", reason: `Writing ${PATH} was not allowed.` });
});

test("no challenger is paid for if tests are not known by name", async () => {
  const { challenge, seen } = await challenged([change(FIX), "Done."], [], { checks: ["sh check.sh"] }, PLAIN);
  expect([challenge.outcome, seen.challenger]).toEqual(["unfinished", []]);
});

test("an abort ends the challenge and the run", async () => {
  const abort = (session) => {
    session.abort();
    return offer(NEGATIVE);
  };
  const { terminal, seen, attestation } = await challenged(WORK, [abort]);
  expect([terminal.reason, seen.worker.length, attestation]).toEqual(["aborted", 2, undefined]);
});
