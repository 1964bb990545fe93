import fc from "fast-check";
import { expect, test } from "vitest";
import { topics } from "../../src/sdk/index.ts";
import { writingCalls } from "../../src/verification/ignored-files/writing-calls.ts";
import { eventually } from "../support/processes.ts";
import { call } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { bench } from "./bench.ts";

const WAIT = "until [ -e ../go ]; do sleep 0.02; done";
const detach = (session) => eventually(async () => (await session.command("/bashes detach")).startsWith("Sent"));

test("whenever a command is sent to the background, the model gets each line once, whatever the user reads", async () => {
  const space = workspace({}, { git: false });
  const { bash, use, session } = await bench(space);
  let round = 0;
  const holds = async (before, after, waitsForOutput) => {
    const [printed, go] = [`printed${++round}`, `go${round}`];
    const script = `seq 1 ${before}; echo x > ${printed}; until [ -e ${go} ]; do sleep 0.01; done; seq ${before + 1} ${before + after}`;
    const result = bash(script);
    if (waitsForOutput) await eventually(() => space.read(printed));
    await detach(session);
    const { text, data } = await result;
    await session.command(`/bashes ${data.backgroundTaskId}`);
    space.write({ [go]: "" });
    const rest = await use("TaskOutput", { task_id: data.backgroundTaskId });
    const numbers = `${text}\n${rest.text}`.match(/^\d+$/gm).map(Number);
    expect(numbers).toEqual(Array.from({ length: before + after }, (_, at) => at + 1));
  };
  const lines = fc.integer({ min: 1, max: 500 });
  await fc.assert(fc.asyncProperty(lines, lines, fc.boolean(), holds), { seed: 5, numRuns: 6 });
});

test("a command that was sent to the background counts as writing until the run ends", async () => {
  const space = workspace();
  let repliedAt = 0;
  const reply = async () => {
    await new Promise((resolve) => setTimeout(resolve, 20));
    repliedAt = Date.now();
    return "Done.";
  };
  const { session } = await bench(space, { script: [call("Bash", { command: `${WAIT}; touch a` }), reply] });
  await Promise.all([session.run("Go"), detach(session)]);
  const [command] = await writingCalls(session.entries, space.cwd);
  expect(command.to).toBeGreaterThanOrEqual(repliedAt);
});

test("a check that was sent to the background outlasts its own limit, and proves nothing", async () => {
  const space = workspace();
  // Only its first run is slow.
  const command = `pwd >> ${space.root}/runs; [ $(wc -l < ${space.root}/runs) -gt 1 ] || sleep 9`;
  const id = () => events.flatMap((event) => topics.backgroundCommand.read(event) ?? [])[0].id;
  const finish = () => call("TaskOutput", { task_id: id() });
  const script = [call("Write", { file_path: "a.txt", content: "a" }), call("Bash", { command }), finish, "Done."];
  const { session, events } = await bench(space, { script, checks: [{ command, timeout: 8 }] });
  const [{ verification }] = await Promise.all([session.run("Go"), detach(session)]);
  expect(await session.command("/bashes")).toContain("[ended with exit code 0]");
  expect(verification.verdict).toBe("passed");
  expect(
    space
      .read("../runs")
      .split("\n")
      .filter((folder) => folder === space.cwd),
  ).toHaveLength(2);
});

test("/bashes names what is wrong with its arguments", async () => {
  const { session } = await bench(workspace({}, { git: false }));
  await expect(session.command("/bashes stop")).rejects.toThrow("Use /bashes,");
  await expect(session.command("/bashes b1")).rejects.toThrow("There is no background command b1");
  expect(await session.command("/bashes detach")).toBe("No command is running in the foreground.");
});
