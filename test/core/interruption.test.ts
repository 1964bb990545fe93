import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { memoryStore } from "../../src/core/log/log.ts";
import { createSession } from "../../src/sdk/index.ts";
import { scriptedModel } from "../../src/testing/scripted-model.ts";
import { gaffer, startGaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, open, run, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { tool } from "./bare.ts";

const MARK = '<harness from="interrupt">';

/** Sends each prompt, and stops its run at the given moment in the given way. Returns the last request's text. */
async function play(space, steps, contextStrategy) {
  const entries = [];
  let step = null;
  let session = null;
  const stopAt = (moment) => {
    if (step?.moment !== moment) return false;
    if (step.how === "withdraw") session.withdraw();
    else if (step.how === "abort") session.abort();
    else {
      step.survivors = [...entries];
      session.abort();
    }
    return true;
  };
  const model = {
    ...scriptedModel([]),
    async *stream(request) {
      requests.push(request);
      if (stopAt("request")) return;
      yield { type: "text", text: "Working" };
      if (stopAt("stream")) return;
      const wantsTool = step?.moment === "tool";
      if (wantsTool) yield { type: "tool_call", id: "", name: "Work", arguments: "{}" };
      yield { type: "stop", reason: wantsTool ? "tool_use" : "end_turn" };
    },
  };
  const requests = [];
  const attach = (host) => ({
    name: "attach",
    onPrompt({ text }) {
      host.inbox.push({ source: "file", content: `attached to ${text}`, passive: true });
      host.inbox.push({ source: "news", content: `news at ${text.toUpperCase()}`, passive: true });
      stopAt("prompt");
    },
  });
  const tools = [tool("Work", "read", () => String(stopAt("tool")))];
  const start = () =>
    createSession({
      cwd: space.cwd,
      env: space.env,
      model,
      tools,
      contextStrategy,
      checks: false,
      extensions: [attach],
      store: memoryStore(entries),
    });

  session = await start();
  for (const [at, planned] of steps.entries()) {
    step = { ...planned };
    await run(session, `<prompt ${at}>`);
    if (!step.survivors && !step.resumes) continue;
    await session.close();
    if (step.survivors) entries.length = step.survivors.length;
    session = await start();
  }
  step = null;
  await run(session, "<last>");
  await session.close();
  return seen(requests.at(-1));
}

test("a withdrawn prompt is in no later request, and every other interrupted one is followed by one mark", async () => {
  const space = workspace({}, { git: false });
  const step = fc.record({
    moment: fc.constantFrom("never", "prompt", "request", "stream", "tool"),
    how: fc.constantFrom("withdraw", "abort", "kill"),
    resumes: fc.boolean(),
  });
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 1, maxLength: 5 }),
    fc.constantFrom("summary", "archive"),
    async (steps, strategy) => {
      const text = await play(space, steps, strategy);
      const expected = steps.flatMap(({ moment, how }, at) => {
        const isWithdrawn = how === "withdraw" && (moment === "prompt" || moment === "request");
        const wasNeverLogged = how === "kill" && moment === "prompt";
        if (wasNeverLogged) return [];
        const news = `<PROMPT ${at}>`;
        if (isWithdrawn) return [news];
        return [`<prompt ${at}>`, news, `<prompt ${at}>`, ...(moment === "never" ? [] : [MARK])];
      });
      expect(text.match(/<prompt \d>|<harness from="interrupt">/gi) ?? []).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 14, numRuns: 60 });
});

test("a withdrawn prompt stays out of a summary, and out of what Recall finds", async () => {
  const script = [
    () => {
      session.withdraw();
      return "Too late";
    },
    "word ".repeat(2000),
    "The summary",
    call("Recall", { ref: "m1-m2" }),
    "Done",
  ];
  const { session, model } = await open(workspace({}, { git: false }), script, { checks: false });
  for (const prompt of ["Delete it", "Fix the typo", "/compact", "Go on"]) await run(session, prompt);
  expect(seen(model.requests[4])).toMatch(/The summary[\s\S]*Fix the typo/);
  expect(JSON.stringify(model.requests.slice(1))).not.toContain("Delete it");
});

test.each([
  ["SIGINT", { text: "Deleting", stall: true }],
  ["SIGKILL", call("Bash", { command: "echo > begun; sleep 600" })],
])("a run that %s ended is marked when the session goes on", async (signal, reply) => {
  const space = workspace({ begun: "" }, { git: false });
  const server = await mock([reply, "Fixed"]);
  const options = { env: server.env };
  const { child, done } = startGaffer(space, ["-p", "Delete it", "--allowedTools", "Bash"], options);
  const hasBegun = () => (reply.stall ? server.requests.length > 0 : readFileSync(space.path("begun")).length > 0);
  await vi.waitUntil(hasBegun, { timeout: 60_000 });
  child.kill(signal);
  await done;
  expect((await gaffer(space, ["-p", "Fix the typo", "--continue"], options)).stdout).toContain("Fixed");
  expect(seen(server.requests[1]).match(/Delete it|from="interrupt"|Fix the typo/g)).toEqual([
    "Delete it",
    'from="interrupt"',
    "Fix the typo",
  ]);
  expect(server.rejected).toEqual([]);
});
