// /model, /effort, /init, /copy, /export and /rename, through the built CLI in tmux.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listSessions, version } from "../../src/sdk/index.ts";
import { gaffer } from "../support/cli.ts";
import { isRunning } from "../support/processes.ts";
import { call, seen } from "../support/session.ts";
import { IDLE, talk } from "../support/terminal.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

const SECRET = "tok_4f9a8b7c6d5e4f3a2b1c0d9e";

/** Sends a prompt, and waits for the end of its run. */
function ask(term, prompt, reply) {
  term.send(prompt);
  return term.settled(reply);
}

test("/model lists the models that have a key, marks the current one, and takes a search or any name", async () => {
  const env = { OPENAI_API_KEY: "", GEMINI_API_KEY: "" };
  const term = await talk(workspace(), ["One.", "Two."], { args: ["--model", "sonnet"], env });
  term.send("/model");
  const list = await term.until("Use which model?");
  expect(list).toMatch(/› ✓ +anthropic\/claude-sonnet[^✓]*claude-haiku[^✓]*$/);
  expect(list).not.toMatch(/openai|google|as typed/);
  term.send("HAIKU");
  await term.until("Model: anthropic/claude-haiku");
  await ask(term, "Go", "One.");
  expect(term.server.requests.at(-1).model).toContain("claude-haiku");

  term.send("/model");
  await term.until(/› ✓ +anthropic\/claude-haiku/);
  term.send("nonsense");
  await term.until("names no known provider");
  term.send("/model");
  await term.until(/› ✓ +anthropic\/claude-haiku/);
  term.type("anthropic/My-Own");
  await term.until(/› +The name as typed/);
  term.press("Enter");
  await term.until("Model: anthropic/My-Own");
  await ask(term, "Again", "Two.");
  expect(term.server.requests.at(-1).model).toBe("My-Own");
});

test("/effort decides the next request, and lasts through /clear and a resume", async () => {
  const space = workspace();
  const term = await talk(space, ["One.", "Two.", "Three."], { args: ["--model", "sonnet"] });
  await ask(term, "Go", "One.");
  term.send("/effort");
  expect(await term.until("How hard should")).toContain("› 1. auto ✓");
  term.press("4");
  await term.until("Effort: high.");
  await ask(term, "Again", "Two.");
  term.send("/clear");
  await term.until((screen) => !screen.includes("Two.") && screen.includes(IDLE));
  await ask(term, "Afresh", "Three.");
  expect(term.server.requests.map(({ effort }) => effort)).toEqual([undefined, "high", "high"]);
  term.send("/exit");
  await term.exitCode();

  const resumed = await talk(space, [], { args: ["--continue"] });
  resumed.send("/effort");
  await resumed.until("› 4. high ✓");
  resumed.press("Escape");
  await resumed.until("Effort: high.");
  resumed.send("/model claude-3-5-haiku-20241022");
  await resumed.until("Model: ");
  resumed.send("/effort");
  await resumed.until("has no effort to set");
});

test("/init has the model improve the file that exists, and the next session follows it", async () => {
  const space = workspace({ "AGENTS.md": "Use pnpm.\n" });
  const edit = call("Edit", { file_path: "AGENTS.md", old_string: "pnpm.", new_string: "pnpm. Test with make." });
  const term = await talk(space, [call("Read", { file_path: "AGENTS.md" }), edit, "Improved.", "Hello."]);
  term.send("/init keep it short");
  await term.until("make this edit?");
  expect(seen(term.server.requests[0])).toContain(
    `Improve this project's instruction file, ${space.path("AGENTS.md")}`,
  );
  expect(seen(term.server.requests[0])).toContain("The user adds: keep it short");
  term.press("Enter");
  await term.settled("Improved.");
  term.send("/clear");
  await term.until((screen) => !screen.includes("Improved.") && screen.includes(IDLE));
  await ask(term, "Hi", "Hello.");
  expect(term.server.requests.at(-1).system).toContain("Test with make.");
});

test("a skill of the user's keeps its name, and opens no picker", async () => {
  const names = ["init", "copy", "effort", "export", "rename"];
  const space = workspace(Object.fromEntries(names.map((name) => [`.claude/commands/${name}.md`, `My own ${name}.`])));
  const replies = names.map((name) => `Did ${name}.`);
  const term = await talk(space, replies);
  for (const name of names) {
    await ask(term, `/${name}`, `Did ${name}.`);
    expect(seen(term.server.requests.at(-1))).toContain(`My own ${name}.`);
  }
});

/** Like xclip, it leaves a process behind that holds the text. That one ends with the test's folder. */
function fakeClipboard(space) {
  const script = `#!/bin/sh
cat > "$HOME/clipboard"
while [ -e "$HOME/clipboard" ]; do sleep 0.1; done &
echo $! > "$HOME/holder"
`;
  writeFiles(space.root, { "bin/xclip": script });
  return { PATH: `${join(space.root, "bin")}:${space.env.PATH}`, DISPLAY: "unused" };
}

test("/copy gives the last reply to the clipboard's program, which still holds it after Gaffer has ended", async () => {
  const space = workspace();
  const env = { ...fakeClipboard(space), DEPLOY_TOKEN: SECRET };
  const term = await talk(space, ["First.", `**안녕** \x1b[201~$(date) ${SECRET}\n\nEnd.`], { env });
  term.send("/copy");
  await term.until("nothing to copy");
  await ask(term, "Go", "First.");
  await ask(term, "Again", "End.");
  term.send("/copy");
  await term.until("Copied the last reply (3 lines).");
  const copied = readFileSync(join(space.home, "clipboard"), "utf8");
  expect(copied).toMatch(/^\*\*안녕\*\* \$\(date\) .+\n\nEnd\.$/);
  expect(copied).not.toContain(SECRET);
  term.send("/exit");
  await term.exitCode();
  expect(isRunning(Number(readFileSync(join(space.home, "holder"), "utf8")))).toBe(true);
});

test("over ssh, /copy goes through tmux, or by OSC 52 if that fails", async () => {
  const space = workspace();
  const env = { ...fakeClipboard(space), SSH_TTY: "/dev/null" };
  const term = await talk(space, ["한글 one", "한글 two"], { env });
  await ask(term, "Go", "한글 one");
  term.send("/copy");
  await term.until("to tmux's buffer");
  expect(term.tmux("show-buffer")).toBe("한글 one");

  // With this setting, tmux plays a terminal that heeds OSC 52.
  term.tmux("set", "-s", "set-clipboard", "on");
  // The test's own tmux is on the same PATH, so only the one subcommand may fail.
  const refusing = `#!/bin/sh\n[ "$1" = load-buffer ] && exit 1\nPATH=\${PATH#*:} exec tmux "$@"\n`;
  writeFiles(space.root, { "bin/tmux": refusing });
  await ask(term, "Again", "한글 two");
  term.send("/copy");
  await term.until("Asked the terminal to copy");
  expect(term.tmux("show-buffer")).toBe("한글 two");
  expect(existsSync(join(space.home, "clipboard"))).toBe(false);
});

test("/export saves the conversation with its verdict and without secrets, and replaces no file", async () => {
  const space = workspace({ "mine.md": "Mine.\n" });
  const script = [call("Bash", { command: "echo $DEPLOY_TOKEN; touch made" }), `It is ${SECRET}. All done.`];
  const args = ["--dangerously-skip-permissions", "--check", "test -e made"];
  const term = await talk(space, script, { args, env: { DEPLOY_TOKEN: SECRET }, columns: 160 });
  await ask(term, "Make it", "· ✓ ");
  term.send("/export mine.md");
  await term.until("mine.md exists, and is left as it is");
  expect(space.read("mine.md")).toBe("Mine.\n");
  term.send('/export "~/우리 talk.md"');
  await term.until("Saved the conversation as");
  const saved = readFileSync(join(space.home, "우리 talk.md"), "utf8");
  expect(saved).toMatch(/## User\n\n```text\nMake it\n```\n\n## Model .*\*\*Bash\*\*.*touch made.*All done\./s);
  expect(saved).toMatch(/## Verdict: \w+\n.*test -e made/s);
  expect(saved).not.toContain(SECRET);
});

test("/rename names a session for the picker, /resume and --resume, and a shared name lists its sessions", async () => {
  const space = workspace();
  const term = await talk(space, ["One.", "Two."], { columns: 120 });
  const clear = (gone) => {
    term.send("/clear");
    return term.until((screen) => !screen.includes(gone) && screen.includes(IDLE));
  };
  await ask(term, "First task", "One.");
  term.send("/rename 로그인 Fix");
  await term.until("now named 로그인 Fix.");
  await clear("One.");
  await ask(term, "Second task", "Two.");
  term.send("/resume");
  await term.until("로그인 Fix · First task");
  term.press("Escape");
  await term.until(IDLE);
  term.send("/resume 로그인 fix");
  await term.until((screen) => screen.includes("One.") && !screen.includes("Two.") && screen.includes(IDLE));
  await clear("One.");

  const other = await talk(space, [], { args: ["--resume", "로그인 fix"] });
  expect(other.all()).toContain("First task");
  expect((await gaffer(space, ["sessions"])).stdout).toMatch(/로그인 Fix +First task/);
  term.send("/rename 로그인 FIX");
  await term.until("So is another one here");
  term.send("/resume 로그인 fix");
  await term.until(/2 sessions are named 로그인 fix\. Give the id of one:[\s\S]*First task/);
});

test("/status shows the session's facts as they are now, also after a resume, and asks the model nothing", async () => {
  const space = workspace();
  const args = ["--check", "test -d ."];
  const term = await talk(space, ["Hello."], { args });
  await ask(term, "Hello", "Hello.");
  await ask(term, "/status", /Name +none[\s\S]*Effort +auto\n +Mode +default/);
  await ask(term, "/rename 로그인 fix", /› \/rename .*\n\n.*로그인/);
  await ask(term, "/effort high", /› \/effort high\n\n.*high/);
  await ask(term, "/mode acceptEdits", "· accept edits ·");
  await ask(term, "/status", /Name +로그인 fix[\s\S]*Effort +high\n +Mode +acceptEdits/);
  expect(term.server.requests).toHaveLength(1);
  term.send("/exit");
  await term.exitCode();

  const [{ id }] = listSessions({ cwd: space.cwd, env: space.env });
  const resumed = await talk(space, [], { args: [...args, "--continue"] });
  await resumed.until(() => resumed.fact("pane_title").includes("로그인 fix"));
  const facts = await ask(resumed, "/status", "Check    `test -d .` must pass");
  expect(facts).toContain(`Version  ${version()}\n  Session  ${id}\n  Name     로그인 fix\n`);
  expect(facts).toMatch(/Folder +.*내 project\n +Model +\S*claude-/);
});

test.each([
  ["a long reply", [], /· (4[3-9]|5\d)% context/],
  ["/compact", ["/compact"], /· \d% context/],
])("after %s, a resumed session shows the same share of the context", async (_, commands, share) => {
  const space = workspace();
  const args = ["--context-window", "100000"];
  const long = { text: `${"Many words. ".repeat(300)}End.`, usage: { input_tokens: 42_000 } };
  const term = await talk(space, [long, "A summary."], { args });
  await ask(term, "Hello", "End.");
  for (const command of commands) await ask(term, command, "Compacted from");
  const [before] = share.exec(await term.until(share));
  term.send("/exit");
  await term.exitCode();
  const resumed = await talk(space, [], { args: [...args, "--continue"] });
  expect(/· \d+% context/.exec(await resumed.until(share))[0]).toBe(before);
});
