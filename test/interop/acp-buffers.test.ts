// `gaffer acp` and an editor's unsaved changes: they are never lost, and the gate judges only what is on disk.
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openEditor } from "../support/editor.ts";
import { call, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const ARGS = ["--trust", "--permission-mode", "acceptEdits"];
const read = call("Read", { file_path: "a.txt" });
const edit = (old_string, new_string) => call("Edit", { file_path: "a.txt", old_string, new_string });

test("saved on request, they are edited, checked, and outlast /undo, also in a folder that is a link", async () => {
  const space = workspace({ "a.txt": "one\n" });
  const cwd = join(space.root, "link");
  symlinkSync(space.cwd, cwd);
  const path = join(cwd, "a.txt");
  const buffers = new Map([[path, "one\ntyped\n"]]);
  function answer() {
    buffers.set(path, "one\ntyped on\n");
    return "allow_once";
  }
  const args = [...ARGS, "--check", "grep -q 'TYPED on' a.txt"];
  const editor = await openEditor(space, [read, edit("typed", "TYPED"), "Done."], { args, buffers, answer });
  const session = await editor.open({ cwd });
  await session.prompt("Shout");
  expect(editor.questions).toMatchObject([{ toolCall: { content: [{ path, newText: "one\ntyped\n" }] } }]);
  expect(space.read("a.txt")).toBe("one\nTYPED on\n");
  expect(session.calls().at(-1)).toMatchObject({ title: expect.stringMatching(/^Verdict/), status: "completed" });
  await session.prompt("/undo");
  expect(space.read("a.txt")).toBe("one\ntyped on\n");
});

test("left unsaved, they are shown to the model without secrets, and no agent writes the file", async () => {
  const secret = "ghp_0123456789abcdefghijklmnopqrstuvwxyzAB";
  const space = workspace({ "a.txt": "one\n" });
  const buffers = new Map([[space.path("a.txt"), `one\ntyped ${secret}\n`]]);
  const child = [call("Agent", { description: "Edit", prompt: "Edit it." }), edit("one", "2"), "I could not."];
  const script = [read, read, edit("one", "1"), ...child, "Please save it."];
  const options = { args: ARGS, buffers, answer: () => "reject_once", extraEnv: { SERVICE_TOKEN: secret } };
  const editor = await openEditor(space, script, options);
  await (await editor.open()).prompt("Go");
  const { requests } = editor.server;
  expect(seen(requests[1])).toContain("+typed ");
  for (const request of [requests[3], requests[5]]) expect(seen(request)).toContain("was not changed, as the user has");
  expect(editor.questions).toHaveLength(3);
  expect(editor.output.stdout + seen(requests.at(-1))).not.toContain(secret);
  expect(space.read("a.txt")).toBe("one\n");
  expect(buffers.size).toBe(1);
});

test("what is typed while an edit waits for approval stops the edit", async () => {
  const space = workspace({ "a.txt": "one\n" });
  const buffers = new Map();
  const answer = () => buffers.set(space.path("a.txt"), "one more\n") && "allow_once";
  const editor = await openEditor(space, [edit("one", "1"), "Stopped."], { buffers, answer });
  await (await editor.open()).prompt("Go");
  expect(seen(editor.server.requests[1])).toContain("unsaved changes");
  expect(space.read("a.txt")).toBe("one\n");
});

test("a buffer that hides CRLF and a BOM, or was not loaded again after an edit, has nothing to save", async () => {
  const space = workspace({ "a.txt": "\uFEFFone\r\ntwo" });
  const buffers = new Map([[space.path("a.txt"), "one\ntwo\n"]]);
  const script = [read, edit("one", "1"), edit("two", "2"), call("Write", { file_path: "new", content: "x" }), "Done."];
  const editor = await openEditor(space, script, { args: ARGS, buffers });
  await (await editor.open()).prompt("Go");
  expect(editor.questions).toEqual([]);
  expect([space.read("a.txt"), space.read("new")]).toEqual(["\uFEFF1\r\n2", "x"]);
});

const sed = call("Bash", { command: "sed -i s/one/1/ a.txt" });
const BYPASS = ["--trust", "--dangerously-skip-permissions"];

test("an old buffer is not offered: after a command, in a new session, or at a commit", async () => {
  const space = workspace({ "a.txt": "committed\n" });
  space.write({ "a.txt": "one\r\ntwo\r\nthree" });
  const buffers = new Map([[space.path("a.txt"), "one\ntwo\nthree\n"]]);
  const script = [sed, read, "Done.", read, edit("two", "2"), "Done.", edit("three", "3"), "Done."];
  const editor = await openEditor(space, script, { args: BYPASS, buffers });
  await (await editor.open()).prompt("Go");
  const later = await editor.open();
  await later.prompt("Go");
  buffers.set(space.path("a.txt"), "committed\n");
  await later.prompt("Go");
  expect(editor.questions).toEqual([]);
  expect(space.read("a.txt")).toBe("1\r\n2\r\n3");
});

test("changes to an old buffer are not saved over newer work, and a save keeps a text that nothing else holds", async () => {
  const space = workspace({ "a.txt": "one\ntwo\n" });
  const buffers = new Map([[space.path("a.txt"), "one\ntwo\ntyped\n"]]);
  const editor = await openEditor(space, [sed, edit("two", "2"), "No.", read, "Done."], { args: BYPASS, buffers });
  const session = await editor.open();
  await session.prompt("Go");
  expect(editor.questions).toEqual([]);
  expect(session.text()).toContain("Merge the two");
  expect(space.read("a.txt")).toBe("1\ntwo\n");

  space.write({ "a.txt": "x\ny\nz\nby a colleague\n" });
  buffers.set(space.path("a.txt"), "x\ny\nz\ntyped\n");
  await session.prompt("Go");
  expect(space.read("a.txt")).toBe("x\ny\nz\ntyped\n");
  const [, copy] = /before this save is in (\S+)/.exec(session.text().replaceAll("\\", ""));
  expect(readFileSync(copy, "utf8")).toContain("by a colleague");
});
