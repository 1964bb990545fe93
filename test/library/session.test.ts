// The public API, as the built package exports it.
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import {
  createSession,
  defineTool,
  defineTopic,
  listSessions,
  memoryStore,
  openWorkspace,
  parseCommand,
  topics,
  UsageError,
} from "../../dist/lib/index.js";
import { scriptedModel } from "../../dist/lib/testing.js";

import { mock } from "../support/mock.ts";
import { call, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const folder = (files = {}) => workspace(files, { git: false });

async function open({ cwd, env }, script, options = {}) {
  const model = scriptedModel(script);
  const events = [];
  const session = await createSession({ model, cwd, env, onEvent: (event) => events.push(event), ...options });
  onTestFinished(() => session.close());
  return { session, model, events };
}

test("however a prompt is consumed, it runs once and gives that run's result", async () => {
  const ways = {
    run: (session, text) => session.run(text),
    awaited: async (session, text) => await session.prompt(text),
    async awaitedTwice(session, text) {
      const prompt = session.prompt(text);
      return (await Promise.all([prompt, prompt]))[1];
    },
    async iterated(session, text) {
      let last = null;
      for await (const event of session.prompt(text)) last = event;
      return last;
    },
  };
  let replies = 0;
  const { session, events } = await open(folder(), () => `Reply ${++replies}`, { store: memoryStore() });
  const property = fc.asyncProperty(fc.constantFrom(...Object.keys(ways)), async (way) => {
    const before = replies;
    const result = await ways[way](session, "Go");
    expect(replies).toBe(before + 1);
    expect(result).toMatchObject({ type: "terminal", reason: "completed", text: `Reply ${replies}` });
    expect(events.at(-1)).toBe(result);
  });
  await fc.assert(property, { seed: 15, numRuns: 20 });
});

test("run resolves when the run is aborted, and rejects only on misuse", async () => {
  const { session } = await open(folder(), () => "Hello");
  const first = session.run("Go");
  const second = session.run("Again");
  session.abort();
  await expect(second).rejects.toThrow("A run is in progress");
  expect((await first).reason).toBe("aborted");
  await session.close();
  await expect(session.run("Go")).rejects.toThrow(UsageError);
});

test("setMode decides the next call, and a bad name changes nothing", async () => {
  const write = [call("Write", { file_path: "a.txt", content: "a" }), "Done."];
  const { session } = await open(folder(), [...write, ...write]);
  for (const bad of ["yolo", "", undefined]) await expect(session.setMode(bad)).rejects.toThrow(UsageError);
  expect((await session.run("Write")).denials).toHaveLength(1);
  await session.setMode("acceptEdits");
  expect(session.mode).toBe("acceptEdits");
  expect((await session.run("Write")).denials).toEqual([]);
});

test("setModel decides the next request, and one without a key changes nothing", async () => {
  const server = await mock(["One.", "Two."]);
  const { cwd, env } = folder();
  const keys = { ANTHROPIC_API_KEY: server.env.ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL: server.env.ANTHROPIC_BASE_URL };
  const { session } = await open({ cwd, env: { ...env, ...keys } }, [], { model: "anthropic/claude-sonnet-4-5" });
  await expect(session.setModel("openai/gpt-5")).rejects.toThrow(UsageError);
  const first = await session.run("Go");
  await session.setModel("anthropic/claude-haiku-4-5");
  const second = await session.run("Go");
  expect(server.requests.map(({ model }) => model)).toEqual(["claude-sonnet-4-5", "claude-haiku-4-5"]);
  expect(session.model.id).toBe("anthropic/claude-haiku-4-5");
  expect(session.spending.costUsd).toBeCloseTo(first.costUsd + second.costUsd, 10);
});

test("a disposed session is closed, is listed, and can be resumed", async () => {
  const space = folder();
  const where = { cwd: space.cwd, env: space.env };
  expect(listSessions(where)).toEqual([]);
  const { session } = await open(space, ["Hi."]);
  await session.run("안녕 there");
  await session[Symbol.asyncDispose]();
  await expect(session.run("Go")).rejects.toThrow("closed");
  expect(listSessions(where)).toMatchObject([{ id: session.id, title: "안녕 there", path: session.logPath }]);
  const resumed = await open(space, ["Yes."], { resume: session.id });
  await resumed.session.run("Still there?");
  expect(seen(resumed.model.requests[0])).toContain("안녕 there");
});

test("events, approvals and replayed calls agree on a call's effect, paths and title", async () => {
  const space = folder({ "a b.txt": "one\n" });
  const calls = [
    call("Read", { file_path: "a b.txt" }),
    call("Grep", { pattern: "one" }),
    call("Write", { content: "x", file_path: "new.txt" }),
    call("Nothing", { what: "else" }),
  ];
  const questions = [];
  const approver = (question) => {
    questions.push(question);
    return { allow: false };
  };
  const { session, events } = await open(space, [...calls, "Done."], { approver });
  await session.run("Go");
  const expected = [
    { effect: "read", paths: [join(session.cwd, "a b.txt")], title: "a b.txt", display: { size: "lines" } },
    { effect: "read", paths: [session.cwd], title: "one", display: { size: "matches" } },
    {
      effect: "write",
      paths: [join(session.cwd, "new.txt")],
      title: "new.txt",
      display: { action: "write this file" },
    },
    { effect: undefined, paths: [], title: "else" },
  ];
  expect(events.filter(({ type }) => type === "tool_start")).toMatchObject(expected.slice(0, 2));
  expect(events.flatMap(({ result }) => result ?? [])).toMatchObject(expected);
  expect(questions).toMatchObject([expected[2]]);
  expect(calls.map(({ calls: [one] }) => session.describeCall(one))).toEqual(expected);
});

test("topics read Gaffer's notes and an extension's own", async () => {
  const progress = defineTopic("progress");
  const extension = ({ log }) => ({ name: "progress", onStart: () => log.append(progress.note({ step: 1 })) });
  const script = [call("TaskCreate", { subject: "Count", description: "All of it" }), "Done."];
  const { session, events } = await open(workspace({ "a.txt": "" }), script, {
    checks: ["true"],
    extensions: [extension],
  });
  await session.run("Go");
  const notes = (topic) => events.flatMap((event) => topic.read(event) ?? []);
  expect(notes(progress)).toEqual([{ step: 1 }]);
  expect(notes(topics.tasks).at(-1)).toMatchObject({ changed: [{ subject: "Count", status: "pending" }] });
  expect(notes(topics.checkStarted)).toMatchObject([{ command: "true" }]);
});

test("a workspace withholds a project's settings until it is trusted, and again once that is taken back", async () => {
  const { cwd, env } = folder({ ".gaffer/settings.json": '{ "permissions": { "allow": ["Bash"] } }' });
  const reopen = () => openWorkspace({ cwd, env, settingSources: ["project"] });
  const states = [];
  for (const answer of [true, false, true]) {
    const opened = await reopen();
    states.push([opened.trust, opened.withheld.length]);
    await opened.setTrust(answer);
  }
  expect(states).toEqual([
    ["undecided", 1],
    ["trusted", 0],
    ["declined", 1],
  ]);
  expect((await reopen()).trust).toBe("trusted");
});

test("a front end gets mentions, context, commands and the reason for closing from the public API", async () => {
  const { cwd, env } = folder({ "a b.txt": "attached text\n" });
  const model = scriptedModel(["Seen."]);
  const fired = [];
  const record = [{ hooks: [({ source, reason }) => void fired.push(source ?? reason)] }];
  const opened = await openWorkspace({ cwd, env, model, hooks: { SessionStart: record, SessionEnd: record } });
  onTestFinished(opened.close);
  const session = await opened.createSession({ afterClear: true });
  session.addContext("editor", "The cursor is on line 3.");
  expect(session.hasPendingInput).toBe(false);
  await session.run('Look at @"a b.txt"');
  expect(seen(model.requests[0])).toMatch(/line 3\..*attached text/s);

  const joinsRun = (line) => {
    const { command, args } = parseCommand(line, session.commands());
    return command.joinsRun(args);
  };
  expect(["/vibe OFF ", "/vibe off we go"].map(joinsRun)).toEqual([true, false]);
  await session.close({ reason: "resume" });
  expect(fired).toEqual(["clear", "resume"]);
});

test.each(["Read", "Agent", "ToolSearch", "Recall"])("the caller's tool %s replaces the built-in one", async (name) => {
  const own = defineTool({ name, description: "Mine.", schema: z.object({}), effect: "read", run: () => "mine" });
  for (const options of [{ tools: [own] }, { extensions: [() => ({ name: "mine", tools: () => [own] })] }]) {
    const { session, model, events } = await open(folder(), [call(name, {}), "Done."], options);
    await session.run("Go");
    expect(model.requests[0].tools.filter((spec) => spec.name === name)).toMatchObject([{ description: "Mine." }]);
    expect(events.flatMap(({ result }) => result?.content ?? [])).toEqual([{ type: "text", text: "mine" }]);
  }
});
