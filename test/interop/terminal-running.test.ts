// What is running, and how the user is called back: through the built CLI in tmux.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calls, cast } from "../subagents/support.ts";
import { CLI } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { eventually, isRunning } from "../support/processes.ts";
import { call, seen } from "../support/session.ts";
import { IDLE, inTerminal, talk, timesIn } from "../support/terminal.ts";
import { workspace } from "../support/workspace.ts";

const UNASKED = ["--dangerously-skip-permissions"];
const WIDE = { columns: 110, rows: 30 };
const HINT = "Ctrl-B (twice in tmux) sends the command to the background";
const BELL = "\x07";
/** Goes on until the test writes `go`. Its early output is out by the time that `pid` exists. */
const JOB = "echo early-$((1+1)); echo $$ > pid; until [ -e go ]; do sleep 0.1; done; echo late-$((1+2))\n";
const withJob = (files = {}) => workspace({ "job.sh": JOB, ".gitignore": "pid\ngo\n", ...files });
const pidIn = (space) => eventually(() => Number(space.read("pid")));
const idIn = (request) => /background as (b\w+)/.exec(seen(request))[1];
const lastRequest = (term) => seen(term.server.requests.at(-1));

/** Returns the function that gives all that Gaffer writes to the terminal from now on. */
function record(space, term) {
  const path = join(space.root, "written");
  term.tmux("pipe-pane", `cat > '${path}'`);
  return () => (existsSync(path) ? readFileSync(path, "utf8") : "");
}

const untilTitle = (term, title) => term.until(() => term.fact("pane_title") === title);

test("the task list shows while the model works, bounded, with the open tasks first", async () => {
  const space = withJob();
  const create = (_, at) => ({ name: "TaskCreate", input: { subject: `Step ${at + 1}\x1b]0;owned\x07` } });
  const update = (taskId, status, more) => ({ name: "TaskUpdate", input: { taskId, status, ...more } });
  const updates = [update("1", "completed"), update("9", "in_progress", { activeForm: "Doing the ninth" })];
  const script = [
    { calls: [...Array.from({ length: 12 }, create), ...updates] },
    call("Bash", { command: "sh job.sh" }),
    "Paused.",
  ];
  const term = await talk(space, script, { args: UNASKED, ...WIDE });
  term.send("Go");
  await term.until(
    /1 of 12 tasks done.*\n {2}○ Step 2\n {2}○ Step 3\n {2}○ Step 4\n {2}○ Step 5\n {2}◐ Doing the ninth\n/,
  );
  term.resize(60, 10);
  await term.until((screen) => /Type to steer[\s\S]*1 of 12 tasks done/.test(screen) && !screen.includes("○ Step"));
  term.resize(110, 30);
  space.write({ go: "" });
  expect(await term.settled("Paused.")).not.toContain("tasks done");
  term.send("/tasks");
  await term.until("#12 [pending] Step 12");
});

test("a task that a teammate takes shows in the lead's list", async () => {
  const script = cast({
    Go: [calls(["TaskCreate", { subject: "Fix it" }], ["Agent", { name: "ann", prompt: "ANN" }]), "Waiting."],
    ANN: [call("TaskUpdate", { taskId: "1", status: "in_progress" }), call("Bash", { command: "sh job.sh" })],
  });
  const term = await talk(withJob(), script, { args: UNASKED, ...WIDE });
  term.send("Go");
  await term.until("◐ Fix it (ann)");
});

test("a background command is counted, read and stopped, and the model hears who stopped it", async () => {
  const secret = "ghp_0123456789abcdefghijABCDEFGHIJ012345";
  const noisy = String.raw`printf 'plain %s\nsplit ghp_0123\033[1m%s\n\033]0;owned\007\033[2J10%%\r100%%\n' "$GITHUB_TOKEN" "${"$"}{GITHUB_TOKEN#ghp_0123}"`;
  const space = withJob({ "job.sh": `${noisy}\n${JOB}` });
  let id: string;
  const script = [
    call("Bash", { command: "sh job.sh", run_in_background: true }),
    (request) => `Started ${(id = idIn(request))}.`,
    () => call("TaskOutput", { task_id: id, block: false }),
    "I see.",
  ];
  const term = await talk(space, script, { args: UNASKED, env: { GITHUB_TOKEN: secret }, ...WIDE });
  const written = record(space, term);
  term.send("Go");
  await term.settled("1 background command · /bashes");
  const pid = await pidIn(space);
  const choose = async (command, action) => {
    term.send(command);
    await term.until(/running for \d+s +b\w+ sh job\.sh/);
    term.press("Enter");
    await term.until("Read its output");
    term.press(action);
  };
  await choose("/bashes", "1");
  const pager = await term.until(/plain \S*\[?.*\nsplit .*\n100%\nearly-2\n\[b\w+ is still running\]/);
  expect(pager).not.toContain("abcdefghij");
  term.press("q");
  await choose("/tasks", "2");
  await term.until((screen) => screen.includes("was stopped by the user") && !screen.includes("1 background command"));
  expect(isRunning(pid)).toBe(false);
  term.send("And now?");
  await term.settled("I see.");
  expect(seen(term.server.requests.at(-2))).toContain(`${id} (sh job.sh) was stopped by the user`);
  // What the user read is still new to the model.
  expect(lastRequest(term)).toContain("early-2");
  expect(written()).not.toContain("owned");
});

test.each([
  ["a command", []],
  ["a command in the sandbox", ["--sandbox", "on"]],
  ["the gate's check", ["--check", "sh job.sh"]],
])("Ctrl-B sends %s to the background, where it outlasts its time limit and loses no output", async (_, args) => {
  const space = withJob();
  const script = [
    call("Bash", { command: "sh job.sh", timeout: 15_000 }),
    "It goes on.",
    (request) => call("TaskOutput", { task_id: idIn(request) }),
    "It is over.",
  ];
  const term = await talk(space, script, { args: [...UNASKED, ...args], ...WIDE });
  term.send("Go");
  await term.until(/early-2[\s\S]*Ctrl-B \(twice in tmux\)/);
  const limitPassedAt = Date.now() + 15_000;
  term.press("C-b");
  await term.until("It goes on.");
  expect(lastRequest(term)).toMatch(/early-2\W+The user sent this command to the background as b\w+/);
  await eventually(() => Date.now() > limitPassedAt);
  space.write({ go: "" });
  await term.settled(/Background command b\w+ \(sh job\.sh\) ended with exit code 0/);
  term.send("And now?");
  await term.settled("It is over.");
  expect(["early-2", "late-3"].map((line) => timesIn(lastRequest(term), line))).toEqual([1, 1]);
});

test("with no command running, Ctrl-B moves the cursor", async () => {
  const term = await talk(workspace(), []);
  term.type("ac");
  await term.until("› ac");
  term.press("C-b");
  term.type("b");
  await term.until("› abc");
});

test("Ctrl-B frees the prompt from a !command, whose output comes when it ends", async () => {
  const space = withJob();
  const term = await talk(space, ["Waiting.", "Seen."], WIDE);
  term.send("!sh job.sh");
  await term.until(HINT);
  term.press("C-b");
  expect(await term.settled("1 background command")).toContain("→ Shell sh job.sh  in the background as u1");
  expect(term.all()).not.toContain("✓ Shell");
  term.send("Hello");
  await term.settled("Waiting.");
  await pidIn(space);
  term.send("/bashes u1");
  await term.until(/early-2\n+\[u1 is still running\]/);
  term.press("q");
  space.write({ go: "" });
  await term.until(/early-2\n.*late-3/);
  term.send("And now?");
  await term.settled("Seen.");
  expect(lastRequest(term)).toContain("late-3");
});

test("once every background command has ended, /tasks opens no list, and /bashes still does", async () => {
  const term = await talk(withJob(), [], WIDE);
  term.send("!sh job.sh");
  await term.until(HINT);
  term.press("C-b");
  await term.settled("1 background command");
  term.send("/bashes stop u1");
  await term.settled("Interrupted.");
  term.send("/tasks");
  expect(await term.until(/› \/tasks\n\n {2}\S/)).not.toContain("Background commands");
  term.send("/bashes");
  await term.until(/Background commands\n.*u1 sh job\.sh/);
});

test.each([
  ["Go", "/clear"],
  ["Go", "/exit"],
  ["!sh job.sh", "/clear"],
  ["!sh job.sh", "/bashes stop u1"],
])("what %s left in the background ends with %s", async (start, end) => {
  const space = withJob();
  const term = await talk(space, [call("Bash", { command: "sh job.sh" }), "It goes on."], { args: UNASKED, ...WIDE });
  term.send(start);
  const pid = await pidIn(space);
  term.press("C-b");
  await term.settled("1 background command");
  expect(isRunning(pid)).toBe(true);
  term.send(end);
  await eventually(() => !isRunning(pid));
});

test("a question rings once, and not before the user has stopped typing", async () => {
  const space = workspace();
  const term = await talk(space, [call("Bash", { command: "touch a" }), "Made."]);
  const written = record(space, term);
  term.send("Go");
  await term.until("› Go\n");
  await term.until(() => {
    term.type("x");
    return term.fact("pane_title") === "(question) 내 project · Gaffer";
  });
  expect(written()).not.toContain(BELL);
  await eventually(() => written().includes(BELL));
  term.press("Enter");
  await term.until("Made.");
  await untilTitle(term, "내 project · Gaffer");
  expect(timesIn(written(), BELL)).toBe(1);
});

test("long work rings once, when its last verdict is in", async () => {
  const space = withJob();
  const write = (file_path) => [call("Write", { file_path, content: "a" }), "Written."];
  // The first verdict sends the model back.
  const script = [...write("a.txt"), ...write("b.txt")];
  const settings = JSON.stringify({ preferredNotifChannel: "iterm2_with_bell" });
  const term = await talk(space, script, {
    args: [...UNASKED, "--check", "sh job.sh; test -e b.txt", "--settings", settings],
  });
  const written = record(space, term);
  term.send("Go");
  await pidIn(space);
  await untilTitle(term, "(working) 내 project · Gaffer");
  const isLongAt = Date.now() + 11_000;
  await eventually(() => Date.now() > isLongAt);
  expect(written()).not.toContain(BELL);
  space.write({ go: "" });
  await untilTitle(term, "(finished) 내 project · Gaffer");
  term.type("x");
  await untilTitle(term, "내 project · Gaffer");
  await eventually(() => written().includes(BELL));
  expect(timesIn(written(), BELL)).toBe(1);
  expect(written()).toMatch(/\]9;Gaffer: 내 project has finished: (passed|verified)/);
});

test("Claude Code's own record can turn notifications off, and its variable the title", async () => {
  const space = workspace({}, { home: { ".claude.json": { preferredNotifChannel: "notifications_disabled" } } });
  const env = { CLAUDE_CODE_DISABLE_TERMINAL_TITLE: "1" };
  const term = await talk(space, [call("Bash", { command: "touch a" }), "Made."], { env });
  const written = record(space, term);
  term.send("Go");
  await term.until("run this command?");
  const wouldHaveRungAt = Date.now() + 8000;
  await eventually(() => Date.now() > wouldHaveRungAt);
  term.press("Enter");
  await eventually(() => written().includes("Made."));
  expect(written()).not.toContain(BELL);
  expect(term.fact("pane_title")).not.toContain("Gaffer");
});

test("the title follows the session's name, and the earlier one is back at a suspend and at the exit", async () => {
  const env = { ...(await mock([])).env, NODE: process.execPath, CLI };
  const term = inTerminal(workspace(), ["bash", "--norc", "-i"], { env });
  term.send(String.raw`printf '\033]0;My shell\007'; "$NODE" "$CLI" --trust`);
  await term.until(IDLE);
  await untilTitle(term, "내 project · Gaffer");
  term.send("/rename 로그인 fix");
  await untilTitle(term, "로그인 fix · Gaffer");
  term.press("C-z");
  await term.until("Stopped");
  await untilTitle(term, "My shell");
  term.send("fg");
  await untilTitle(term, "로그인 fix · Gaffer");
  term.send("/clear");
  await untilTitle(term, "내 project · Gaffer");
  term.send("/resume 로그인 fix");
  await untilTitle(term, "로그인 fix · Gaffer");
  term.send("/exit");
  await untilTitle(term, "My shell");
});
