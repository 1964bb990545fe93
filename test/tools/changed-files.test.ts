import { readFileSync, rmSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const bypass = { permissionMode: "bypassPermissions" };
const read = (file_path) => call("Read", { file_path });
const edit = (old_string, new_string) => call("Edit", { file_path: "a.js", old_string, new_string });
const write = call("Write", { file_path: "a.js", content: "new\n" });
const together = (...turns) => ({ calls: turns.flatMap(({ calls }) => calls) });
const afterEdit = (command) => ({ PostToolUse: [{ matcher: "Edit", hooks: [{ type: "command", command }] }] });
const FORMAT = "sed 's/=/ = /;s/  */ /g' a.js > formatted && mv formatted a.js";

test("a formatter hook costs no refused edit, in one reply or in two, and the model gets the difference", async () => {
  const space = workspace({ "a.js": "a = 1\nb = 2\nc = 3\n", ".claude/settings.json": { hooks: afterEdit(FORMAT) } });
  const script = [read("a.js"), together(edit("a = 1", "a=4"), edit("b = 2", "b=5")), edit("c = 3", "c=6"), "Done"];
  const server = await mock(script);
  await gaffer(space, ["-p", "Go", "--trust", "--permission-mode", "acceptEdits"], { env: server.env });
  expect(space.read("a.js")).toBe("a = 4\nb = 5\nc = 6\n");
  expect(seen(server.requests[2])).toMatch(/A hook ran.*<file-data path="a.js">.*-a=4\n\+a = 4\n.*-b=5\n\+b = 5\n/s);
  expect(seen(server.requests[3])).not.toMatch(/changed since|Changed on disk/);
});

test("Write replaces what a hook wrote only once the model has seen all of it", async () => {
  const errorsOf = async (command, ...turns) => {
    const space = workspace({ "a.js": "a = 1\n" }, { git: false });
    const { run } = await open(space, [read("a.js"), ...turns, "Done"], { ...bypass, hooks: afterEdit(command) });
    return (await run()).results.map(({ isError }) => isError);
  };
  const change = edit("a = 1", "a=2");
  expect(await errorsOf(FORMAT, together(change, write), write)).toEqual([false, false, true, false]);
  expect(await errorsOf("seq 5000 >> a.js", change, write, edit("a=2", "a=3"))).toEqual([false, false, true, false]);
});

test("a secret that a hook writes is not in the difference", async () => {
  const space = workspace({ "a.js": "a = 1\n" }, { git: false });
  const env = { ...space.env, MY_TOKEN: "tok-9f8e7d6c5b4a39281706" };
  const hooks = afterEdit('echo "$MY_TOKEN" >> a.js');
  const { model, run } = await open(space, [edit("1", "2"), "Done"], { ...bypass, env, hooks });
  await run();
  expect(readFileSync(space.path("a.js"), "utf8")).toContain(env.MY_TOKEN);
  expect(seen(model.requests[1])).toMatch(/\n\+.*MY_TOKEN/);
  expect(seen(model.requests[1])).not.toContain(env.MY_TOKEN);
});

test("the model is told once of each file that it read and someone changed: in a run, between two, and on resume", async () => {
  const space = workspace({ "a.js": "a", b: "b", c: "c", touched: "t", unread: "u" }, { git: false });
  const meanwhile = () => {
    space.write({ "a.js": "A", unread: "U" });
    utimesSync(space.path("touched"), 1, 1);
    return call("Glob", { pattern: "*" });
  };
  const reads = together(...["a.js", "b", "c", "touched"].map(read));
  const first = await open(space, [reads, meanwhile, edit("A", "x"), "One", "Two"], bypass);
  const news = ({ model }) => seen(model.requests.at(-1)).match(/(?<=wrote them: ).*(?=\. The user)/g);
  expect((await first.run()).results.at(-1).text).toContain("has changed since you read it");
  rmSync(space.path("b"));
  await first.run();
  expect(news(first)).toEqual(['"a.js"', '"b" (removed)']);

  await first.session.close();
  space.write({ c: "C" });
  const second = await open(space, ["Three"], { resume: true });
  await second.run();
  expect(news(second).at(-1)).toContain('"c"');
});
