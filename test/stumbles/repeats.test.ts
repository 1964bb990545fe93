import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { defaultServices } from "../../src/core/services.ts";
import { stumbles } from "../../src/features/stumbles/extension.ts";
import { watchRepeats } from "../../src/features/stumbles/repeats.ts";
import { bare, tool } from "../core/bare.ts";
import { call, open, run, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const BYPASS = { permissionMode: "bypassPermissions" };
const start = (script, options) => open(workspace({ "a.txt": "a\n" }, { git: false }), script, options);
const withTools = (script, tools) => bare(script, { tools, extensions: [(host) => stumbles(host, defaultServices())] });
const remarksIn = (request) => seen(request).match(/<harness from="repetition">/g)?.length ?? 0;

test("the same call gets a remark after three results and ends the run after six, in each run", async () => {
  const { run, model } = await start(() => call("Read", { file_path: "missing.txt" }));
  const { terminal, notices } = await run();
  expect(terminal).toMatchObject({ reason: "repeating", turns: 6 });
  expect(terminal.message).toContain("Read missing.txt 6 times");
  expect(model.requests.map(remarksIn)).toEqual([0, 0, 0, 1, 1, 1]);
  expect(notices).toEqual([expect.stringContaining("keeps repeating Read missing.txt")]);
  expect((await run("Try again")).terminal).toMatchObject({ reason: "repeating", turns: 6 });
});

test("a model that draws from a few calls, in any order, is always told and then stopped", async () => {
  const replies = fc.array(fc.uniqueArray(fc.nat(3), { minLength: 1 }), { minLength: 1, maxLength: 9 });
  const property = fc.asyncProperty(replies, async (cycle) => {
    const script = (_, index) => ({ calls: cycle[index % cycle.length].map((n) => ({ name: "Look", input: { n } })) });
    const { session, model } = withTools(script, [tool("Look", "read")]);
    const { terminal } = await run(session, "Go");
    expect(terminal.reason).toBe("repeating");
    expect(terminal.turns).toBeLessThanOrEqual(7 * cycle.length);
    expect(remarksIn(model.requests.at(-1))).toBeGreaterThan(0);
  });
  await fc.assert(property, { seed: 18, numRuns: 40 });
});

test("a model that learns something new at least every fifth step is never stopped", async () => {
  const property = fc.asyncProperty(fc.array(fc.nat(4), { maxLength: 12 }), async (gaps) => {
    const script = gaps.flatMap((gap, n) => [call("Change", { n }), ...Array(gap).fill(call("Test"))]);
    const { session } = withTools([...script, "Done"], [tool("Change", "read"), tool("Test", "read")]);
    expect((await run(session, "Go")).terminal.reason).toBe("completed");
  });
  await fc.assert(property, { seed: 18, numRuns: 40 });
});

test.each([
  ["repeating", (n) => `1 failed in 0.${n}s`],
  ["repeating", (n) => `# duration_ms ${n}.5\nreal 0m${n}.1s`],
  ["repeating", (n) => `2026-01-01T10:00:${10 + n}.12Z at 0x7f00aa00${n} ${crypto.randomUUID()}`],
  ["repeating", (n) => `a${n} [general] look — done (${n}s)\n- Cost: $0.00${n}`],
  ["completed", (n) => `${20 - n} failed in 0.3s`],
  ["completed", (n) => `page ${n}`],
])("results that differ end as %s: %s", async (reason, output) => {
  let n = 0;
  const { session } = withTools([...Array(12).fill(call("Test")), "Done"], [tool("Test", "read", () => output(n++))]);
  expect((await run(session, "Go")).terminal.reason).toBe(reason);
});

test.each([
  ["completed", "echo migrated"],
  ["repeating", "trap 'exit 1' EXIT; echo failed request"],
])("a command that prints a new UUID each time ends as %s: %s", async (reason, echo) => {
  const command = `${echo} 00000000-0000-4000-8000-$(printf %012d $$)`;
  const { run } = await start([...Array(7).fill(call("Bash", { command })), "Done"], BYPASS);
  expect((await run()).terminal.reason).toBe(reason);
});

test.each([
  ["a refused call", 6, () => call("Bash", { command: "touch made" }), {}],
  ["an unknown tool", 6, () => call("Nope"), {}],
  ["a reworded caption", 6, (n) => call("Bash", { command: "ls", description: `Try ${n}` }), {}],
  ["a background command", 6, () => call("Bash", { command: "true", run_in_background: true }), BYPASS],
  ["the same mistake in other words", 11, (n) => call("Read", { path: `${n}.txt` }), {}],
  ["a call between empty replies", 11, (n) => (n % 2 ? "" : call("Read", { file_path: "a.txt" })), {}],
])("%s is a repeat too", async (_, turns, turn, options) => {
  const { run } = await start((_, index) => turn(index), options);
  expect((await run()).terminal).toMatchObject({ reason: "repeating", turns });
});

test("asking after a running command or child is waiting", async () => {
  const poll = (request) => call("TaskOutput", { task_id: /as (b\w+)\./.exec(seen(request))[1], timeout: 1 });
  const background = call("Bash", { command: "tail -f a.txt >/dev/null", run_in_background: true });
  const command = await start([background, ...Array(20).fill(poll), "Done"], BYPASS);
  expect((await command.run()).terminal.reason).toBe("completed");
  expect(remarksIn(command.model.requests.at(-1))).toBe(0);

  let release = (_) => {};
  const report = new Promise((resolve) => (release = resolve));
  const turns = [
    call("Agent", { prompt: "Child's brief", run_in_background: true }),
    ...Array(20).fill(call("TaskOutput", { task_id: "a1", timeout: 1 })),
  ];
  const child = await start((request) => {
    if (seen(request).includes("Child's brief") && request.messages.length === 1) return report;
    if (turns.length === 0) release("Found it");
    return turns.shift() ?? "Done";
  });
  expect((await child.run()).terminal.reason).toBe("completed");
  expect(remarksIn(child.model.requests.at(-1))).toBe(0);
});

test.each([
  ["a long wait for running work", undefined, { pending: true, durationMs: 30_000 }],
  ["a quick look at running work", 60, { pending: true }],
  ["a sleep", 60, { display: { isCommand: true }, input: { command: "sleep 30" }, durationMs: 30_000 }],
  ["a slow call that waits for nothing", 6, { durationMs: 30_000 }],
])("with %s between the repeats, the run ends in round %s", (_, expected, wait) => {
  let round = 0;
  const halts = [];
  const host = { log: { entries: [] }, inbox: { push() {} }, emit() {}, halt: () => halts.push(round) };
  const watch = watchRepeats(host, defaultServices());
  const result = { name: "Look", title: "", input: {}, stage: "run", paths: [], content: [], durationMs: 0 };
  for (round = 1; round < 200; round++) watch.note([{ ...result, name: "Wait", ...wait }, result]);
  expect(halts[0]).toBe(expected);
});

test("what the user says during the run starts the count anew", async () => {
  const { session } = withTools(
    (_, index) => {
      if (index % 4 === 3) session.send("Once more");
      return index < 20 ? call("Look") : "Done";
    },
    [tool("Look", "read", () => "same", z.object({}))],
  );
  expect((await run(session, "Go")).terminal.reason).toBe("completed");
});

test.each([
  ["repeating", call("Read", { file_path: "missing.txt" })],
  ["no_answer", ""],
])("a subagent that ends as %s is reported to its parent as failed", async (reason, turn) => {
  const parent = [call("Agent", { prompt: "Child's brief" }), "It failed."];
  const isChild = (request) => JSON.stringify(request.messages[0]).includes("Child's brief");
  const { run } = await start((request) => (isChild(request) ? turn : parent.shift()));
  const { results, terminal } = await run();
  expect(results[0].text).toContain(`It did not finish (${reason}).`);
  expect(results[0].text).toContain("— failed");
  expect(terminal.reason).toBe("completed");
});
