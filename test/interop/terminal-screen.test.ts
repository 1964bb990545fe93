// Typing, drawing, starting and ending, with the built CLI in tmux.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { eventually } from "../support/processes.ts";
import { call, seen } from "../support/session.ts";
import { IDLE, inTerminal, talk, timesIn } from "../support/terminal.ts";
import { workspace } from "../support/workspace.ts";

const BYPASS = "--dangerously-skip-permissions";
const caretLine = (term) => term.screen().split("\n")[Number(term.fact("cursor_y"))];

test("the real cursor stays at the caret in Korean text, and a syllable that Enter commits is sent", async () => {
  const term = await talk(workspace(), ["네."]);
  const caretAt = (column) =>
    term.until(() => term.fact("cursor_x") === String(column) && term.fact("cursor_flag") === "1");
  term.type("안녕");
  await caretAt(6);
  expect(caretLine(term)).toBe("› 안녕");
  term.press("Left");
  await caretAt(4);
  term.press("End");
  term.type("하세".normalize("NFD"));
  await caretAt(10);
  term.press("BSpace", "BSpace");
  await caretAt(6);
  term.send("요");
  await term.settled("네.");
  expect(term.server.requests).toHaveLength(1);
  expect(term.said()).toEqual(["안녕요"]);
});

test.each([true, false])("a paste is one draft, with its tabs (markers: %s)", async (marked) => {
  const term = await talk(workspace(), ["Got it."]);
  const long = Array.from({ length: 30 }, (_, at) => `줄 ${at}`).join("\n");
  term.paste("all:\n\techo 하나\n", { marked });
  await term.until("echo 하나");
  await sleep(100);
  term.paste(long, { marked });
  await term.until("+30 lines");
  expect(term.server.requests).toEqual([]);
  await sleep(100);
  term.press("Enter");
  await term.settled("Got it.");
  expect(term.said()).toEqual([`all:\n\techo 하나\n${long}`]);
});

test("commands, skills and files are completed, a named file is attached, and history outlasts the session", async () => {
  const skill = "---\ndescription: Ship the build\n---\nDeploy with care.";
  const space = workspace({ "docs/설계 문서.md": "The secret is 42.\n", ".claude/skills/deploy/SKILL.md": skill });
  const term = await talk(space, ["Deployed.", "Read it."]);
  term.type("/depl");
  await term.until(/› \/deploy +Ship the build/);
  term.press("Enter");
  await term.settled("Deployed.");
  term.type("First line");
  term.press("C-j");
  await term.until("› First line\n\n─");
  term.type("see @설계");
  await term.until("› docs/설계 문서.md");
  expect(caretLine(term)).toBe("  see @설계");
  term.press("Tab", "Enter");
  await term.settled("Read it.");
  expect(term.said().at(-1)).toBe('First line\nsee @"docs/설계 문서.md"');
  expect(seen(term.server.requests.at(-1))).toMatch(/Deploy with care[\s\S]*The secret is 42/);

  const later = await talk(space, []);
  later.press("Up", "Up", "Up");
  await later.until("› /deploy");
});

test("!command runs without the model, which sees its output with the next prompt", async () => {
  const term = await talk(workspace(), ["Seen."]);
  term.send("!echo answer $((6 * 7)); exit 3");
  expect(await term.settled("│ answer 42")).toContain("Exit code 3");
  expect(term.server.requests).toEqual([]);
  term.send("Why?");
  await term.settled("Seen.");
  expect(seen(term.server.requests[0])).toContain("answer 42");
});

test("thinking and long output are folded, and Ctrl-O shows them whole", async () => {
  const thinking = `${"Pondering. ".repeat(20)}\nThe last thought.`;
  const term = await talk(workspace(), [{ thinking, ...call("Bash", { command: "seq 101 160" }) }, "Counted."], {
    args: [BYPASS],
  });
  term.send("Count");
  await term.settled("Counted.");
  expect(term.all()).toContain("56 more lines");
  expect(term.all()).not.toMatch(/│ 101|last thought/);
  const before = term.all();
  term.press("C-o");
  await term.until("Esc to close");
  term.press("Home");
  await term.until(/The last thought[\s\S]*│ 101/);
  term.press("Escape");
  await term.until(() => term.all() === before);
});

test("a tall reply is printed once, and nothing that a tool or the model says drives the terminal", async () => {
  const controls = "\x1b[2J\x1b[3J\x1b]0;taken\x07\x1b]52;c;aGk=\x07\x1b[?1049h\x9b2J";
  const space = workspace({ "bad.txt": `before${controls}after\n` });
  const items = Array.from({ length: 80 }, (_, at) => `- item ${at}.`);
  const script = [call("Bash", { command: "cat bad.txt" }), `${controls}${items.join("\n")}\n\nThe end.`];
  const term = await talk(space, script);
  const raw = join(space.root, "raw");
  writeFileSync(raw, "");
  term.tmux("pipe-pane", `cat > '${raw}'`);
  term.send("Go");
  await term.settled("The end.");
  await term.until(() => readFileSync(raw, "utf8").includes("The end."));
  const ownTitles = ["", "(working) ", "(finished) "].map((state) => `\x1b]0;${state}내 project · Gaffer\x1b\\`);
  const written = ownTitles.reduce((rest, title) => rest.replaceAll(title, ""), readFileSync(raw, "utf8"));
  for (const part of ["\x1b[2J", "\x1b[3J", "\x1b]", "?1049h", "\x9b"]) expect(written).not.toContain(part);
  expect(term.all()).toMatch(/│ before.*after/);
  expect(["Gaffer 0", ...items].map((part) => timesIn(term.all(), part))).toEqual(Array(81).fill(1));
});

test("after twenty resizes each message is there once, and the draft is intact", async () => {
  const paragraphs = Array.from({ length: 15 }, (_, at) => `Paragraph ${at}: ${"말 ".repeat(20)}`);
  const term = await talk(workspace(), [paragraphs.join("\n\n"), "Sent."]);
  const draft = `My draft ${"한글 and more ".repeat(9)}ends`;
  term.send("The question");
  await term.settled("Paragraph 14");
  term.type(draft);
  await term.until("ends");
  for (let step = 0; step < 20; step++) {
    const columns = [50, 100, 42, 120, 64][step % 5];
    term.resize(columns, 20 + (step % 3) * 5);
    // Half of them come as fast as in a drag.
    if (step >= 10) await term.until(new RegExp(`ends\\n─{${columns}}\\n .*unchecked$`));
  }
  const parts = ["The question", "My draft", "ends", "unchecked", ...paragraphs.map((text) => text.split(" 말")[0])];
  expect(
    parts.map((part) => timesIn(term.all(), part)),
    term.all(),
  ).toEqual(parts.map(() => 1));
  term.press("Enter");
  await term.settled("Sent.");
  expect(term.said().at(-1)).toBe(draft);
});

test("at 40 columns and with NO_COLOR, a change can be read, approved and seen to be verified", async () => {
  const write = call("Write", { file_path: "인사.txt", content: `${"안녕하세요 ".repeat(8)}끝\n` });
  const options = { columns: 40, env: { NO_COLOR: "1" }, args: ["--check", "test -e 인사.txt"] };
  const term = await talk(workspace(), [write, "```js\nconst a = 1;\n```"], options);
  term.send("인사말을 담은 파일을 하나 만들어 주세요. 길게 써 주시면 좋겠습니다.");
  expect(await term.until("write this file?")).toMatch(/1 \+ 안녕하세요[\s\S]*끝[\s\S]*3\. No/);
  term.press("Enter");
  await term.until(/default · .* · ✓ verified$/);
  expect(term.tmux("capture-pane", "-p", "-S", "-").replace(/ +$/gm, "").trimEnd()).toBe(term.all());
  expect(term.styled()).not.toMatch(/\[(\d+;)*(3[0-8]|9\d)[;m]/);
});

test("the user's statusLine command gets the session's facts, and proof stays in view", async () => {
  const statusLine = { command: `jq -r '"on \\(.model.display_name) in \\(.permission_mode)"'` };
  const term = await talk(workspace({}, { home: { ".claude/settings.json": { statusLine } } }), []);
  expect(await term.until(/on claude-\S+ in default/)).toContain("unchecked");
  term.press("BTab");
  await term.until("in acceptEdits");
});

test.each([
  ["1", true],
  ["2", false],
])("trust is asked once, and the folder's hook runs only after a yes (answer %s)", async (answer, ran) => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch ran" }] }] };
  const space = workspace({ ".claude/settings.json": { hooks } });
  const term = await talk(space, ["Hello."], { trust: false, ready: "Do you trust" });
  expect(term.screen()).toContain(".claude/settings.json: hooks");
  // What is typed right behind the answer is kept for the prompt.
  term.send(`${answer}Hi`);
  await term.settled("Hello.");
  expect(existsSync(space.path("ran"))).toBe(ran);
  expect((await talk(space, [], { trust: false })).all()).not.toContain("Do you trust");
});

test("with no key, the choices are explained and the demo is offered", async () => {
  const term = inTerminal(workspace(), [process.execPath, CLI]);
  expect(await term.until("See the demo?")).toMatch(/ANTHROPIC_API_KEY[\s\S]*ollama[\s\S]*--worker claude/);
  term.press("Enter");
  expect(await term.exitCode()).toBe("0");
  expect(term.all()).toContain("verified");
});

test("a chosen model that lacks its key names the variable to set", async () => {
  const term = inTerminal(workspace(), [process.execPath, CLI, "--model", "openrouter/some/model"]);
  expect(await term.until("See the demo?")).toContain("OPENROUTER_API_KEY");
});

test("Ctrl-Z returns to the shell, and fg to the draft", async () => {
  const env = { ...(await mock([])).env, NODE: process.execPath, CLI };
  const term = inTerminal(workspace(), ["bash", "--norc", "-i"], { env });
  term.send('"$NODE" "$CLI" --trust');
  await term.until(IDLE);
  term.type("My draft");
  term.press("C-z");
  expect(await term.until("Stopped")).not.toContain("My draft");
  term.send("fg");
  await term.until("› My draft");
  term.type(" goes on");
  await term.until("› My draft goes on");
});

const CRASH = "data:text/javascript,process.on('SIGUSR2',()=>{throw Error('A crash')})";

test.each([
  ["Ctrl-C twice", 0, (term) => term.press("C-c", "C-c")],
  ["SIGTERM", 143, (_, pid) => process.kill(pid, "SIGTERM")],
  ["a crash", 1, (_, pid) => process.kill(pid, "SIGUSR2")],
])("the terminal is restored after %s, even from the pager or a question", async (how, code, end) => {
  const space = workspace();
  const server = await mock([call("Bash", { command: "touch a" })]);
  const script = `echo Earlier output; stty -g > ../before; sh -c 'echo $$ > ../pid; exec "$@"' - "$@"; code=$?
    stty -g > ../after; echo "Exit $code"; cat`;
  const command = ["sh", "-c", script, "-", process.execPath, "--import", CRASH, CLI, "--trust", "Go"];
  const term = inTerminal(space, command, { env: server.env, rows: 50 });
  await term.until("run this command?");
  if (how !== "Ctrl-C twice") {
    term.press("C-o");
    await term.until("A question is waiting");
  }
  end(term, Number(space.read("../pid")));
  expect(await term.until(`Exit ${code}`)).not.toContain(IDLE);
  expect(space.read("../after")).toBe(space.read("../before"));
  expect(["cursor_flag", "wrap_flag", "alternate_on"].map(term.fact)).toEqual(["1", "1", "0"]);
  term.paste("pasted");
  expect(await term.until("pasted")).not.toContain("200~");
  expect(term.all()).toContain("Earlier output");
  expect(existsSync(space.path("a"))).toBe(false);
});

test.each([[["Go"]], [["-p", "Go"]]])("closing the terminal of gaffer %j ends it in order", async (args) => {
  // The hook sends the second hang-up, as the system does when the shell has ended.
  const command = 'kill -HUP "$(cat ../pid)"; sleep 0.2; touch ../ended';
  const hooks = { SessionEnd: [{ hooks: [{ type: "command", command, timeout: 60 }] }] };
  const space = workspace({}, { home: { ".claude/settings.json": { hooks } } });
  const server = await mock([() => new Promise(() => {})]);
  // Like a login shell, this passes the hang-up on. Its first `wait` ends with that signal.
  const script = `trap 'kill -HUP $!' HUP; sh -c 'echo $$ > ../pid; exec "$@"' - "$@" < /dev/tty &
    wait; wait $!; echo $? > ../part; mv ../part ../code`;
  const gaffer = [process.execPath, CLI, "--trust", ...args];
  const term = inTerminal(space, ["bash", "-c", script, "-", ...gaffer], { env: server.env });
  await term.until(() => server.requests.length === 1);
  term.tmux("new-window", "-d", "cat", ";", "kill-pane");
  expect(await eventually(() => space.read("../code"))).toBe("129\n");
  expect(existsSync(space.path("../ended"))).toBe(true);
});
