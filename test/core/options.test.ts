import { existsSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { dispatch, runTask } from "../../dist/lib/dispatch.js";
import { createSession, runBriefs } from "../../dist/lib/index.js";
import { refuseUnknownOptions, SESSION_OPTIONS } from "../../src/sdk/option-names.ts";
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
    void expect(() => refuseUnknownOptions("f", { [written]: 1 }, SESSION_OPTIONS)).toThrow(`no option "${written}"`);
  fc.assert(fc.property(slip, isRefused), { seed: 1 });
});
