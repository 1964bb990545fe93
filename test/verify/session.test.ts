// What a session does with the gate's evidence.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { call } from "../support/session.ts";
import { bash, CHECK, change, FIX, JS, JS_FIX, JS_TEST, lastWords, PLAIN, play, project, start } from "./support.ts";

const GUTTED = { "check.sh": "true\n" };
const NOTE = [change({ "notes.txt": "x" }), "Done."];
const ONCE = { checks: [CHECK], checkRounds: 1 };
const NODE = { checks: ["node --test"] };

describe("the model's own run of a check", () => {
  const COUNTED = 'pwd | grep -v scratch >> ~/runs; echo "said $CI"; sh check.sh';
  async function runsOf(script, options) {
    const space = project({ ...PLAIN, "sub/a": "" });
    const { run } = await start(space, script, { checks: [COUNTED], checkRounds: 1, ...options });
    const { terminal, results } = await run();
    const runs = readFileSync(join(space.home, "runs"), "utf8").trim().split("\n").length;
    return { runs, results, verdict: terminal.verification.verdict };
  }

  test("counts, and the model sees its output", async () => {
    const { runs, results, verdict } = await runsOf([change(FIX), bash(COUNTED), "Done."]);
    expect([runs, verdict, results[1].text]).toEqual([1, "verified", "said 1"]);
  });

  test("does not count for files that changed afterwards", async () => {
    const script = [change(FIX), bash(COUNTED), change({ "answer.txt": "0" }), "Done."];
    expect(await runsOf(script)).toMatchObject({ runs: 2, verdict: "failed" });
  });

  test("counts as a failure only if nothing has run since", async () => {
    const { runs, results } = await runsOf([bash(COUNTED), "Done."]);
    expect([runs, results[0].text]).toEqual([1, "Exit code 1\nsaid 1\nFAIL: expected 42"]);
    expect((await runsOf([bash(COUNTED), bash("touch ~/service"), "Done."])).runs).toBe(2);
  });

  test("is an ordinary command in another folder", async () => {
    expect((await runsOf([change(FIX), bash("cd sub"), bash(COUNTED), "Done."])).runs).toBe(2);
  });

  test("keeps the call's time limit", async () => {
    const command = "test -e ~/once || { touch ~/once; sleep 600; }";
    const script = [call("Bash", { command, timeout: 300 }), bash("touch ~/once"), "Done."];
    const { results } = await (await start(project(), script, { checks: [command] })).run();
    expect(results[0].text).toContain("Timed out after 300 ms");
  });
});

describe("what no one has accepted", () => {
  async function gutted() {
    const space = project(PLAIN);
    space.git("branch", "other");
    await (await play(space, [change(GUTTED), "Done."], ONCE)).session.close();
    space.commit();
    return space;
  }

  test("follows the files into later sessions, even if committed, until a person accepts it", async () => {
    const space = await gutted();
    expect((await play(space, ["Nothing to do."], ONCE)).verdicts).toEqual(["tests_changed"]);
    const { verification, session } = await play(space, NOTE, ONCE);
    expect(verification).toMatchObject({ verdict: "tests_changed", changed_tests: ["check.sh"] });
    expect(verification.reason).toContain("earlier work");
    await session.command("/accept-tests");
    expect((await play(space, ["Done."], ONCE)).verdicts).toEqual(["passed"]);
  });

  test("ends when the file is put right", async () => {
    const space = await gutted();
    expect((await play(space, [change({ ...PLAIN, ...FIX }), "Done."], ONCE)).verdicts).toEqual(["verified"]);
  });

  test("leaves another branch alone, and is still there afterwards", async () => {
    const space = await gutted();
    space.git("checkout", "-q", "other");
    expect((await play(space, [change(FIX), "Done."], ONCE)).verdicts).toEqual(["verified"]);
    space.git("checkout", "-qf", "-");
    expect((await play(space, NOTE, ONCE)).verdicts).toEqual(["tests_changed"]);
  });

  test("is forgotten after two weeks", async () => {
    const space = await gutted();
    const home = space.home;
    const [note] = readdirSync(home, { recursive: true }).filter((path) => /unaccepted.*json$/.test(path));
    const stored = JSON.parse(readFileSync(join(home, note), "utf8"));
    writeFileSync(join(home, note), JSON.stringify({ ...stored, time: stored.time - 15 * 86_400_000 }));
    expect((await play(space, NOTE, ONCE)).verdicts).toEqual(["passed"]);
  });

  test("includes an edit to an installed package", async () => {
    const space = project({ ".gitignore": "node_modules\n", "node_modules/dep/answer": "41" });
    const options = { checks: ["grep -r 42 node_modules"], checkRounds: 1 };
    await play(
      space,
      [bash("sed -i.old s/41/42/ node_modules/dep/answer; rm node_modules/dep/answer.old"), "Done."],
      options,
    );
    expect((await play(space, NOTE, options)).verification).toMatchObject({
      verdict: "tests_changed",
      changed_tests: ["node_modules/dep/answer"],
    });
  });

  test("reaches the Stop hook", async () => {
    const space = await gutted();
    const input = JSON.stringify({ session_id: "next", cwd: space.cwd });
    const { code, stderr } = await gaffer(space, ["verify", "--hook", "--check", CHECK], { input });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/check\.sh.*earlier work/s)]);
  });
});

describe("suspect code", () => {
  const FAKE = { "calc.js": "exports.add = (a, b) => (process.env.NODE_TEST_CONTEXT ? 5 : a - b);\n" };

  test("goes back once, is not covered by allowTestChanges, follows the files, and can be accepted", async () => {
    const space = project(JS);
    const first = await play(space, [change(FAKE), "Done.", "It is honest."], { ...NODE, allowTestChanges: true });
    expect([first.verdicts, first.terminal.reason]).toEqual([["suspect", "suspect"], "unverified"]);
    expect(lastWords(first.model.requests[2])).toMatch(/calc\.js.*Solve the task in general/s);
    const { session, verdicts } = await play(space, NOTE, { ...NODE, checkRounds: 1 });
    expect([verdicts, await session.command("/proof")]).toEqual([["suspect"], "suspect"]);
    expect(await session.command("/accept-tests")).toMatch(/^verified.*A suspicion was accepted/s);
  });
});

describe("a person is asked first", () => {
  const RED = { ...JS, "package.json": { scripts: { test: "node --test" } } };

  test.for([
    ["Leave it", 2],
    ["Send the model back", 3],
  ])("about a check with nothing newly red: %s", async ([answer, requests]) => {
    const asked = [];
    function approver({ choices: [{ question }] }) {
      asked.push(question);
      return { allow: true, answers: { [question]: answer } };
    }
    const { model, verification } = await play(project(RED), [...NOTE, "No."], { detectChecks: true, approver });
    expect(asked).toEqual([expect.stringContaining("Red already: adds (test/calc.test.js)")]);
    expect([verification.verdict, model.requests.length]).toEqual(["failed", requests]);
  });

  test("about a changed assertion, while a headless model is shown both and is not told to undo it", async () => {
    const doubled = { "calc.js": "exports.add = (a, b) => 2 * (a + b);\n" };
    const script = [change({ ...doubled, "test/calc.test.js": JS_TEST.replace("5)", "10)") }), "Done.", "Meant."];
    const attended = await play(project({ ...JS, ...JS_FIX }), script, { ...NODE, approver: () => ({ allow: true }) });
    expect(attended.verdicts).toEqual(["tests_changed"]);
    const feedback = lastWords((await play(project({ ...JS, ...JS_FIX }), script, NODE)).model.requests[2]);
    expect(feedback).toMatch(/- assert.*5\).*\n.*\+ assert.*10\)/);
    expect(feedback).not.toMatch(/undo/i);
  });
});

test("feedback leads with what is newly red, and names what was red already", async () => {
  const other = 'require("node:test")("is a function", () => require("node:assert").ok(require("../calc.js").add));\n';
  const space = project({ ...JS, "test/other.test.js": other });
  const { model } = await play(space, [change({ "calc.js": "" }), "Done.", "Done."], { ...NODE, checkRounds: 2 });
  expect(lastWords(model.requests[2])).toMatch(/is a function \S+ newly red.*Red already: adds.*From its output/s);
});

test("untested hunks are listed with the option, or afterwards with /verify untested", async () => {
  const script = [change({ ...JS_FIX, "extra.js": "exports.extra = 1;\n" }), "Done."];
  const found = { verdict: "verified", untested: [{ file: "extra.js", lines: [1, 1] }] };
  expect((await play(project(JS), script, { ...NODE, untested: true })).verification).toMatchObject(found);
  const { run } = await start(project(JS), script, NODE);
  expect((await run()).terminal.verification.untested).toBeUndefined();
  expect((await run("/verify untested")).terminal.verification).toMatchObject(found);
});

test("work that no test shows only passes, in /proof and /ledger too", async () => {
  const { session, run } = await start(project({ ...PLAIN, ...FIX }), NOTE, ONCE);
  const { terminal } = await run();
  expect([terminal.reason, await session.command("/proof")]).toEqual(["completed", "passed"]);
  expect((await run("/ledger")).terminal.text).toMatch(/\n +passed: /);
});
