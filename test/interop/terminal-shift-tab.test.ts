// Shift-Tab while a question is open. It runs the built CLI in tmux.
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { call } from "../support/session.ts";
import { talk } from "../support/terminal.ts";
import { workspace } from "../support/workspace.ts";

const write = (file_path) => call("Write", { file_path, content: "new\n" });

test("Shift-Tab answers an edit's question by accepting edits, and approves no command", async () => {
  const space = workspace();
  const script = [write("a.txt"), write("b.txt"), call("Bash", { command: "sh -c 'echo x > c.txt'" }), "Done."];
  const term = await talk(space, script, { args: ["--no-check"] });
  term.send("Go");
  await term.until(/accept edits for this session +Shift-Tab/);
  term.press("BTab");
  await term.until(/run this command\?[\s\S]*· accept edits ·/);
  expect([space.read("a.txt"), space.read("b.txt")]).toEqual(["new\n", "new\n"]);
  term.press("BTab");
  expect(await term.until("· plan ·")).toContain("run this command?");
  expect(existsSync(space.path("c.txt"))).toBe(false);
});
