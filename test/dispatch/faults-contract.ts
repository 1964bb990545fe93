// Faults of the board and interrupted attempts, through the built CLI. Every engine must pass these.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { factsOf, workMsOf } from "../../src/dispatch/attempts.ts";
import { openDispatchClient } from "../../src/dispatch/client.ts";
import { startGaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { boardOf, pause, withIssues } from "./board.ts";
import { githubWithClone } from "./trackers/forges.ts";

const until = (check) => vi.waitUntil(check, { timeout: 240_000, interval: 250 });
const bash = (command) => ({ calls: [{ name: "Bash", input: { command } }] });
const pauses = (text) => text.match(/Paused since/g)?.length ?? 0;
const QUICK = ["--retry-delay", "0", "--contract", "none", "--sandbox", "off", "--attempts", "1", "--json"];

/** `env` says where the engine's server is, if it has one. */
export function faultsContract(engine, env = {}) {
  const settings = { dispatch: { engine, lostAfter: 12 } };
  const ENGINE = ["--settings", JSON.stringify(settings)];

  function commandsIn(space) {
    Object.assign(space.env, env);
    const flagsOf = (command) => (["status", "cancel"].includes(command) ? ["--engine", engine] : ENGINE);
    const start = (...args) => startGaffer(space, [...args, ...flagsOf(args[0])]);
    async function read(use) {
      const client = await openDispatchClient({ cwd: space.cwd, env: space.env, settings });
      return use(client).finally(client.close);
    }
    return { start, read, run: (...args) => start(...args).done };
  }

  /** Gaffer is the worker, and `reply` its model. */
  async function withModel(ids, reply) {
    const board = boardOf(Object.fromEntries(ids.map((id) => [id, ""])));
    const model = await mock(reply);
    Object.assign(board.env, model.env);
    const dispatch = ["dispatch", "--board", join(board.root, "board"), "--check", "sh check.sh", ...QUICK];
    return { board, model, dispatch, ...commandsIn(board) };
  }

  test("a refused key pauses the board once, uses up no attempt, and work goes on when it is mended", async () => {
    let isRefused = true;
    const { model, dispatch, start, run, read } = await withModel(["a", "b"], ({ body }) => {
      if (isRefused) return { status: 401 };
      return body.messages.length === 1 ? bash("echo two >> app.txt") : "Done.";
    });
    const once = await run(...dispatch, "--once", "--concurrency", "1");
    expect([once.code > 0, pauses(once.stderr)]).toEqual([true, 1]);
    // Temporal may hand out two queued issues in either order.
    const faulted = once.json().issues.filter(({ fault }) => fault);
    expect(faulted).toMatchObject([{ state: "waiting", outcome: null, attempts: 0 }]);
    const other = faulted[0].id === "a" ? "Issue b" : "Issue a";
    expect((await run("status")).stderr).toMatch(/Paused since.*ANTHROPIC_API_KEY/);
    expect(await read((client) => client.hasDispatcher())).toBe(false);

    const dispatcher = start(...dispatch, "--concurrency", "1");
    const before = model.requests.length;
    await until(() => model.requests.length >= before + 2);
    expect(model.requests.filter(({ body }) => JSON.stringify(body.messages).includes(other))).toEqual([]);
    expect(await read((client) => client.hasDispatcher())).toBe(true);
    isRefused = false;
    const finished = (jobs) => jobs.filter(({ state }) => state === "done").length === 2 && jobs;
    const jobs = await read((client) => until(async () => finished(await client.engine.jobs())));
    expect(jobs.map(({ outcome, attempts, fault }) => [outcome, attempts.length, fault])).toEqual([
      ["passed", 1, undefined],
      ["passed", 1, undefined],
    ]);
    expect(pauses(dispatcher.output.stderr)).toBe(1);
  }, 600_000);

  test("a token that may not open a pull request leaves the paid work of `run` for a retry to publish", async () => {
    let isRefused = true;
    const answer = ({ method, path }) =>
      isRefused && method === "POST" && path.endsWith("/pulls") && { status: 403, json: { message: "Not accessible" } };
    const { repo, space } = await githubWithClone({ "app.txt": "one\n" }, { answer });
    Object.assign(space.env, repo.env);
    const id = await repo.issue("Add a line");
    const { run } = commandsIn(space);
    const worker = `echo two >> app.txt; echo ran >> "${space.root}/runs"`;
    const first = await run("run", `${repo.webUrl}/issues/${id}`, "--worker", worker, "--check", "true", ...QUICK);
    expect([first.code > 0, pauses(first.stderr)], first.stderr).toEqual([true, 1]);
    expect(first.json()).toMatchObject({ state: "waiting", fault: expect.stringContaining("write access") });
    isRefused = false;
    const second = await run("retry", id, "--json");
    expect(second.code, second.stderr).toBe(0);
    expect(second.json()).toMatchObject({ outcome: "passed", attempts: 1, pull_request: expect.any(String) });
    expect([space.read("../runs"), await repo.call("GET", `/issues/${id}/comments`)]).toEqual(["ran\n", []]);
  }, 600_000);

  test("what a running attempt spends counts at once, and is kept with its work after SIGKILL and Cancel", async () => {
    const { board, dispatch, start, run, read } = await withModel(["a"], () => ({
      ...bash(`echo two >> app.txt; ${pause("never")}`),
      usage: { input_tokens: 100_000, output_tokens: 100 },
    }));
    const dispatcher = start(...dispatch, "--daily-budget-usd", "0.01");
    await until(() => board.told("never.reached"));
    await read((client) => until(async () => (await client.pause())?.cause === "daily_budget"));
    dispatcher.child.kill("SIGKILL");
    await dispatcher.done;
    const killedAt = Date.now();

    const report = (await run("cancel", "a", "--json")).json();
    const commit = board.git("rev-parse", "gaffer/a");
    expect(report).toMatchObject({ outcome: "cancelled", attempts: 1, commit });
    expect([board.changedOn("gaffer/a"), board.worktrees(), report.cost_usd > 0.01]).toEqual([["app.txt"], 0, true]);
    expect((await run("retry", "a", "--json")).json()).toMatchObject({ attempts: 1, cost_usd: report.cost_usd });
    const [attempt] = (await read((client) => client.job("a"))).earlier;
    expect(factsOf(attempt)).toMatchObject({ commit, base: board.git("rev-parse", "main"), model: expect.any(String) });
    expect([attempt.endedAt <= killedAt, workMsOf(attempt) > 0]).toEqual([true, true]);
  }, 600_000);

  test("an attempt that is cancelled at work keeps its cost and its commit", async () => {
    const { board, dispatch, start, run, read } = await withModel(["a"], () =>
      bash(`echo two >> app.txt; ${pause("never")}`),
    );
    const dispatcher = start(...dispatch, "--once");
    await until(() => board.told("never.reached"));
    await run("cancel", "a");
    expect(withIssues(await dispatcher.done).a.cost_usd).toBeGreaterThan(0);
    const [attempt] = (await read((client) => client.job("a"))).attempts;
    expect([factsOf(attempt).commit, attempt.endedAt > 0]).toEqual([board.git("rev-parse", "gaffer/a"), true]);
  }, 600_000);

  test.each(["SIGKILL", "SIGINT"])(
    "a worker that had finished is not run again after %s during the checks",
    async (signal) => {
      const board = boardOf({ a: "echo two >> app.txt" }, { "check.sh": pause("check") });
      commandsIn(board);
      const dispatcher = board.start(ENGINE);
      await until(() => board.told("check.reached"));
      dispatcher.child.kill(signal);
      await dispatcher.done;
      board.tell("check");
      expect((await board.dispatch(...ENGINE)).a).toMatchObject({ outcome: "passed", attempts: 1 });
      expect(board.runs()).toEqual(["a"]);
    },
    600_000,
  );

  test("a check that turns out not to start keeps the finished work for when it does", async () => {
    const board = boardOf({ a: "echo two >> app.txt", "../out/tool": "exit 0" }, { "check.sh": '"$OUT/tool.sh"\n' });
    commandsIn(board);
    const first = await board.dispatch(...ENGINE);
    expect([first.code > 0, pauses(first.stderr), first.a.attempts]).toEqual([true, 1, 0]);
    chmodSync(join(board.root, "out/tool.sh"), 0o755);
    board.git("commit", "-q", "--allow-empty", "-m", "The base moves on");
    expect((await board.dispatch(...ENGINE)).a).toMatchObject({ outcome: "passed", attempts: 1 });
    expect([board.runs(), board.git("rev-parse", "gaffer/a^")]).toEqual([["a"], board.git("rev-parse", "main")]);
  }, 600_000);
}
