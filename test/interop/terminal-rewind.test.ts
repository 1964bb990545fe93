// Esc-Esc and /rewind, through the built CLI in tmux.
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { BROKEN, CHECK, heldProject } from "../support/held-check.ts";
import { isRunning } from "../support/processes.ts";
import { call, seen } from "../support/session.ts";
import { IDLE, talk } from "../support/terminal.ts";
import { workspace } from "../support/workspace.ts";

const BYPASS = "--dangerously-skip-permissions";
const PICKER = "Go back to before which turn?";
const CHOICE = "Put back what?";
const ESC = "\x1b";
const write = (file_path, content) => call("Write", { file_path, content });
const bash = (command) => call("Bash", { command });

/** Two turns that write a file each, and then whatever `more` scripts. */
async function afterTwoTurns(space, more = []) {
  const script = [write("one.txt", "1"), "Made one.", write("둘 two.txt", "2"), "Made two.", ...more];
  const term = await talk(space, script, { args: [BYPASS], rows: 40 });
  term.send("Make one");
  await term.settled("Made one.");
  term.send("Make two");
  await term.settled("Made two.");
  return term;
}

/** Opens the list, takes the row that is `steps` below the newest, and returns the screen with its preview. */
async function pick(term, steps = 0) {
  term.type(ESC + ESC);
  await term.until(PICKER);
  term.press(...Array(steps).fill("Down"), "Enter");
  return term.until(CHOICE);
}

/** Shows that the keys so far were handled and opened no list, since the editor takes the next ones. */
async function expectNoPicker(term, draft = "") {
  term.type("still here");
  expect(await term.until(`› ${draft}still here`)).not.toContain(PICKER);
}

test("Esc-Esc lists the turns, previews one, puts both back, and returns its prompt to the editor", async () => {
  const space = workspace();
  const term = await afterTwoTurns(space, ["Fine."]);
  term.press("Escape", "Escape");
  expect(await term.until(PICKER)).toMatch(/› .*Make two · 둘 two\.txt\n.*Make one · one\.txt/);
  term.press("Enter");
  expect(await term.until(CHOICE)).toMatch(/1 turn would leave the conversation\.\nWould remove 1 file: 둘 two\.txt\./);
  expect(space.read("둘 two.txt")).toBe("2");

  term.press("1");
  expect(await term.until("takes this back")).toContain("Removed 1 file: 둘 two.txt.");
  expect([existsSync(space.path("one.txt")), existsSync(space.path("둘 two.txt"))]).toEqual([true, false]);
  await term.until(/› Make two\n─/);
  term.send(" again");
  await term.settled("Fine.");
  expect(term.said()).toEqual(["Make one", "Make two again"]);

  term.press("C-o");
  const transcript = await term.until("Transcript");
  expect(transcript).toContain("went back to before");
  expect(transcript).not.toContain("Made two.");
});

test("a rewind is in the list itself, and going back to before it restores the conversation and the files", async () => {
  const space = workspace();
  const term = await afterTwoTurns(space, ["Fine."]);
  await pick(term, 1);
  term.press("1");
  await term.until("takes this back");
  await term.until(/› Make one\n─/);
  expect(existsSync(space.path("one.txt"))).toBe(false);
  term.press("C-u");
  await term.until(IDLE);

  expect(await pick(term)).toContain("Would put back 2 files");
  term.press("1");
  await term.settled("Put back 2 files");
  expect([space.read("one.txt"), space.read("둘 two.txt")]).toEqual(["1", "2"]);
  term.send("Go on");
  await term.settled("Fine.");
  expect(term.said()).toEqual(["Make one", "Make two", "Go on"]);
});

test("/rewind can put back only the files, and the model is told; Esc steps back through the dialogs", async () => {
  const space = workspace();
  const term = await afterTwoTurns(space, ["Fine."]);
  term.send("/rewind");
  await term.until(PICKER);
  term.press("Enter");
  await term.until(CHOICE);
  term.press("Escape");
  await term.until(PICKER);
  term.type("one");
  await term.until("> one");
  term.press("Enter");
  await term.until("2 turns would leave");
  term.press("3");
  await term.settled("Removed 2 files");
  term.send("Go on");
  await term.settled("Fine.");
  expect(term.said()).toEqual(["Make one", "Make two", "Go on"]);
  expect(seen(term.server.requests.at(-1))).toContain('files back as they were before their message "Make one"');
});

test("a resumed session shows the conversation as a rewind left it, and /undo names its turn", async () => {
  const space = workspace();
  const first = await afterTwoTurns(space);
  await pick(first);
  first.press("2");
  await first.until("The files stay as they are.");
  await first.until(/› Make two\n─/);
  first.press("C-u");
  first.send("/exit");
  await first.exitCode();

  const term = await talk(space, [], { args: ["--continue"], rows: 40 });
  expect(term.all()).toContain("Made one.");
  expect(term.all()).not.toContain("Made two.");
  term.send("/undo");
  expect(await term.until("Removed 1 file")).toContain('Undid the turn "Make two".');
});

test("during a run /rewind is refused, and the Esc presses that interrupt it open nothing", async () => {
  const term = await talk(workspace(), [bash("echo be''gun; sleep 600")], { args: [BYPASS] });
  term.send("Go");
  await term.until("begun");
  term.send("/rewind 1 both");
  await term.until("Nothing was rewound: a run is at work.");
  term.type(ESC + ESC);
  await term.settled("Interrupted.");
  await expectNoPicker(term);
});

test("Esc-Esc opens nothing under a draft, nor as the tail of the Esc that closed a dialog or the transcript", async () => {
  const term = await afterTwoTurns(workspace());
  term.type(`draft ${ESC}${ESC}`);
  await expectNoPicker(term, "draft ");

  for (const [keys, shown] of [
    ["/rewind\r", PICKER],
    ["\x0f", "Transcript"],
  ]) {
    term.press("C-u");
    await term.until(IDLE);
    term.type(keys);
    await term.until(shown);
    term.type(ESC.repeat(4));
    await term.until(IDLE);
    await expectNoPicker(term);
  }
});

test.each([
  ["both", BROKEN],
  ["conversation", "echo 0\n"],
])("a check that is running is stopped by /rewind 1 %s, and sends no one back to work", async (target, content) => {
  const space = heldProject();
  const script = [bash("echo 'echo 0' > sum.sh"), "Fixed.", "An answer."];
  const term = await talk(space, script, { args: [BYPASS, "--check", CHECK] });
  term.send("Fix the sum");
  const pid = await space.started(1);
  await term.settled("checking");
  term.send(`/rewind 1 ${target}`);
  await term.until("takes this back");
  expect([isRunning(pid), space.read("sum.sh")]).toEqual([false, content]);

  await term.until(/› Fix the sum\n─/);
  term.press("C-u");
  term.send("/ledger");
  await term.settled(/"Fixed\."\s+unchecked/);
  expect([space.runs(), term.server.requests.length]).toEqual([[pid], 2]);
});

test("Esc-Esc in the search of earlier input only ends the search", async () => {
  const term = await talk(workspace(), []);
  term.type(`\x12${ESC}${ESC}`);
  await expectNoPicker(term);
  expect(term.all()).not.toContain("nothing to rewind");
});
