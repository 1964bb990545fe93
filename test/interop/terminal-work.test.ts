// Whole pieces of work, done through the built CLI in tmux.
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { call, seen } from "../support/session.ts";
import { IDLE, talk, timesIn } from "../support/terminal.ts";
import { workspace } from "../support/workspace.ts";

const PROJECT = {
  "sum.sh": "echo $(($1 - $2))\n",
  "test/sum.test.sh": '[ "$(sh sum.sh 2 1)" = 3 ] || { echo "FAIL: 2 + 1"; exit 1; }\n',
  Makefile: "test:\n\t@sh test/sum.test.sh\n.PHONY: test\n",
};
const CHECK = ["--check", "sh test/sum.test.sh"];
const BYPASS = "--dangerously-skip-permissions";
const FIX = call("Edit", { file_path: "sum.sh", old_string: "-", new_string: "+" });
const bash = (command) => call("Bash", { command });

test("a fix goes from a false claim, by an approval, to proof that an edit of the user's makes stale", async () => {
  const space = workspace(PROJECT);
  const term = await talk(space, ["All tests pass.", FIX, "Fixed."], { args: CHECK });
  term.send("Fix the sum");
  const question = await term.until("Let Gaffer make this edit?");
  expect(question).toMatch(/1 - echo \$\(\(\$1 - \$2\)\)\n.*1 \+ echo \$\(\(\$1 \+ \$2\)\)/);
  expect(question).toContain("› 1. Yes");
  expect(question).toContain("saves Edit(./sum.sh)");
  expect(term.all()).toMatch(/All tests pass\.\s+┃ ✗ failed[\s\S]*FAIL: 2 \+ 1[\s\S]*sent back to the model/);
  expect(space.read("sum.sh")).toBe(PROJECT["sum.sh"]);

  term.press("Enter");
  expect(await term.until("· ✓ verified")).toMatch(
    /┃ ✓ verified.*\n┃ shown {2}by sh test.*\n┃ check {2}sh test.*\n┃ files {2}sum\.sh/,
  );
  expect(space.read("sum.sh")).toContain("+");
  space.write({ "sum.sh": "echo 0\n" });
  await term.until("· ~ stale");
  term.send("/verify");
  await term.until("· ✗ failed");
});

test("an approval can be saved as a rule, or refused with a reason that the model reads", async () => {
  const space = workspace();
  const term = await talk(space, [bash("touch a"), bash("touch a"), bash("mkdir b"), "Understood."]);
  term.send("Go");
  expect(await term.until("run this command?")).toMatch(/\$ touch a[\s\S]*saves Bash\(touch/);
  term.press("2");
  await term.until("$ mkdir b");
  term.press("3");
  await term.until("The reason");
  term.send("폴더는 만들지 마");
  expect(await term.settled("Understood.")).toContain("Bash mkdir b  declined");
  expect(seen(term.server.requests.at(-1))).toContain("폴더는 만들지 마");
  expect([existsSync(space.path("a")), existsSync(space.path("b"))]).toEqual([true, false]);
});

test("a command too tall for the window is shown whole, with its hidden characters spelt out", async () => {
  const lines = Array.from({ length: 40 }, (_, at) => `touch file${at}`);
  const term = await talk(workspace(), [bash(`${lines.join("\n")}\necho \x1b]0; touch hidden \x07`)]);
  term.send("Go");
  expect(await term.until("Enter or 1-")).toContain("run this command?\n› 1. Yes");
  for (const part of [...lines, "echo \\u{1b}]0; touch hidden \\u{7}"]) expect(term.all()).toContain(part);
  term.press("Escape");
  await term.settled("Interrupted.");
  expect(term.server.requests).toHaveLength(1);
});

test("Esc ends a command whose output is live, drops one that waited, and the conversation goes on", async () => {
  const space = workspace();
  const term = await talk(space, [bash("echo warming $((1 + 1)); sleep 600"), "Going on."], { args: [BYPASS] });
  term.send("Start");
  await term.until("│ warming 2");
  term.send("!touch late");
  await term.until("↳ !touch late");
  term.press("Escape");
  expect(await term.settled("! Interrupted.")).toContain("Not run: !touch late");
  term.send("Go on");
  await term.settled("Going on.");
  expect(term.said()).toEqual(["Start", "Go on"]);
  expect(seen(term.server.requests[1])).toMatch(/Start[\s\S]*was interrupted[\s\S]*Go on/);
  expect(existsSync(space.path("late"))).toBe(false);
  expect(term.server.rejected).toEqual([]);
});

test("a reply shows while it streams, is marked void when it is cut, and stays after an interrupt", async () => {
  const term = await talk(workspace(), [
    { text: "A false start.", cut: true },
    { text: "So **far** so good.", stall: true },
  ]);
  term.send("Talk");
  expect(await term.until("So far so good.")).toMatch(/A false start\.[\s\S]*void[\s\S]*Esc to interrupt/);
  term.press("Escape");
  await term.settled(/So far so good\.\s+! Interrupted/);
  expect(timesIn(term.all(), "So far")).toBe(1);
});

test("text typed during a run steers its next step, and a command waits for its end", async () => {
  const space = workspace();
  const term = await talk(space, [bash("until [ -e go ]; do sleep 0.1; done"), "Steered."], { args: [BYPASS] });
  term.send("Start");
  await term.until("Bash until");
  term.send("Use tabs");
  await term.until("↳ Use tabs");
  term.send("/ledger");
  await term.until("↳ /ledger");
  space.write({ go: "" });
  await term.settled('1. "Steered."');
  expect(term.said()).toEqual(["Start", "Use tabs"]);
  expect(timesIn(term.all(), "Use tabs")).toBe(1);
});

test("/undo puts back a turn's edits and shell changes, but not over the user's own", async () => {
  const space = workspace(PROJECT);
  const script = [FIX, bash("echo new > made.txt"), "Changed."];
  const term = await talk(space, script, { args: [BYPASS, "--no-check"] });
  term.send("Change things");
  await term.settled("made.txt, sum.sh");
  space.write({ "made.txt": "mine\n" });
  term.send("/undo");
  await term.settled("Left alone, as they have changed since: made.txt");
  expect([space.read("made.txt"), space.git("status", "--porcelain")]).toEqual(["mine\n", "?? made.txt"]);
  term.send("/redo");
  await term.settled("Redid the turn");
  expect(space.git("status", "--porcelain")).toContain("M sum.sh");
  space.write({ "made.txt": "new\n" });
  term.send("/undo");
  await term.settled("Removed 1 file: made.txt");
  expect(space.git("status", "--porcelain")).toBe("");
});

test("the question about a detected check comes once for a project", async () => {
  const space = workspace(PROJECT);
  const first = await talk(space, [FIX, "Fixed."], { args: ["--permission-mode", "acceptEdits"] });
  first.send("Fix it");
  await first.until("`make test`. When should it run?");
  first.press("2");
  await first.settled("┃ ○ unchecked");
  first.send("/verify");
  await first.until("· ✓ verified");

  const second = await talk(space, [bash("touch more"), "Touched."], { args: [BYPASS] });
  second.send("Touch");
  expect(await second.settled("┃ ○ unchecked")).toContain("only on /verify");
});

test("changed tests are shown on the card, and count only once the user accepts them", async () => {
  const script = [bash("echo true > test/sum.test.sh"), "Done.", "The test was wrong."];
  const term = await talk(workspace(PROJECT), script, { args: [BYPASS, ...CHECK] });
  term.send("Make it pass");
  expect(await term.until("Accept the changes to test/sum.test.sh?")).not.toContain("✓ passed");
  term.press("3");
  await term.until(/1 \+ true[\s\S]*Accept the changes/);
  term.press("2");
  await term.until("· ✓ passed");
});

test("a plan is approved, and the model's questions are answered", async () => {
  const options = [{ label: "Red" }, { label: "Green" }, { label: "Blue" }];
  const questions = [
    { question: "Which colours?", options, multiSelect: true },
    { question: "Which name?", options },
  ];
  const script = [
    call("AskUserQuestion", { questions }),
    call("ExitPlanMode", { plan: "1. Mend **sum**" }),
    FIX,
    "Done.",
  ];
  const space = workspace(PROJECT);
  const term = await talk(space, script, { args: ["--no-check"] });
  term.press("BTab");
  await term.until("· accept edits ·");
  term.press("BTab");
  await term.until("· plan ·");
  term.send("Plan it");
  await term.until("Which colours?");
  term.press("Space", "3", "Enter");
  await term.until("Which name?");
  term.press("4");
  term.send("파랑");
  expect(await term.until("Carry out this plan?")).toContain("1. Mend sum");
  term.press("2");
  expect(await term.settled("Done.")).toContain("· accept edits ·");
  expect(seen(term.server.requests.at(-1))).toMatch(/→ Red, Blue[\s\S]*→ 파랑/);
  expect(space.read("sum.sh")).toContain("+");
});

test("hooks are told when /clear ends one session and starts the next", async () => {
  const record = (field) => [{ hooks: [{ type: "command", command: `jq -r ${field} >> "$HOME/heard"`, timeout: 30 }] }];
  const hooks = { SessionStart: record(".source"), SessionEnd: record(".reason") };
  const space = workspace(PROJECT, { home: { ".claude/settings.json": { hooks } } });
  const term = await talk(space, ["An apple.", "A pear."]);
  term.send("Name a fruit");
  await term.settled("An apple.");
  term.send("/clear");
  await term.until((screen) => !screen.includes("An apple.") && screen.includes(IDLE));
  term.send("Another");
  await term.settled("A pear.");
  term.send("/exit");
  await term.exitCode();
  expect(space.read("../home/heard")).toBe("startup\nclear\nclear\nprompt_input_exit\n");
});

test("/clear starts blank, /resume picks a session, and --continue shows the last one", async () => {
  const space = workspace(PROJECT);
  const term = await talk(space, [call("Read", { file_path: "sum.sh" }), "An apple.", "A pear.", "Apples again."]);
  term.send("Name a fruit");
  await term.settled("An apple.");
  term.send("/clear");
  await term.until((screen) => !screen.includes("An apple.") && screen.includes(IDLE));
  expect(term.all()).toContain("An apple.");
  term.send("Another");
  await term.settled("A pear.");
  expect(term.said()).toEqual(["Another"]);

  term.send("/resume nonesuch");
  await term.settled("There is no session nonesuch");
  term.send("/resume");
  await term.until("which session?");
  term.send("fruit");
  expect(await term.settled("An apple.")).toContain("✓ Read sum.sh");
  term.send("More");
  await term.settled("Apples again.");
  expect(term.said()).toEqual(["Name a fruit", "More"]);
  term.send("/exit");
  expect(await term.exitCode()).toBe("0");

  expect((await talk(space, [], { args: ["--continue"] })).screen()).toContain("Apples again.");
  const picking = await talk(space, [], { args: ["--resume"], ready: "which session?" });
  picking.send("Another");
  await picking.settled("A pear.");
});

test("retries, a hook's block and compaction are shown", async () => {
  const hooks = {
    PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "echo Not today >&2; exit 2" }] }],
  };
  const script = [{ status: 529, message: "Overloaded" }, bash("touch a"), "Blocked. ".repeat(400), "A summary."];
  const term = await talk(workspace({}, { home: { ".gaffer/settings.json": { hooks } } }), script);
  term.send("Go");
  await term.settled("Blocked.");
  expect(term.all()).toMatch(/Overloaded.*Retry 1 of[\s\S]*touch a {2}blocked by a hook\n.*Not today/);
  term.send("/compact");
  await term.settled(/compacted/i);
});

test("a compaction that comes by itself shows while it runs, and says what it saved", async () => {
  let finish = (_) => {};
  const summary = new Promise((resolve) => (finish = resolve));
  const replies = ["Long. ".repeat(6000), () => summary, "Going on."];
  const term = await talk(workspace(), replies, { args: ["--context-window", "12000"] });
  term.send("Talk");
  await term.settled("Long.");
  term.send("More");
  await term.until(/Compacting the conversation +\d+s/);
  finish("A summary.");
  expect(await term.settled("Going on.")).toMatch(/Compacted the conversation from [\d,]+ to [\d,]+ tokens/);
});

test("each of the other commands answers, and a typo costs no request", async () => {
  const term = await talk(workspace(PROJECT), [], { rows: 60 });
  const answers = {
    "/help": "Shift-Tab",
    "/model haiku": /claude-haiku.* · default/,
    "/context": "tool definitions",
    "/cost": /\/cost\n\n {2}\S/,
    "/permissions list": "Working folders",
    "/hooks": /no hooks/i,
    "/mcp": /no MCP server/i,
    "/diff": "changed no files",
    "/doctor": "Tokens in each request",
    "/plan": "Plan mode is on",
    "/hepl": "There is no command /hepl",
  };
  for (const [command, answer] of Object.entries(answers)) {
    term.send(command);
    await term.settled(answer);
  }
  expect(term.server.requests).toEqual([]);
});

const injects = (text) => ({ hooks: [{ type: "command", command: `echo ${text}` }] });
const settingsWith = (hooks) => ({ ".claude/settings.json": { hooks } });
const isEditing = (text) => (screen) => !screen.includes("Esc to interrupt") && screen.includes(`› ${text}\n─`);

test("Esc before any reply puts the prompt back, and nothing of it reaches the model, even after --continue", async () => {
  const forPrompt = injects("hook-saw-$(grep -c punycode)");
  const hooks = { SessionStart: [injects("at-start")], UserPromptSubmit: [forPrompt] };
  const space = workspace({ "punycode.ts": "attached-text\n", ...settingsWith(hooks) });
  const term = await talk(space, [{ thinking: "Hm", stall: true }, "Fixed."]);
  term.send("Delete @punycode.ts now");
  await term.until("· Hm");
  term.send("and its tests");
  await term.until("↳ and its tests");
  expect(seen(term.server.requests[0])).toMatch(/hook-saw-1[\s\S]*attached-text|attached-text[\s\S]*hook-saw-1/);
  term.press("Escape");
  await term.until(isEditing("Delete @punycode.ts now\n  and its tests"));
  term.press("C-c");
  await term.until(IDLE);
  term.send("Fix the typo");
  await term.settled("Fixed.");
  term.send("/exit");
  await term.exitCode();

  const resumed = await talk(space, ["Again."], { args: ["--continue"] });
  expect(resumed.all()).not.toContain("Delete");
  resumed.send("Once more");
  await resumed.settled("Again.");
  expect([term.said(), resumed.said()]).toEqual([["Fix the typo"], ["Fix the typo", "Once more"]]);
  for (const request of [term.server.requests[1], resumed.server.requests[0]]) {
    expect(seen(request)).not.toMatch(/attached-text|hook-saw-1|from="interrupt"/);
    expect(seen(request)).toContain("at-start");
  }
});

test.each(["SessionStart", "UserPromptSubmit"])("Esc puts back a prompt that waits for a %s hook", async (event) => {
  const command = "[ -e begun ] || { touch begun; sleep 600; }";
  const space = workspace(settingsWith({ [event]: [{ hooks: [{ type: "command", command }] }] }));
  const term = await talk(space, ["Sent."]);
  term.send("Delete it");
  await term.until((screen) => screen.includes("Delete it") && existsSync(space.path("begun")));
  term.press("Escape");
  await term.until(isEditing("Delete it"));
  expect(term.server.requests).toEqual([]);
  term.send(" not");
  await term.settled("Sent.");
  expect(term.said()).toEqual(["Delete it not"]);
});

test("Esc puts back a skill's command, and drops its text and a background hook's late context", async () => {
  const context = JSON.stringify({
    hookSpecificOutput: { hookEventName: "UserPromptSubmit", additionalContext: "late" },
  });
  const command = `grep -q deploy || exit 0; until [ -e go ]; do sleep 0.1; done; echo '${context}'; touch done`;
  const space = workspace({
    ".claude/commands/deploy.md": "skill-body",
    ...settingsWith({ UserPromptSubmit: [{ hooks: [{ type: "command", command, async: true }] }] }),
  });
  const term = await talk(space, [{ thinking: "Hm", stall: true }, bash("sleep 1"), "Fine."], { args: [BYPASS] });
  term.send("/deploy prod");
  await term.until("· Hm");
  term.press("Escape");
  await term.until(isEditing("/deploy prod"));
  space.write({ go: "" });
  term.press("C-c");
  await term.until((screen) => screen.includes(IDLE) && existsSync(space.path("done")));
  term.send("Hello");
  await term.settled("Fine.");
  expect(JSON.stringify(term.server.requests[2].messages)).not.toMatch(/deploy prod|skill-body|\\nlate/);
});

test("Esc puts back steering that a hook was still looking at", async () => {
  const command = "grep -q tabs || exit 0; touch begun; sleep 600";
  const space = workspace(settingsWith({ UserPromptSubmit: [{ hooks: [{ type: "command", command }] }] }));
  const term = await talk(space, [bash("until [ -e go ]; do sleep 0.1; done")], { args: [BYPASS] });
  term.send("Start");
  await term.until("Bash until");
  term.send("Use tabs");
  await term.until("↳ Use tabs");
  space.write({ go: "" });
  await term.until(() => existsSync(space.path("begun")));
  term.press("Escape");
  await term.until(isEditing("Use tabs"));
  expect(term.server.requests).toHaveLength(1);
});
