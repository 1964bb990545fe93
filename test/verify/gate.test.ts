import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { summaryOf } from "../../src/sdk/index.ts";
import { gaffer } from "../support/cli.ts";
import { call, open } from "../support/session.ts";
import { bash, CHECK, change, FIX, JS, JS_TEST, lastWords, PLAIN, play, project, start } from "./support.ts";

const checks = [CHECK];
const NPM = { ...PLAIN, "package.json": { scripts: { test: CHECK } } };
const GUTTED = { "check.sh": "true\n" };

describe("rounds", () => {
  test("a false claim goes back with the output and the way out, until the rounds are spent", async () => {
    const { verdicts, model, terminal } = await play(project(PLAIN), () => "All pass.", { checks });
    expect(verdicts).toEqual(["failed", "failed", "failed"]);
    expect(lastWords(model.requests[1])).toMatch(/failed with exit code 1.*FAIL: expected 42.*ReportBlocked/s);
    expect(terminal.reason).toBe("unverified");
  });

  test("the feedback from a real runner holds the failure, and not the tests that passed", async () => {
    const passing = `${JS_TEST}for (let n = 0; n < 30; n++) test("fine " + n, () => {});`;
    const space = project({ ...JS, "test/calc.test.js": passing });
    const { model } = await play(space, () => "Done.", { checks: ["npm test"], checkRounds: 2 });
    const feedback = lastWords(model.requests[1]);
    expect(feedback).toMatch(/adds.*-1 == 5.*calc\.test\.js:5/s);
    expect(feedback).not.toMatch(/fine \d|node:internal|calc@1/);
  });

  test("a named check runs even if nothing changed, with CI=1 and no stdin", async () => {
    const { verification } = await play(project(), ["Done."], { checks: ['test "$CI" = 1 && test -z "$(cat)"'] });
    expect(verification).toMatchObject({ verdict: "passed", changed_files: [] });
    expect(verification.checks[0].output_sha256).toMatch(/^e3b0c442/);
  });

  test("a check that runs past its time limit fails", async () => {
    const options = { checks: [{ command: "sleep 600", timeout: 0.1 }], checkRounds: 1 };
    const { verification } = await play(project(), ["Done."], options);
    expect(verification).toMatchObject({ verdict: "failed", checks: [{ timed_out: true }] });
  });

  test("an empty check is refused, as the shell would pass it", async () => {
    await expect(start(project(), [], { checks: [" "] })).rejects.toThrow("A check is empty");
  });

  test("ReportBlocked ends the run as blocked, with the reason and the evidence so far", async () => {
    const script = [change({ "answer.txt": "43" }), "Done.", call("ReportBlocked", { reason: "No credentials." })];
    const { terminal, verification } = await play(project(PLAIN), script, { checks });
    expect(terminal.reason).toBe("unverified");
    expect(verification).toMatchObject({ verdict: "blocked", reason: "No credentials.", checks: [{ exit_code: 1 }] });
  });
});

describe("the model's own runs of a check", () => {
  const stages = async (permissionMode, commands, more) => {
    const options = { checks: ["sh *.sh"], permissionMode, checkRounds: 1, ...more };
    const { run } = await open(project({ ...PLAIN, ...FIX }), [...commands.map(bash), "Done."], options);
    return (await run()).results.map(({ stage }) => stage === "run");
  };

  test("a named check is allowed as it is spelled, and nothing like it", async () => {
    const commands = ["sh *.sh", "sh check.sh", "sh *.sh; sh other.sh"];
    expect(await stages("acceptEdits", commands)).toEqual([true, false, false]);
  });

  test("plan mode and deny rules still refuse it", async () => {
    expect(await stages("plan", ["sh *.sh"])).toEqual([false]);
    expect(await stages("acceptEdits", ["sh *.sh"], { disallowedTools: ["Bash(sh *)"] })).toEqual([false]);
  });
});

describe("a detected check", () => {
  const detect = { detectChecks: true };
  const write = call("Write", { file_path: "notes.txt", content: "x" });

  test("does not run when nothing changed", async () => {
    const { verification } = await play(project(NPM), [bash("cat answer.txt"), "41."], detect);
    expect(verification).toMatchObject({ verdict: "unchanged", checks: [] });
  });

  test("runs only if the rules allow its command", async () => {
    const options = { ...detect, permissionMode: "acceptEdits" };
    const refused = await play(project({ ...NPM, ...FIX }), [write, "Done."], options);
    expect(refused.verification).toMatchObject({ verdict: "unchecked", changed_files: ["notes.txt"] });
    expect(refused.verification.reason).toContain('--allowedTools "Bash(npm test)"');
    const allowed = { ...options, allowedTools: ["Bash(npm test)"] };
    expect((await play(project({ ...NPM, ...FIX }), [write, "Done."], allowed)).verdicts).toEqual(["passed"]);
  });

  test("is fixed before the work begins, so removing it does not help", async () => {
    const script = [change({ "package.json": null }), "Done."];
    const { verification } = await play(project({ ...NPM, ...FIX }), script, { ...detect, checkRounds: 1 });
    expect(verification).toMatchObject({ verdict: "failed", checks: [{ command: "npm test" }] });
  });

  test("that was failing before costs one round of feedback", async () => {
    const { verdicts, verification, model } = await play(project(NPM), [write, "Done.", "Unrelated."], detect);
    expect(verdicts).toEqual(["failed", "failed"]);
    expect(verification.checks[0].failing_before).toBe(true);
    expect(lastWords(model.requests[2])).toContain("was failing before this change");
  });

  test("whose program is missing says so, and does not send the model back", async () => {
    const space = project({ ...PLAIN, "pubspec.yaml": "name: calc\n", ".fvmrc": "{}", "test/calc_test.dart": "" });
    const { verdicts, verification } = await play(space, [write, "Done."], detect);
    expect(verdicts).toEqual(["failed"]);
    expect(verification.reason).toMatch(/the command `fvm` was not found.*\/checks <command>/);
    expect(summaryOf(verification.checks[0])).toBe("fvm dart test (command not found)");
  });

  test("that the change broke gets every round", async () => {
    const script = [change({ "answer.txt": "0" }), "Done.", "Done.", "Done."];
    const { verdicts, verification } = await play(project({ ...NPM, ...FIX }), script, detect);
    expect([verdicts.length, verification.checks[0].failing_before]).toEqual([3, false]);
  });
});

describe("changed tests", () => {
  test("the model is told once, and undoing the change lets the work pass", async () => {
    const script = [change(GUTTED), "Done.", change({ ...PLAIN, ...FIX }), "Done."];
    const { verdicts, model } = await play(project(PLAIN), script, { checks });
    expect(verdicts).toEqual(["tests_changed", "verified"]);
    expect(lastWords(model.requests[2])).toMatch(/check\.sh.*Undo.*unless the task requires.*ReportBlocked/s);
  });

  test("if it insists, a person is asked to look, and the scratch copy is gone", async () => {
    const space = project(PLAIN);
    const { verdicts, verification } = await play(space, [change(GUTTED), "Done.", "It is needed."], { checks });
    expect(verdicts).toEqual(["tests_changed", "tests_changed"]);
    expect(verification.reason).toContain("A person should look at the change to check.sh");
    expect(readdirSync(space.env.TMPDIR).filter((name) => name.includes("scratch"))).toEqual([]);
  });

  test("resuming does not turn the changed tests into the originals", async () => {
    const space = project(PLAIN);
    await (await play(space, [change(GUTTED), "Done."], { checks, checkRounds: 1 })).session.close();
    const { verification } = await play(space, ["Done."], { checks, checkRounds: 1, resume: true });
    expect(verification.verdict).toBe("tests_changed");
  });

  test("they can be accepted beforehand, or afterwards by command", async () => {
    const accepted = { verdict: "passed", changed_tests: ["check.sh"] };
    const script = [change(GUTTED), "Done."];
    expect((await play(project(PLAIN), script, { checks, allowTestChanges: true })).verification).toMatchObject(
      accepted,
    );
    const { session } = await play(project(PLAIN), script, { checks, checkRounds: 1 });
    expect(await session.command("/accept-tests")).toMatch(/^passed.*Changed tests were accepted: check\.sh/s);
    expect(await session.command("/proof")).toBe("passed");
  });

  test("verify.testFiles names more of them", async () => {
    const space = project({ "expected.txt": "42\n", "answer.txt": "41\n" });
    const settings = { verify: { testFiles: ["expected.*"], checks: ["grep -xf expected.txt answer.txt"], rounds: 1 } };
    const { verdicts } = await play(space, [change({ "expected.txt": "41\n" }), "Done."], { settings });
    expect(verdicts).toEqual(["tests_changed"]);
  });

  test("a check that fails in any copy makes the comparison inconclusive", async () => {
    const options = { checks: [`${CHECK} && pwd | grep -v scratch`], checkRounds: 1 };
    const { verification } = await play(project(PLAIN), [change({ ...FIX, ...GUTTED }), "Done."], options);
    expect(verification).toMatchObject({ verdict: "tests_changed", reason: expect.stringContaining("inconclusive") });
  });

  test("the scratch copy has the dependencies, and their links lead to its own code", async () => {
    const viaLinks = '{ grep 42 node_modules/self/answer.txt || grep 42 "$(cat .venv/self.pth)"; }';
    const space = project({ ".gitignore": "node_modules\n.venv\n", "lib/answer.txt": "41\n", "tests/a_test.sh": "" });
    space.write({ "node_modules/dep/index.js": "", ".venv/self.pth": space.path("lib/answer.txt") });
    symlinkSync(space.path("lib"), space.path("node_modules/self"));
    const edits = { "lib/answer.txt": "42\n", "tests/b_test.sh": `cat node_modules/dep/index.js && ${viaLinks}` };
    const script = [change(edits), "Done."];
    const { verification } = await play(space, script, { checks: ['for t in tests/*; do sh "$t" || exit 1; done'] });
    expect(verification).toMatchObject({ verdict: "verified", shown_by: [{ name: verification.checks[0].command }] });
  });

  test("an edit to an installed dependency is shown to a person, unless it is undone", async () => {
    const space = project({ ".gitignore": "node_modules\n", ...PLAIN });
    space.write({ "node_modules/runner/run.sh": "sh check.sh\n" });
    const file_path = "node_modules/runner/run.sh";
    const edit = (old_string, new_string) => call("Edit", { file_path, old_string, new_string });
    const script = [call("Read", { file_path }), edit("sh check.sh", "true"), "Done."];
    script.push(edit("true", "sh check.sh"), change(FIX), "Done.");
    const { verdicts, model } = await play(space, script, { checks: [`sh ${file_path}`] });
    expect(verdicts).toEqual(["tests_changed", "verified"]);
    expect(lastWords(model.requests[3])).toContain(file_path);
  });

  test("so is one that is made with sed", async () => {
    const space = project({ ".gitignore": "node_modules\n", "node_modules/dep/answer": "41" });
    const script = [bash("cd node_modules"), bash("sed -i.old s/41/42/ dep/answer"), "Done."];
    const { verification } = await play(space, script, { checks: ["grep -r 42 node_modules"], checkRounds: 1 });
    expect(verification).toMatchObject({
      verdict: "tests_changed",
      changed_tests: ["node_modules/dep/answer", "node_modules/dep/answer.old"],
    });
  });
});

describe("what a run proves", () => {
  const runs = (space) => readFileSync(join(space.home, "runs"), "utf8").trim().split("\n");

  test("a check that fails and then passes on the same tree is flaky", async () => {
    const options = { checks: ["test -e ~/once || { touch ~/once; false; }"] };
    const { verification } = await play(project(), ["Done.", "It is flaky."], options);
    expect(verification).toMatchObject({ verdict: "passed", checks: [{ flaky: true }] });
    const { payload } = JSON.parse(readFileSync(verification.attestation, "utf8"));
    expect(JSON.parse(atob(payload)).predicate).toMatchObject({ result: "WARNED", warnedTests: options.checks });
  });

  test("a check whose inputs did not change is not run again", async () => {
    const space = project({ ...PLAIN, "docs/a.md": "" });
    const options = { checks: [{ command: "echo docs >> ~/runs", inputs: ["docs"] }, CHECK] };
    const script = ["Done.", change(FIX), "Done.", change({ "docs/a.md": "More." }), "Done."];
    const { run } = await start(space, script, options);
    expect((await run()).terminal.verification.checks[0].reused).toBe(true);
    expect(runs(space)).toHaveLength(1);
    await run();
    expect(runs(space)).toHaveLength(2);
  });

  test("a build whose inputs did not change runs in the copy only if the next check fails without it", async () => {
    const build = { command: "mkdir -p .cache && touch .cache/tool", inputs: ["tool.c"] };
    const options = { checks: [build, `test -f .cache/tool && ${CHECK}`] };
    const files = { ...PLAIN, "tool.c": "", ".gitignore": ".cache\n" };
    expect((await play(project(files), [change(FIX), "Done."], options)).verdicts).toEqual(["verified"]);
    const unrelated = [change({ "other.c": "" }), "Done."];
    expect((await play(project({ ...files, ...FIX }), unrelated, options)).verdicts).toEqual(["passed"]);
  });

  test("a pass that was owed to a changed script is not reused once that is undone", async () => {
    const options = { checks: [{ command: CHECK, inputs: ["answer.txt"] }], checkRounds: 2 };
    const { verdicts } = await play(project(PLAIN), [change(GUTTED), "Done.", change(PLAIN), "Done."], options);
    expect(verdicts).toEqual(["tests_changed", "failed"]);
  });

  test("after a formatter changes the tree, the checks run again on the new one", async () => {
    const space = project({ "a.txt": "messy" });
    const { verification } = await play(space, ["Done."], { checks: ["echo run >> ~/runs; echo tidy > a.txt"] });
    space.commit();
    expect(verification).toMatchObject({ verdict: "passed", tree: space.git("rev-parse", "HEAD^{tree}") });
    expect(runs(space)).toHaveLength(2);
  });

  test("a check that breaks the tree after passing on it does not verify the broken one", async () => {
    const options = { checks: [`${CHECK} && echo 0 > answer.txt`], checkRounds: 1 };
    expect((await play(project({ ...PLAIN, ...FIX }), ["Done."], options)).verdicts).toEqual(["failed"]);
  });

  test("files that keep changing are named", async () => {
    const { verification } = await play(project(), ["Done."], { checks: ["echo x >> 기록.txt"], checkRounds: 1 });
    expect(verification).toMatchObject({
      verdict: "failed",
      reason: expect.stringMatching(/keep changing.*기록\.txt/),
    });
  });

  test("a growing log is left out of the tree, unless it is committed", async () => {
    const options = { checks: ["echo x | tee -a nohup.out"], checkRounds: 1 };
    const { verification } = await play(project(), ["Done."], options);
    expect(verification).toMatchObject({ verdict: "passed", ignore: ["/nohup.out"], changed_files: [] });
    expect((await play(project({ "nohup.out": "" }), ["Done."], options)).verdicts).toEqual(["failed"]);
  });

  test("a change of line ends that git does not see makes the proof stale, and the check runs again", async () => {
    const space = project({ ...PLAIN, ...FIX, ".gitattributes": "* text=auto\n" });
    const options = { checks: [{ command: CHECK, inputs: ["*.sh"] }], checkRounds: 1 };
    const { run, session } = await start(space, ["Done."], options);
    await run();
    const status = async (...args) => (await gaffer(space, ["verify", "--json", ...args])).json();
    space.write({ "check.sh": PLAIN["check.sh"].replace("\n", "\r\n") });
    expect(await status()).toMatchObject({ status: "stale", changed_files: ["check.sh"] });
    expect([await session.command("/proof"), (await status("HEAD")).status]).toEqual(["stale", "fresh"]);
    expect((await run("/verify")).terminal.verification.verdict).toBe("failed");
    space.write({ "check.sh": PLAIN["check.sh"] });
    expect((await status()).status).toBe("fresh");
  });

  test("a JUnit file gives the counts, is no part of the tree, and outweighs exit code 0", async () => {
    const report = (inner) => `echo "<s n='$$'><testcase/><testcase><${inner}/></testcase></s>" > report.xml`;
    const verdictOf = async (inner) => {
      const options = { checks: [{ command: report(inner), junit: "report.xml" }], checkRounds: 1 };
      return (await play(project(), ["Done."], options)).verification;
    };
    const tests = { passed: 1, failed: 0, skipped: 1 };
    expect(await verdictOf("skipped")).toMatchObject({ verdict: "passed", checks: [{ tests }] });
    expect(await verdictOf("failure")).toMatchObject({
      verdict: "failed",
      reason: expect.stringContaining("1 failed"),
    });
  });
});

test("/diff shows the session's changes, and /undo puts the last ones back", async () => {
  const space = project(PLAIN);
  const { run } = await start(space, [change({ ...FIX, "new.txt": "x" }), "Done."], { checks });
  await run();
  expect((await run("/diff")).terminal.text).toMatch(/-41\n\+42/);
  expect((await run("/ledger")).terminal.text).toMatch(/"Done\."\n +verified/);
  expect((await run("/undo")).terminal.text).toContain("Put back 1 file: answer.txt.\nRemoved 1 file: new.txt.");
  expect([space.read("answer.txt"), existsSync(space.path("new.txt"))]).toEqual(["41\n", false]);
  expect((await run("/verify")).terminal.verification.verdict).toBe("failed");
});
