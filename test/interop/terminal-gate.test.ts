// Checks that run behind the conversation, through the built CLI in tmux.
import { expect, test, vi } from "vitest";
import { listSessions } from "../../src/sdk/index.ts";
import { gaffer } from "../support/cli.ts";
import { BROKEN, CHECK, heldProject, MENDED, write } from "../support/held-check.ts";
import { isRunning } from "../support/processes.ts";
import { call, seen } from "../support/session.ts";
import { IDLE, talk, timesIn } from "../support/terminal.ts";

const BYPASS = "--dangerously-skip-permissions";
const NAMED = { args: [BYPASS, "--check", CHECK] };
const FIX = call("Edit", { file_path: "sum.sh", old_string: "-", new_string: "+" });
const WEAKEN = write('. "$HOME/hold.sh"', "test/sum.test.sh");
const SENT_BACK = "The verdict is sent back to the model.";

const sessionOf = ({ cwd, env }, prompt) => listSessions({ cwd, env }).find(({ title }) => title === prompt).id;

/** Starts a conversation, and waits until the model has answered and the check is running. */
async function whileChecking(space, script, options = NAMED) {
  const term = await talk(space, script, options);
  term.send("Fix the sum");
  const pid = await space.started(1);
  await term.settled("checking");
  return { term, pid };
}

test("the prompt is free while the check runs, a question restarts nothing, and the card outlasts a resume", async () => {
  const space = heldProject();
  const script = [FIX, "Fixed.", call("Bash", { command: "cat sum.sh" }), "It adds.", "You are welcome."];
  const { term, pid } = await whileChecking(space, script);
  await term.until(/checking: sh test\/sum\.test\.sh +[1-9]\d*s/);
  term.send("What does it do?");
  expect(await term.settled("It adds.")).not.toContain("┃");
  expect(isRunning(pid)).toBe(true);

  space.release();
  expect(await term.until("· ✓ verified")).toMatch(/It adds\.\s+┃ ✓ verified[\s\S]*┃ files {2}sum\.sh/);
  term.send("Thanks");
  await term.settled("You are welcome.");
  term.send("/ledger");
  await term.settled(/1\. "Fixed\."\s+verified[\s\S]*2\. "You are welcome\."\s+unchanged/);
  expect(space.runs()).toEqual([pid]);
  term.send("/exit");
  await term.exitCode();
  const resumed = await talk(space, [], { args: ["--continue"] });
  expect(timesIn(resumed.all(), "┃ ✓ verified")).toBe(1);
});

test("an edit ends the check of the old files, and so does the model's own run of the check", async () => {
  const space = heldProject();
  const script = [FIX, "Fixed.", write("Adds.", "README"), "Noted.", call("Bash", { command: CHECK }), "It passes."];
  const { term, pid } = await whileChecking(space, script);
  term.send("Add a README");
  const second = await space.started(2);
  await term.settled("Noted.");
  term.send("Run the tests yourself");
  await space.started(3);
  expect([pid, second].filter(isRunning)).toEqual([]);
  space.release();
  expect(await term.until("· ✓ verified")).toContain("┃ files  README, sum.sh");
  expect([space.runs().length, space.overlapped(), timesIn(term.all(), "┃ ✓")]).toEqual([3, false, 1]);
});

test("a failure waits until the model has answered a question, and then goes back", async () => {
  const space = heldProject();
  let answer = (_) => {};
  const reply = new Promise((resolve) => (answer = resolve));
  const { term } = await whileChecking(space, [write("echo 0"), "Fixed.", () => reply, write(MENDED), "Mended."]);
  term.send("Why?");
  await term.until(() => term.server.requests.length === 3);
  space.release();
  expect(await term.until("┃ ✗ failed")).not.toContain(SENT_BACK);
  answer("Because.");
  await term.until("· ✓ verified");
  expect(term.all()).toMatch(/Because\.\s+· The verdict is sent back[\s\S]*Mended\./);
  expect(seen(term.server.requests[3])).toMatch(/Because\.[\s\S]*FAIL: 2 \+ 1/);
});

test("the model is sent back no more often than the rounds allow", async () => {
  const space = heldProject();
  space.release();
  const script = [write("echo 0"), "Once.", write("echo 1"), "Twice.", "Hello."];
  const term = await talk(space, script, { args: [BYPASS, "--check-rounds", "2"] });
  term.send("/checks sh test/sum.test.sh");
  await term.until("must pass");
  term.send("Fix the sum");
  await term.settled(/Twice\.\s+┃ ✗ failed[\s\S]*· ✗ failed/);
  term.send("Say hello");
  await term.settled("Hello.");
  expect([timesIn(term.all(), SENT_BACK), space.runs().length]).toEqual([1, 2]);
});

test("after Esc in a run the check goes on, and its failure leaves the model idle", async () => {
  const space = heldProject();
  const { term, pid } = await whileChecking(space, [write("echo 0"), "Fixed.", { text: "Well", stall: true }]);
  term.send("Why?");
  await term.until("Well");
  term.press("Escape");
  await term.settled("Interrupted.");
  expect(isRunning(pid)).toBe(true);
  space.release();
  await term.until("· ✗ failed");
  term.send("/ledger");
  await term.settled('1. "Fixed."');
  expect(term.server.requests).toHaveLength(3);
});

test("Esc while a failure is being sent back says that the run was interrupted, and repeats no card", async () => {
  const space = heldProject();
  const { term } = await whileChecking(space, [write("echo 0"), "Fixed.", () => new Promise(() => {})]);
  space.release();
  await term.until(() => term.server.requests.length === 3);
  term.press("Escape");
  expect(await term.settled("! Interrupted.")).toMatch(/sent back to the model\.\s+! Interrupted\.\s+› Say/);
  expect(timesIn(term.all(), "┃ ✗ failed")).toBe(1);
});

test("Esc at the prompt stops the check, a question leaves it so, and /verify runs it behind the prompt", async () => {
  const space = heldProject();
  const { term, pid } = await whileChecking(space, [FIX, "Fixed.", "Hello."]);
  term.press("Escape");
  await term.until(/┃ ○ unchecked[\s\S]*checks were stopped[\s\S]*· ○ unchecked/);
  expect(isRunning(pid)).toBe(false);
  term.send("Say hello");
  expect(await term.settled("Hello.")).not.toContain("checking");
  term.send("/verify");
  await space.started(2);
  await term.settled("checking");
  term.send("/verify");
  await term.settled("running already");
  space.release();
  await term.until("· ✓ verified");
  expect(space.runs()).toHaveLength(2);
});

test("/undo during a check ends it, and knows what the check wrote as uncertain", async () => {
  const space = heldProject({ files: { "notes.txt": "old\n" }, alsoRuns: "echo formatted > notes.txt" });
  const { term, pid } = await whileChecking(space, [write(MENDED), "Fixed."]);
  term.send("/undo");
  expect(await term.settled("/redo takes this back")).not.toContain("checking");
  expect([isRunning(pid), space.read("sum.sh"), space.read("notes.txt")]).toEqual([false, BROKEN, "formatted\n"]);
  term.send("/undo all");
  await term.until(() => space.git("status", "--porcelain") === "");
  expect(space.runs()).toHaveLength(1);
});

test("the user's own command restarts the check only if it may write, and its change is not the model's", async () => {
  const space = heldProject();
  const { term, pid } = await whileChecking(space, [FIX, "Fixed."]);
  term.send("!cat Makefile");
  await term.settled(".PHONY");
  expect(isRunning(pid)).toBe(true);
  term.send("!echo mine > mine.sh");
  await space.started(2);
  space.release();
  expect(await term.until("· ✓ verified")).toMatch(/┃ files {2}sum\.sh\n/);
  expect(space.overlapped()).toBe(false);
});

test.each(["/exit", "/clear", "SIGKILL"])("%s ends a check, and a weakened test follows the files", async (ending) => {
  const space = heldProject();
  const { term, pid } = await whileChecking(space, [WEAKEN, "Done."]);
  if (ending === "SIGKILL") process.kill(Number(term.fact("pane_pid")), "SIGKILL");
  else term.send(ending);
  await vi.waitUntil(() => !isRunning(pid), { timeout: 60_000 });
  space.release();

  const next = await talk(space, [], NAMED);
  expect(next.screen()).toContain("· ○ unchecked");
  next.send("/verify");
  await next.until("Accept the changes to test/sum.test.sh?");
});

test("/resume ends a check, and its verdict stays out of the other session", async () => {
  const space = heldProject();
  const term = await talk(space, ["Hello.", write("echo 0"), "Fixed."], NAMED);
  const earlier = await gaffer(space, ["-p", "Earlier", "--output-format", "json"], { env: term.server.env });
  term.send("Fix the sum");
  const pid = await space.started(1);
  await term.settled("checking");
  term.send(`/resume ${earlier.json().session_id}`);
  await term.settled("Hello.");
  expect(isRunning(pid)).toBe(false);
  space.release();
  term.send("/ledger");
  expect(await term.settled('1. "Hello."')).not.toMatch(/\d\. "Fixed\."|checking/);
  expect([space.runs(), term.server.requests.length]).toEqual([[pid], 3]);

  const stopped = await talk(space, [], { args: ["--resume", sessionOf(space, "Fix the sum")] });
  stopped.send("/ledger");
  await stopped.settled(/"Fixed\."\s+unchecked/);
});

test("the questions about a detected check and about changed tests leave the prompt free", async () => {
  const space = heldProject();
  space.release();
  const weaken = call("Write", { file_path: "test/sum.test.sh", content: "true\n" });
  const read = call("Read", { file_path: "test/sum.test.sh" });
  const script = [read, weaken, "Done.", "First answer.", "The test was wrong.", "Second answer."];
  const term = await talk(space, script, { args: ["--permission-mode", "acceptEdits"], rows: 40 });
  term.send("Make it pass");
  expect(await term.until("`make test`. When should it run?")).toContain(IDLE);
  term.send("Explain line 2");
  await term.until(/First answer\.[\s\S]*When should it run\?/);
  term.press("1");
  expect(await term.until("Accept the changes to test/sum.test.sh?")).toContain(IDLE);
  term.send("And line 2?");
  await term.until(/Second answer\.[\s\S]*Accept the changes/);
  expect(term.said()).toEqual(["Make it pass", "Explain line 2", "And line 2?"]);
  term.press("2");
  await term.until("· ✓ passed");
});

test("a detected check that the mode allows, or that the user has approved once, raises no question", async () => {
  const bypassed = heldProject();
  await whileChecking(bypassed, [FIX, "Fixed."], { args: [BYPASS] });

  const space = heldProject();
  space.release();
  const term = await talk(space, [call("Bash", { command: "make test" }), FIX, "Fixed."]);
  term.send("Fix the sum");
  await term.until("run this command?");
  term.press("1");
  await term.until("make this edit?");
  term.press("1");
  await term.until("· ✓ verified");
});

test("a check that was red before asks whether to send the model back", async () => {
  const space = heldProject();
  space.release();
  const term = await talk(space, [write("Adds.", "README"), "Noted.", FIX, "Fixed."], { args: [BYPASS], rows: 40 });
  term.send("Add a README");
  expect(await term.until("failed before this change too")).toContain(IDLE);
  term.press("3");
  await term.until("· ✓ verified");
  expect(seen(term.server.requests[2])).toContain("The user wants this failure mended.");
});

test("/checks <command> replaces a running check, and is kept for later sessions only if the user saves it", async () => {
  const space = heldProject();
  const { term, pid } = await whileChecking(space, [FIX, "Fixed."], { args: [BYPASS] });
  term.send("/checks atuo");
  await term.until('There is no program "atuo"');
  term.send("/checks forget it now");
  await term.until('too many words after "/checks forget"');
  term.send("/checks grep -q + sum.sh");
  expect(await term.until(/Keep `grep -q \+ sum\.sh`[\s\S]*· ✓ /)).toContain("┃ check  grep -q + sum.sh");
  expect(isRunning(pid)).toBe(false);

  const checksOf = async (answer) => {
    const other = await talk(space, []);
    other.send("/checks");
    await other.until(answer);
    return other;
  };
  await checksOf("`make test` was detected");
  term.press("2");
  await term.until("is saved");
  const later = await checksOf("`grep -q + sum.sh` must pass");
  expect(space.git("status", "--porcelain")).toBe("M sum.sh");
  later.send("/checks forget");
  await later.until("`make test` was detected");
});
