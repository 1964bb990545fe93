// What keeps the checks behind the prompt from running, and what starts them again, through the built CLI in tmux.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CHECK, heldProject, write } from "../support/held-check.ts";
import { isRunning } from "../support/processes.ts";
import { call } from "../support/session.ts";
import { talk } from "../support/terminal.ts";
import { writeFiles } from "../support/workspace.ts";

const BYPASS = "--dangerously-skip-permissions";
const FIX = call("Edit", { file_path: "sum.sh", old_string: "-", new_string: "+" });

/** Starts a conversation, and waits until the model has answered and the check is running. */
async function whileChecking(space, script) {
  const term = await talk(space, script, { args: [BYPASS, "--check", CHECK] });
  term.send("Fix the sum");
  const pid = await space.started(1);
  await term.settled("checking");
  return { term, pid };
}

test("the checks wait for a !command that is sent to the background, also after a question", async () => {
  const space = heldProject();
  const { term, pid } = await whileChecking(space, [FIX, "Fixed.", "Hello."]);
  term.send('!echo be""gun; until [ -e "$HOME/write" ]; do sleep 0.05; done; echo mine > mine.sh');
  await term.until("begun");
  term.press("C-b");
  await term.settled("The checks wait for u1.");
  term.send("Say hello");
  expect(await term.settled("Hello.")).not.toContain("checking");
  expect([isRunning(pid), space.runs()]).toEqual([false, [pid]]);

  writeFiles(space.home, { write: "" });
  await space.started(2);
  expect(space.read("mine.sh")).toBe("mine\n");
  space.release();
  expect(await term.until("· ✓ verified")).toMatch(/┃ files {2}sum\.sh\n/);
});

test("the checks start again when a child's changes are discarded, and when they are restored", async () => {
  const space = heldProject();
  const delegate = call("Agent", { description: "writer", prompt: "Add a README." });
  const { term } = await whileChecking(space, [delegate, write("Adds.", "README"), "Added.", FIX, "Done."]);
  term.send("/kill a1 discard");
  await space.started(2);
  await term.until("Discarded the changes");
  term.send("/workers a1 restore");
  await space.started(3);
  space.release();
  await term.until("· ✓ verified");
  expect([space.read("README"), space.overlapped()]).toEqual(["Adds.\n", false]);
});

test("the card of a detected check whose program is missing names it, and points to /checks", async () => {
  const space = heldProject({ files: { "pubspec.yaml": "name: sum\n", ".fvmrc": "{}" } });
  const term = await talk(space, [FIX, "Fixed."], { args: [BYPASS], columns: 200 });
  term.send("Fix the sum");
  const screen = await term.settled("· ✗ failed");
  expect(screen).toMatch(/the command `fvm` was not found.*\/checks <command>/);
  expect(screen).not.toMatch(/failing before|What now/);
  term.send("/checks grep -q + sum.sh");
  await term.settled("/verify runs them now.");
  term.send("/verify");
  await term.until("· ✓ ");
});

test("while the files are noted after the last word, keys and a prompt are taken, and a saved file stays the user's", async () => {
  const space = heldProject({ files: { "mine.sh": "# To come.\n" } });
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const slowGit = [
    "#!/bin/sh",
    'case " $* " in *" add "*)',
    '  while [ -e "$HOME/slow" ]; do touch "$HOME/scanning"; sleep 0.05; done',
    "esac",
    `exec '${git}' "$@"`,
  ];
  writeFiles(space.home, { "bin/git": slowGit.join("\n") });
  function lastWord() {
    writeFiles(space.home, { slow: "" });
    return "Fixed.";
  }
  const env = { PATH: `${space.home}/bin:${space.env.PATH}` };
  const term = await talk(space, [FIX, lastWord, "It adds."], { args: [BYPASS, "--check", CHECK], env });
  term.send("Fix the sum");
  await term.until(() => existsSync(join(space.home, "scanning")));
  space.write({ "mine.sh": "true\n" });
  term.send("What does it do?");
  await term.until("↳ What does it do?");
  term.type("half a thou");
  await term.until(/↳ What does it do\?[\s\S]*› half a thou/);

  rmSync(join(space.home, "slow"));
  await term.until("It adds.");
  space.release();
  expect(await term.until("· ✓ verified")).toMatch(/┃ files {2}sum\.sh\n[\s\S]*› half a thou/);
  expect(term.said()).toEqual(["Fix the sum", "What does it do?"]);
});
