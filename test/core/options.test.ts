import { existsSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { dispatch, runTask } from "../../dist/lib/dispatch.js";
import { createSession, listSessions, runBriefs } from "../../dist/lib/index.js";
import { scriptedModel } from "../../dist/lib/testing.js";
import { refuseBadOptions, SESSION_OPTIONS } from "../../src/sdk/option-names.ts";
import { workspace } from "../support/workspace.ts";

const ENTRIES = {
  createSession,
  runBriefs: (options) => runBriefs([], options),
  dispatch,
  runTask: (options) => runTask("Add a file", options),
};

test.each([
  ["createSession", "check", "checks"],
  ["createSession", "max_turns", "maxTurns"],
  ["createSession", "timeLimit", "timeLimitMs"],
  ["runBriefs", "concurency", "concurrency"],
  ["dispatch", "Once", "once"],
  ["runTask", "check", "checks"],
])("%s refuses the option %s, suggests %s, and stores nothing", async (entry, written, meant) => {
  const { cwd, env } = workspace({}, { git: false });
  await expect(ENTRIES[entry]({ cwd, env, [written]: 1 })).rejects.toMatchObject({
    name: "UsageError",
    message: `${entry} has no option "${written}". Did you mean "${meant}"?`,
  });
  expect(existsSync(`${env.HOME}/.gaffer`)).toBe(false);
});

test.each([
  ["createSession", { checks: "npm test" }, 'must be an array, such as ["npm test"].'],
  ["runTask", { disallowedTools: "Bash" }, 'must be an array, such as ["Bash"].'],
  ["createSession", { allowTestChanges: "false" }, "must be true or false."],
])("%s refuses %j, which is of the wrong kind", async (entry, option, advice) => {
  const { cwd, env } = workspace({}, { git: false });
  await expect(ENTRIES[entry]({ cwd, env, ...option })).rejects.toMatchObject({
    name: "UsageError",
    message: `The option "${Object.keys(option)[0]}" of ${entry} ${advice}`,
  });
});

test.each([
  [{ name: "Deploy" }, "has no description, schema, effect, run."],
  ["Bash", "use builtinTools"],
])("%j is refused as a tool", async (tool, advice) => {
  const { cwd, env } = workspace({}, { git: false });
  await expect(createSession({ cwd, env, tools: [tool] })).rejects.toThrow(advice);
});

test.each([[5], [null], [{ text: "Hello" }], [["Hello"]]])(
  "%j is refused as a message, and not logged",
  async (bad) => {
    const { cwd, env } = workspace({}, { git: false });
    const session = await createSession({ cwd, env, model: scriptedModel(["Hello."]) });
    await expect(session.run(bad)).rejects.toThrow("A message must be a string");
    expect(() => session.send(bad)).toThrow("A message must be a string");
    expect(() => session.addContext("notes", bad)).toThrow("A message must be a string");
    expect(session.entries.filter(({ type }) => type === "user")).toEqual([]);
    expect((await session.run("Hello")).reason).toBe("completed");
    await session.close();
  },
);

test("listSessions refuses what would make it list another folder's sessions", () => {
  expect(() => listSessions("/project")).toThrow("listSessions takes its options as an object.");
  expect(() => listSessions({ dir: "/project" })).toThrow('listSessions has no option "dir"');
});

test("an option of one entry point is unknown to another, which lists only its public ones", async () => {
  const { cwd, env } = workspace({}, { git: false });
  const { message } = await runTask("Add a file", { cwd, env, once: true }).catch((error) => error);
  expect(message).toMatch(/^runTask has no option "once"\. Its options are: .*stop/);
  expect(message).not.toContain("unattended");
});

test("an option that lost one letter is never ignored", () => {
  const slip = fc
    .tuple(fc.constantFrom(...Object.keys(SESSION_OPTIONS)), fc.nat())
    .map(([name, at]) => [...name].toSpliced(at % name.length, 1).join(""))
    .filter((written) => !(written in SESSION_OPTIONS));
  const isRefused = (written) =>
    void expect(() => refuseBadOptions("f", { [written]: 1 }, SESSION_OPTIONS)).toThrow(`no option "${written}"`);
  fc.assert(fc.property(slip, isRefused), { seed: 1 });
});
