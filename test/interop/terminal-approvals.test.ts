// How often the terminal asks, and the ways to be asked less. It runs the built CLI in tmux, with bubblewrap.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, seen } from "../support/session.ts";
import { IDLE, talk } from "../support/terminal.ts";
import { workspace } from "../support/workspace.ts";

const bash = (command, more = {}) => call("Bash", { command, ...more });
const write = (file_path, content = "new\n") => call("Write", { file_path, content });
const NO_CHECK = ["--no-check"];
const QUESTION = /Enter or 1-\d/;

const testOf = (name, body) =>
  `import assert from "node:assert";\nimport { test } from "node:test";\nimport { sum } from "../sum.js";\n` +
  `test("${name}", () => ${body});\n`;

/** A PATH on which the first bwrap is one that the kernel refuses. */
function withoutSandbox(space) {
  const folder = join(space.home, "bin");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "bwrap"), "#!/bin/sh\necho 'No permissions to create a namespace' >&2\nexit 1\n", {
    mode: 0o755,
  });
  return { PATH: `${folder}:${space.env.PATH}` };
}

test("one small fix with tests takes at most two questions from a default start", async () => {
  const space = workspace({
    "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test" } }),
    "sum.js": "export const sum = (a, b) => a - b;\n",
    "test/zero.test.js": testOf("adds zero", "assert.equal(sum(1, 0), 1)"),
  });
  const term = await talk(space, [
    call("Read", { file_path: "sum.js" }),
    call("Edit", { file_path: "sum.js", old_string: "a - b", new_string: "a + b" }),
    write("test/sum.test.js", testOf("adds two numbers", "assert.equal(sum(2, 1), 3)")),
    bash("node --test test/sum.test.js"),
    bash("npm test"),
    bash("git diff"),
    "Fixed.",
  ]);
  term.send("Fix the sum, with a test");
  expect(await term.until(QUESTION)).toMatch(/make this edit\?[\s\S]*2\. Yes, and accept edits for this session/);
  term.press("2");
  expect(await term.until("run this command?")).toMatch(/\$ node --test[\s\S]*4\. Yes, and switch to auto mode/);
  term.press("4");

  // No further key is pressed, so a third question would stand where the verdict should.
  const end = await term.until(/· ✓ verified|When should it run|\$ npm test[\s\S]*Enter or 1-/);
  expect(end).toMatch(/· auto ·.*✓ verified/);
  expect(end).not.toMatch(QUESTION);
  expect(seen(term.server.requests.at(-1))).toMatch(
    /pass 1[\s\S]*pass 2[\s\S]*\+export const sum = \(a, b\) => a \+ b/,
  );
});

test("accepting edits for the session covers the workspace, and no more", async () => {
  const space = workspace();
  const outside = join(space.home, "notes.txt");
  const term = await talk(space, [write("a.txt"), write("b.txt"), write(outside), "Done."], { args: NO_CHECK });
  term.send("Go");
  expect(await term.until(QUESTION)).toMatch(/2\. Yes, and accept edits.*\n.*3\. No.*\n.*4\. Yes, always/);
  term.press("2");
  const question = await term.until("is outside the workspace");
  expect(question).toContain("· accept edits ·");
  expect(question).toMatch(/2\. Yes, for this session[\s\S]*3\. No[\s\S]*4\. Yes, always/);
  expect([space.read("a.txt"), space.read("b.txt"), existsSync(outside)]).toEqual(["new\n", "new\n", false]);
});

test("where accepting edits cannot be offered, answer 2 lasts for the session, and saves nothing", async () => {
  const space = workspace();
  const outside = join(space.home, "notes.txt");
  const first = await talk(space, [write(outside), write(outside, "again\n"), "Done."], { args: NO_CHECK });
  first.send("Go");
  await first.until(QUESTION);
  first.press("2");
  expect(await first.settled("Done.")).toContain("· default ·");
  expect(readFileSync(outside, "utf8")).toBe("again\n");

  const script = [call("Read", { file_path: outside }), "Read it."];
  const second = await talk(space, script, { args: NO_CHECK });
  second.send("Go");
  expect(await second.until(/Enter or 1-\d|Read it\./)).toContain("is outside the workspace");
});

test("of an edit's answers, only the last saves a rule", async () => {
  const space = workspace();
  const term = await talk(space, [write("a.txt"), write("b.txt"), "Done."], { args: NO_CHECK });
  term.send("Go");
  await term.until("saves Edit(./a.txt)");
  term.press("4");
  expect(await term.until("saves Edit(./b.txt)")).toContain("· default ·");
  term.press("2");
  await term.settled("Done.");
  term.send("/permissions list");
  const rules = await term.until("allow  Edit(./a.txt)");
  expect(rules).toContain("· accept edits ·");
  expect(rules).not.toContain("Edit(./b.txt)");
});

test("Shift-Tab reaches auto, where only a command that leaves the sandbox is asked about", async () => {
  const space = workspace();
  const outside = join(space.home, "outside.txt");
  const command = `sh -c 'echo x > inside.txt; echo x > "$HOME/outside.txt"'`;
  const script = [bash(command), bash(command, { dangerouslyDisableSandbox: true }), "Done."];
  const term = await talk(space, script, { args: NO_CHECK });
  term.press("BTab", "BTab", "BTab");
  await term.until("· auto ·");
  term.send("Go");
  const question = await term.until(QUESTION);
  expect(question).toContain("It would run outside the sandbox");
  expect(question).not.toContain("always in this folder");
  expect([space.read("inside.txt"), existsSync(outside)]).toEqual(["x\n", false]);
  expect(seen(term.server.requests.at(-1))).toMatch(/Read-only file system[\s\S]*It ran in the sandbox/);
  term.press("1");
  await term.settled("Done.");
  expect(existsSync(outside)).toBe(true);
  term.press("BTab");
  await term.until("· default ·");
});

test("with no sandbox, auto is refused with the reason, is not offered, and commands are asked about", async () => {
  const space = workspace();
  const args = [...NO_CHECK, "--permission-mode", "auto"];
  const term = await talk(space, [bash("sh -c 'touch ran'"), "Done."], { args, env: withoutSandbox(space) });
  term.send("Go");
  const question = await term.until(QUESTION);
  expect(term.all()).toMatch(/The mode auto needs a sandbox, so the mode is default/);
  expect(question).toContain("· default ·");
  expect(question).not.toContain("switch to auto");
  expect(existsSync(space.path("ran"))).toBe(false);
  term.press("1");
  await term.settled("Done.");

  term.press("BTab", "BTab", "BTab");
  await term.until("so the mode stays plan");
  await term.until("· default ·");
});

test("/permissions adds and removes rules in a dialog, and says where the others come from", async () => {
  const settings = JSON.stringify({ permissions: { deny: ["Bash(rm *)"] } });
  const space = workspace({ ".claude/settings.json": settings });
  const script = [bash("touch a"), "First.", bash("touch b"), "Second."];
  const term = await talk(space, script, { args: NO_CHECK });
  async function open(digit, next) {
    term.send("/permissions");
    await term.until("Change the rules of this folder?");
    term.press(digit);
    await term.until(next);
  }
  await open("2", "A rule, such as");
  term.send("bash(touch *)");
  await term.until(/There is no tool named bash\. Write Bash\.[\s\S]*> bash\(touch \*\)/);
  term.press("C-a", "DC");
  term.send("B");
  await term.settled("Added the allow rule Bash(touch *)");
  term.send("Go");
  await term.settled("First.");
  expect(existsSync(space.path("a"))).toBe(true);

  await open("5", "Remove which rule?");
  term.send("rm *");
  await term.settled(/The deny rule Bash\(rm \*\) comes from[^›]*settings\.json/);
  await open("5", "Remove which rule?");
  term.press("Enter");
  await term.settled("Removed the allow rule Bash(touch *)");
  term.send("Again");
  expect(await term.until(QUESTION)).toContain("$ touch b");
  expect(space.read(".claude/settings.json")).toBe(settings);
});

test("/add-dir opens a folder to edits and to the sandbox, also after a resume", async () => {
  const space = workspace();
  const folder = join(space.home, "다른 폴더");
  mkdirSync(folder);
  const fill = (name) => [write(join(folder, `${name}.txt`)), bash(`sh -c 'touch "${folder}/${name}.log"'`), "Done."];
  const first = await talk(space, ["Hello.", ...fill("one")], { args: [...NO_CHECK, "--permission-mode", "auto"] });
  first.send("Hello");
  await first.settled("Hello.");
  first.send("/add-dir ~/missing");
  await first.until("is not a folder");
  first.send("/add-dir ~/다른 폴더");
  await first.until("counts as the workspace");
  first.send("Go");
  await first.settled("Done.");
  first.send("/exit");
  await first.until("To go on with this session");

  const second = await talk(space, [...fill("two").slice(0, 2), "Again done."], { args: [...NO_CHECK, "--continue"] });
  expect(await second.until(IDLE)).toContain("· auto ·");
  second.send("Go on");
  await second.settled("Again done.");
  const names = ["one.txt", "one.log", "two.txt", "two.log"];
  expect(names.filter((name) => existsSync(join(folder, name)))).toEqual(names);
});

test("an added folder lasts through /clear, more than once", async () => {
  const space = workspace();
  const folder = join(space.home, "다른 폴더");
  mkdirSync(folder);
  const args = [...NO_CHECK, "--permission-mode", "acceptEdits"];
  const term = await talk(space, ["One.", "Two.", write(join(folder, "a.txt")), "Three."], { args });
  term.send("/add-dir ~/다른 폴더");
  await term.until("counts as the workspace");
  for (const reply of ["One.", "Two."]) {
    term.send("Hello");
    await term.settled(reply);
    term.send("/clear");
    await term.until((screen) => !screen.includes(reply) && screen.includes(IDLE));
  }
  term.send("Go");
  await term.settled("Three.");
  expect(existsSync(join(folder, "a.txt"))).toBe(true);
});
