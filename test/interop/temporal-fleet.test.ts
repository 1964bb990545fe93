import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { startMockServer } from "../../src/testing/index.ts";
import { boardOf, pause, withIssues } from "../dispatch/board.ts";
import { gaffer, startGaffer } from "../support/cli.ts";
import { isRunning } from "../support/processes.ts";
import { historyText, startTemporal } from "../support/temporal.ts";
import { workspace } from "../support/workspace.ts";
import { startGitea } from "./gitea.ts";

const KEY = "dummy-model-key-0123456789";
const TEMPORAL = ["--engine", "temporal"];
const until = (check) => vi.waitUntil(check, { timeout: 400_000, interval: 200 });

const settings = (dispatch) => ["--settings", JSON.stringify({ dispatch })];

const server = await startTemporal();
afterAll(server.close);

/** A board, and a remote that each machine clones into a home of its own. The remote's address names the fleet. */
function fleetOf(issues) {
  const board = boardOf(issues);
  const remote = join(board.root, "remote.git");
  board.git("clone", "-q", "--bare", ".", remote);
  board.git("remote", "add", "origin", remote);
  const shared = { TEMPORAL_ADDRESS: server.address, ANTHROPIC_API_KEY: KEY, OUT: board.out };
  Object.assign(board.env, shared);
  function machine(name, ...more) {
    const space = workspace({}, { git: false });
    space.git("clone", "-q", remote, ".");
    Object.assign(space.env, shared, { MACHINE: name });
    const flags = board.work.filter((flag) => flag !== "--json");
    return { ...space, ...startGaffer(space, ["worker", ...flags, "--check", "sh check.sh", ...more]) };
  }
  const onRemote = (...args) => board.git("--git-dir", remote, ...args);
  const status = async () => withIssues(await gaffer(board, ["status", "--json", ...TEMPORAL]));
  return { board, machine, onRemote, status };
}

test("30 issues on three machines get one result each, though a machine dies and the server restarts", async () => {
  const ids = Array.from({ length: 30 }, (_, at) => `issue-${at + 1}`);
  const script = `
    echo "$MACHINE" >> "$OUT/machines"
    echo THE-TRANSCRIPT; seq 2000
    until [ "$(sort -u "$OUT/machines" | wc -l)" = 3 ]; do sleep 0.2; done
    if [ "$(wc -l < "$OUT/runs")" -gt 10 ]; then ${pause("$MACHINE")}; fi
    echo line >> "$GAFFER_ISSUE_ID.txt"
    case $GAFFER_ISSUE_ID in *5) if [ -e broken ]; then rm broken; else touch broken; fi;; esac
    echo "Done, with the key ${KEY}"`;
  const dependent = { script, text: "---\nblocked_by: [issue-1]\n---\n# Last\n" };
  const { board, machine, onRemote, status } = fleetOf({
    ...Object.fromEntries(ids.map((id) => [id, script])),
    "issue-30": dependent,
  });
  const before = (await server.client.workflow.count()).count;
  const names = ["doomed", "second", "third"];
  const [doomed, ...others] = names.map((name) => machine(name, "--concurrency", "2"));
  const dispatcher = board.start(["--once", "--no-work", ...TEMPORAL, ...settings({ lostAfter: 30 })]);

  await until(() => names.every((name) => board.told(`${name}.reached`)));
  doomed.child.kill("SIGKILL");
  await server.kill();
  for (const name of ["second", "third"]) board.tell(name);
  await server.start();

  const run = withIssues(await dispatcher.done);
  expect([run.code, ids.map((id) => run[id]?.outcome)], run.stderr).toEqual([0, ids.map(() => "passed")]);
  expect(run.stderr).toContain("stopped answering");
  expect(isRunning(Number(board.told("doomed.reached")))).toBe(false);
  expect(
    (await status())
      .json()
      .issues.map(({ id, commit }) => [id, commit])
      .sort(),
  ).toEqual(ids.map((id) => [id, run[id].commit]).sort());
  expect((await server.client.workflow.count()).count - before).toBe(30);

  const refs = onRemote("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads/gaffer").split("\n");
  expect(refs.sort()).toEqual(ids.map((id) => `refs/heads/gaffer/${id} ${run[id].commit}`).sort());
  for (const id of ids) {
    const failsOnce = id.endsWith("5");
    expect([id, run[id].attempts]).toEqual([id, failsOnce ? 2 : 1]);
    expect(onRemote("show", `gaffer/${id}:${id}.txt`)).toBe(failsOnce ? "line\nline" : "line");
    expect(onRemote("rev-parse", `gaffer/${id}^`)).toBe(
      id === "issue-30" ? run["issue-1"].commit : onRemote("rev-parse", "main"),
    );
    expect(onRemote("notes", "--ref", "gaffer", "show", run[id].commit).split("\n")).toHaveLength(1);
  }

  const history = await historyText(server.client);
  expect(history).toContain("Done, with the key [redacted:");
  expect([history.includes(KEY), history.includes("THE-TRANSCRIPT")]).toEqual([false, false]);
  for (const { child } of others) child.kill("SIGTERM");
  for (const { done } of others)
    expect(await done).toMatchObject({ code: 143, stderr: expect.stringContaining("passed") });
}, 900_000);

test("cancel reaches the worker on another machine, and a retry on a third goes on from its unfinished work", async () => {
  const script = `echo "$MACHINE" >> app.txt
    if [ "$MACHINE" = first ]; then [ -e broken ] || { touch broken; exit; }; ${pause("never")}; fi; rm broken`;
  const { board, machine, onRemote, status } = fleetOf({ a: script });
  const first = machine("first");
  const dispatcher = board.start(["--once", "--no-work", ...TEMPORAL, ...settings({ lostAfter: 12 })]);
  await until(() => board.told("never.reached"));
  expect((await status()).a).toMatchObject({ state: "working", attempts: 2 });
  await gaffer(board, ["cancel", "a", ...TEMPORAL]);
  expect(withIssues(await dispatcher.done).a.outcome).toBe("cancelled");
  expect(isRunning(Number(board.told("never.reached")))).toBe(false);
  first.child.kill("SIGTERM");
  await first.done;

  expect((await gaffer(board, ["retry", "a", ...TEMPORAL])).code).toBe(0);
  machine("second");
  await until(async () => (await status()).a.outcome === "passed");
  expect(onRemote("show", "gaffer/a:app.txt")).toBe("one\nfirst\nfirst\nsecond");
}, 600_000);

test("Gaffer as the worker turns a Gitea issue into a pull request, and a worktree that is left behind is swept", async () => {
  const gitea = await startGitea();
  onTestFinished(gitea.stop);
  const repo = await gitea.newRepo();
  const ids = { good: await repo.issue("한글 파일 더하기"), bad: await repo.issue("Break it") };
  const model = await startMockServer(({ messages }) => {
    const text = JSON.stringify(messages);
    const command = text.includes("Break it") ? "touch broken" : 'echo "key=$TEMPORAL_API_KEY" > "새 파일"';
    return text.includes("tool_result") ? "Done." : { calls: [{ name: "Bash", input: { command } }] };
  });
  onTestFinished(() => model.close());
  const [desk, machine] = [{}, model.env].map((more) => {
    const space = workspace({}, { git: false });
    space.git("clone", "-q", repo.webUrl, ".");
    const temporal = {
      TEMPORAL_ADDRESS: server.address,
      TEMPORAL_API_KEY: "dummy-temporal-key",
      TEMPORAL_TLS: "false",
    };
    Object.assign(space.env, repo.env, temporal, more);
    return space;
  });
  const work = ["--check", "test ! -e broken", "--check-rounds", "1", "--contract", "none", "--sandbox", "off"];
  const worker = startGaffer(machine, ["worker", ...work, ...settings({ pollInterval: 0.5 })]);
  const claiming = ["dispatch", "--gitea", repo.webUrl, "--once", "--no-work", "--retry-delay", "600", "--json"];
  const dispatcher = startGaffer(desk, [...claiming, ...TEMPORAL]);

  // Its workflow is ended from outside while it waits for a second attempt, so nobody publishes it.
  await until(async () => (await repo.pulls()).length > 0);
  const query = "ExecutionStatus = 'Running'";
  const waiting = await until(async () => {
    for await (const one of server.client.workflow.list({ query }))
      if (one.workflowId.endsWith(`/${ids.bad}`) && one.memo.job.state === "waiting") return one;
  });
  expect(machine.git("worktree", "list")).toContain(`gaffer/${ids.bad}`);
  await server.client.workflow.getHandle(waiting.workflowId).terminate();
  await until(() => !machine.git("worktree", "list").includes("gaffer/"));

  const run = withIssues(await dispatcher.done);
  expect([run[ids.good].outcome, run[ids.bad].outcome], worker.output.stderr).toEqual(["passed", "cancelled"]);
  expect(worker.output.stderr).toContain(`Joining the fleet ${waiting.taskQueue} at ${server.address}`);
  expect(await repo.pulls()).toMatchObject([{ head: { sha: run[ids.good].commit } }]);
  desk.git("fetch", "-q");
  expect(desk.git("show", `origin/gaffer/${ids.good}:새 파일`)).toBe("key=");
  expect(desk.git("ls-remote", "origin", "refs/notes/gaffer")).not.toBe("");
}, 600_000);

test("an installed Gaffer says which packages to add, and with them it runs a task and a board", async () => {
  const { board } = fleetOf({ a: "echo two >> app.txt" });
  const checkout = fileURLToPath(new URL("../..", import.meta.url));
  const modules = join(board.root, "my tools", "node_modules");
  for (const name of ["package.json", ...JSON.parse(readFileSync(join(checkout, "package.json"), "utf8")).files])
    cpSync(join(checkout, name), join(modules, "gaffer-agent", name), { recursive: true });
  const add = (name) => {
    mkdirSync(dirname(join(modules, name)), { recursive: true });
    symlinkSync(join(checkout, "node_modules", name), join(modules, name));
  };
  const installed = (...args) =>
    execFileSync(process.execPath, [join(modules, "gaffer-agent/dist/bin/cli.cjs"), ...args, ...TEMPORAL], {
      cwd: board.cwd,
      env: board.env,
      encoding: "utf8",
      stdio: "pipe",
      timeout: 200_000,
    });

  const packages = ["activity", "client", "envconfig", "worker", "workflow"].map((name) => `@temporalio/${name}`);
  expect(() => installed("status")).toThrow(`npm install ${packages.join(" ")}`);
  for (const name of packages) add(name);
  const work = [...board.work, "--check", "sh check.sh"];
  const { issues } = JSON.parse(installed("dispatch", "--once", "--board", join(board.root, "board"), ...work));
  expect(issues).toMatchObject([{ id: "a", outcome: "passed" }]);
  expect(JSON.parse(installed("run", "Add a file", ...work, "--worker", "touch new")).outcome).toBe("passed");
}, 600_000);
