// The sample is what version 0.1.0 left when it was killed, with one issue in back-off and one in mid-attempt.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { expect, test } from "vitest";
import { workspaceHome } from "../../src/platform/state/state.ts";
import { withIssues } from "../dispatch/board.ts";
import { gaffer } from "../support/cli.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

const sample = (name) => readFileSync(new URL(`../fixtures/formats/1/unfinished/${name}`, import.meta.url));

function restored() {
  const space = workspace({}, { git: false });
  const places = { "<root>": space.root, "<app>": space.cwd, "<state>": workspaceHome(space.env, space.cwd) };
  const placed = (text) => text.replace(/<(root|app|state)>/g, (name) => places[name]);
  for (const [path, content] of Object.entries(JSON.parse(sample("files.json"))))
    writeFiles("/", { [placed(path)]: content.base64 ? Buffer.from(content.base64, "base64") : placed(content) });

  const queue = placed("<state>/dispatch/queue.db");
  writeFiles("/", { [queue]: sample("queue.db") });
  const database = new Database(queue);
  for (const { id, job } of database.prepare("select id, job from jobs").all([]))
    database.prepare("update jobs set job = ? where id = ?").run([placed(job), id]);
  database.close();
  return space;
}

test("a queue of the released version goes on from its worktrees, also after a clean-up", async () => {
  const space = restored();
  expect((await gaffer(space, ["gc", "--keep-days", "0", "--json"])).json()).toMatchObject({ removed: [], failed: [] });
  const worker = ["--worker", "rm -f broken; echo rest >> notes.txt", "--contract", "none", "--sandbox", "off"];
  const board = ["--board", join(space.root, "board"), "--check", "sh check.sh"];
  const run = withIssues(await gaffer(space, ["dispatch", "--once", "--json", ...board, ...worker]));
  expect(run, run.stderr).toMatchObject({
    code: 0,
    "back-off": { outcome: "passed", attempts: 2 },
    "mid-attempt": { outcome: "passed", attempts: 1 },
  });
  expect(space.git("show", "gaffer/back-off:notes.txt")).toBe("first\nrest");
  expect(space.git("show", "gaffer/mid-attempt:notes.txt")).toBe("half\nrest");
  expect(space.git("worktree", "list").split("\n")).toHaveLength(1);
});
