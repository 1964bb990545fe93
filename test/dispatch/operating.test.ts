import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runTask } from "../../dist/lib/dispatch.js";
import { gaffer, startGaffer } from "../support/cli.ts";
import { eventually, isRunning } from "../support/processes.ts";
import { workspace } from "../support/workspace.ts";
import { boardOf, pause, withIssues } from "./board.ts";

const after = (ids, script) => ({ script, text: `---\nblocked_by: [${ids}]\n---\nGo on.\n` });

test("a chain moves in one run, from the remote's newer base, and a dry run only lists it", async () => {
  const board = boardOf({
    a: "touch a",
    b: "touch b",
    c: after("a, b", "cat a b newer > c"),
    d: after("x", "touch d"),
  });
  board.git("clone", "-q", "--bare", ".", "../remote.git");
  board.git("remote", "add", "origin", "../remote.git");
  board.write({ newer: "newer\n" });
  board.commit();
  board.git("push", "-q", "-u", "origin", "main");
  board.git("reset", "-q", "--hard", "HEAD~");

  const dry = await board.dispatch("--dry-run");
  expect(dry.json().issues.map(({ id, state }) => `${id} ${state}`)).toEqual([
    "a ready",
    "b ready",
    "c held",
    "d held",
  ]);
  expect([dry.code, board.runs(), (await board.status()).json()]).toEqual([0, [], { issues: [] }]);

  const { c, d, code } = await board.dispatch();
  expect(c.verification).toMatchObject({ verdict: "passed", changed_files: ["c"] });
  expect(board.changedOn("gaffer/c")).toEqual(["a", "b", "c", "newer"]);
  expect([d.state, d.reason, code]).toEqual(["held", "It waits for x.", 3]);
});

test("a retry adopts the branch, takes in the new base and has its conflicts resolved", async () => {
  const board = boardOf({ a: "echo mine > app.txt; touch broken kept" });
  expect((await board.dispatch("--attempts", "1")).a.outcome).toBe("failed");
  expect((await board.dispatch()).a.outcome).toBe("failed");
  expect(board.runs()).toEqual(["a"]);

  board.write({ "app.txt": "theirs\n" });
  board.commit();
  board.put({ a: { text: "# Said anew\n", script: "rm broken; grep -q '^<<<<<<<' app.txt && echo both > app.txt" } });
  expect((await gaffer(board, ["retry", "a", "--json"])).json().state).toBe("queued");
  expect((await board.dispatch()).a).toMatchObject({ outcome: "passed", attempts: 2, title: "Said anew" });
  expect(board.told("a.prompt")).toMatch(/conflict markers to resolve in app\.txt/);
  expect([board.changedOn("gaffer/a"), board.git("rev-parse", "gaffer/a^2")]).toEqual([
    ["app.txt", "kept"],
    board.git("rev-parse", "main"),
  ]);
});

test("a branch that the user has checked out is left alone", async () => {
  const board = boardOf({ a: "touch a" });
  board.git("switch", "-q", "-c", "gaffer/a");
  const { a } = await board.dispatch();
  expect(a).toMatchObject({
    outcome: "error",
    attempts: 1,
    reason: expect.stringContaining(`checked out in ${board.cwd}`),
  });
  expect([board.runs(), board.git("status", "--porcelain", "--branch")]).toEqual([[], "## gaffer/a"]);
});

test("cancel and a closed issue stop their workers and keep the work, and SIGTERM lets the rest finish", async () => {
  const waits = (id) => `echo half > ${id}; ${pause(id)}`;
  const board = boardOf({ a: waits("a"), b: waits("b"), c: waits("c") });
  const { child, done, output } = board.start(["--settings", '{"dispatch":{"pollInterval":0.2}}']);
  await eventually(() => ["a", "b", "c"].every((id) => board.told(`${id}.reached`)));

  expect((await gaffer(board, ["cancel", "a", "--json"])).json().outcome).toBe("cancelled");
  expect(isRunning(Number(board.told("a.reached")))).toBe(false);
  rmSync(join(board.root, "board/b.md"));
  await eventually(() => output.stderr.includes("b: cancelled"));
  expect(["a", "b"].map((id) => board.git("show", `gaffer/${id}:${id}`))).toEqual(["half", "half"]);

  child.kill("SIGTERM");
  await eventually(() => output.stderr.includes("Finishing the attempts"));
  board.put({ late: "touch late" });
  board.tell("c");
  const { c, code } = withIssues(await done);
  expect([c.outcome, code, board.runs().sort(), board.worktrees()]).toEqual(["passed", 143, ["a", "b", "c"], 0]);
});

test("run does one task from a subfolder, and retry does it again there, under the same flags", async () => {
  const space = workspace({ "web/package.json": { scripts: { test: "test -e done" } } });
  const flags = ["--attempts", "1", "--sandbox", "off", "--json", "--worker"];
  const first = await gaffer(space, ["run", "Fix ../$(it)", ...flags, "touch half"], { cwd: space.path("web") });
  const { id, branch, verification } = first.json();
  expect([first.code, verification.verdict, verification.checks[0].command]).toEqual([3, "failed", "npm test"]);
  expect(branch).toMatch(/^gaffer\/fix-it-\w{6}$/);
  const second = await gaffer(space, ["retry", id, "--json", "--worker", "mv half done"]);
  expect([second.code, second.json().verification.changed_files]).toEqual([0, ["web/done"]]);
});

test("a run that was killed reads stalled, and retry goes on with its worker and its check", async () => {
  const board = boardOf({});
  const worker = `mkdir -p "$OUT"; echo Begun.; echo line >> log; ${pause("a")}`;
  const { child, done } = startGaffer(board, [
    "run",
    "Wait",
    "--worker",
    worker,
    "--check",
    "cat log",
    "--sandbox",
    "off",
  ]);
  await eventually(() => board.told("a.reached"));
  const [{ id, state }] = (await board.status()).json().issues;
  const [, log] = /log: +(.+)/.exec((await gaffer(board, ["status", id])).stdout);
  expect([state, readFileSync(log, "utf8")]).toEqual(["working", "Begun.\n"]);
  child.kill("SIGKILL");
  await done;
  expect((await board.status())[id]).toMatchObject({
    state: "stalled",
    reason: expect.stringContaining("gaffer retry"),
  });
  await eventually(() => !isRunning(Number(board.told("a.reached"))));
  board.tell("a");
  const { outcome, branch, verification } = (await gaffer(board, ["retry", id, "--json"])).json();
  expect([outcome, verification.checks[0].command]).toEqual(["verified", "cat log"]);
  expect(board.git("show", `${branch}:log`)).toBe("line\nline");
});

test("Ctrl-C cancels a run, and its result names the saved work", async () => {
  const board = boardOf({});
  const worker = `mkdir "$OUT"; echo half > half; ${pause("a")}`;
  const { child, done } = startGaffer(board, ["run", "Wait", "--worker", worker, "--sandbox", "off", "--json"]);
  await eventually(() => board.told("a.reached"));
  child.kill("SIGINT");
  const { code, json } = await done;
  expect([code, json().outcome, board.worktrees()]).toEqual([130, "cancelled", 0]);
  expect(board.git("show", `${json().commit}:half`)).toBe("half");
});

test("the library runs a task, and without a check the result is unchecked", async () => {
  const { cwd, env, git } = workspace();
  const report = await runTask("Add a file", {
    cwd,
    env,
    sandbox: "off",
    settings: { dispatch: { worker: "touch new" } },
  });
  expect([report.outcome, git("ls-tree", "--name-only", report.commit)]).toEqual(["unchecked", "new"]);
});

test.each([
  [["dispatch"], "There is no board"],
  [["dispatch", "--board", "nowhere", "--worker", "true", "--sandbox", "off"], "does not exist"],
  [["dispatch", "--board", ".", "--github", "a/b"], "only one of"],
  [["dispatch", "--board", ".", "--no-work"], "needs --engine temporal"],
  [["run", "x", "--base", "nope", "--sandbox", "off"], "has no commit nope"],
  [["run", "x", "--sandbox", "off"], "ANTHROPIC_API_KEY"],
  [["cancel", "7"], "No issue 7"],
])("%j is refused before anything is claimed", async (args, message) => {
  const { code, stderr } = await gaffer(workspace(), args);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});
