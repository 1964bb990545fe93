// A closed session, long time limits and odd tool data, on the built library and CLI.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { createSession, memoryStore } from "../../dist/lib/index.js";
import { scriptedModel } from "../../dist/lib/testing.js";
import { sleep } from "../../src/core/util/abort.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, run } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { bare, tool } from "./bare.ts";

const DAY_MS = 86_400_000;

async function open(space, script, options) {
  const session = await createSession({ model: scriptedModel(script), cwd: space.cwd, env: space.env, ...options });
  onTestFinished(() => session.close());
  return session;
}

function filesBelow(root) {
  const paths = readdirSync(root, { recursive: true }).map((name) => join(root, name));
  return paths.map((path) => [path, statSync(path).isFile() && readFileSync(path, "utf8")]);
}

test.each(["on disk", "in the host's store"])("a closed session with its log %s writes nothing", async (place) => {
  const space = workspace({}, { git: false });
  const entries = [];
  const hosts = [];
  const spy = (host) => {
    hosts.push(host);
    return { name: "spy" };
  };
  const store = place === "on disk" ? undefined : memoryStore(entries);
  const closed = await open(space, ["Hi", "Late"], { store, extensions: [spy], permissionMode: "bypassPermissions" });
  await run(closed, "Go");
  const notYetRead = closed.prompt("Late");
  await closed.close();
  // It takes over the descriptor that the closed log had.
  await run(await open(space, ["Hi"]), "Go");
  const before = [filesBelow(space.root), entries.length];

  const [host] = hosts;
  await expect(closed.command("/mode acceptEdits")).rejects.toThrow("closed");
  await expect(notYetRead[Symbol.asyncIterator]().next()).rejects.toThrow("closed");
  expect(() => host.log.append({ type: "note", topic: "late", data: 1 })).toThrow("closed");
  expect((await host.call("Write", { file_path: "late", content: "" })).stage).toBe("skipped");
  await expect(host.complete("late", { messages: [] })).rejects.toThrow();
  closed.send("Late");
  closed.abort();
  await closed.close();
  expect([filesBelow(space.root), entries.length]).toEqual(before);
  expect(existsSync(space.path("late"))).toBe(false);
});

test("close waits for an instant command that has begun", async () => {
  const slow = (host) => {
    const run = () => sleep(20).then(() => void host.log.append({ type: "note", topic: "slow", data: 1 }));
    return { name: "slow", commands: () => [{ name: "slow", description: "", instant: true, run }] };
  };
  const entries = [];
  const session = await open(workspace({}, { git: false }), [], { extensions: [slow], store: memoryStore(entries) });
  const running = session.command("/slow");
  await session.close();
  expect(entries.some((entry) => entry.topic === "slow")).toBe(true);
  await running;
});

test.each([Number.POSITIVE_INFINITY, 30 * DAY_MS])("time limits of %d ms do not end a run", async (ms) => {
  const options = { timeLimitMs: ms, settings: { stallTimeout: 30 * 86_400 } };
  const session = await open(workspace({}, { git: false }), [{ text: "Done", delayMs: 30 }], options);
  expect((await run(session, "Go")).terminal).toMatchObject({ reason: "completed", text: "Done" });
});

test("a wait of 60 days lasts as long as a timer can", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const onElapsed = vi.fn();
  sleep(60 * DAY_MS).then(onElapsed);
  await vi.advanceTimersByTimeAsync(24 * DAY_MS);
  expect(onElapsed).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(DAY_MS);
  expect(onElapsed).toHaveBeenCalledOnce();
});

test("--time-limit takes a year", async () => {
  const server = await mock([{ text: "Done", delayMs: 30 }]);
  const args = ["-p", "Go", "--time-limit", "31536000"];
  expect(await gaffer(workspace({}, { git: false }), args, { env: server.env })).toMatchObject({
    code: 0,
    stdout: "Done\n",
  });
});

test("a tool's data that is not JSON is left out of the log, hooks and events", async () => {
  const shared = { n: 1 };
  const cycle = { twice: [shared, shared] };
  cycle.self = cycle;
  const throwing = {
    get value() {
      throw new Error("No");
    },
  };
  const cases = [
    [{ id: 2n ** 70n }, undefined],
    [cycle, undefined],
    [
      [shared, shared],
      [shared, shared],
    ],
    [throwing, undefined],
    [() => {}, undefined],
    [Symbol("s"), undefined],
    [{ at: new Date(0) }, { at: new Date(0) }],
  ];
  const tools = [tool("Odd", "read", ({ at }) => ({ content: "ok", data: cases[at][0] }))];
  const revise = () => ({ name: "revise", afterTool: ({ input }, result) => input.late && { ...result, data: 1n } });
  const script = [...cases.map((_, at) => call("Odd", { at })), call("Odd", { at: 0, late: true }), "Done"];
  const hooks = { PostToolUse: [{ hooks: [{ type: "command", command: "cat > /dev/null" }] }] };
  const session = await open(workspace({}, { git: false }), script, {
    tools,
    settings: { hooks },
    extensions: [revise],
  });
  const { terminal, results, notices } = await run(session, "Go");
  expect(results.map(({ data }) => data)).toEqual([...cases.map(([, expected]) => expected), undefined]);
  expect([terminal.reason, notices]).toEqual(["completed", []]);
});

test.each(["returns", "throws"])("a tool does not start if the run is aborted before `beforeRun` %s", async (how) => {
  const work = vi.fn(() => "ok");
  const afterTool = vi.fn();
  async function beforeRun() {
    session.abort();
    await sleep(1);
    if (how === "throws") throw new Error("Aborted");
  }
  const extensions = [() => ({ name: "slow", beforeRun, afterTool })];
  const { session } = bare([call("Change"), "Done"], { tools: [tool("Change", "read", work)], extensions });
  const { results } = await run(session, "Go");
  expect(results).toMatchObject([{ stage: "skipped", isError: true, text: "Not run: interrupted." }]);
  expect(work).not.toHaveBeenCalled();
  expect(afterTool).toHaveBeenCalledOnce();
});
