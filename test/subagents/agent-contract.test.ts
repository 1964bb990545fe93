import { readFileSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import * as z from "zod";
import { createSession, defineTool, ModelError, memoryStore, UsageError } from "../../src/sdk/index.ts";
import { openRemoteSession } from "../../src/sdk/remote/session.ts";
import { scriptedModel } from "../../src/testing/index.ts";
import { mock } from "../support/mock.ts";
import { eventually, isRunning } from "../support/processes.ts";
import { call, run, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const SLEEPER = call("Bash", { command: "echo $$ > pid; exec sleep 600" });
const sleeperIn = (space) => eventually(() => Number(readFileSync(space.path("pid"), { flag: "a+" })));

async function start(opener, script, options = {}) {
  const space = workspace({}, { git: false });
  const model = scriptedModel(script, { cost: (usage) => usage.output_tokens ** 2 });
  const agent = await opener({ model, cwd: space.cwd, env: space.env, ...options });
  onTestFinished(() => agent.close());
  return { space, model, agent };
}

describe.each([
  ["in this process", createSession],
  ["in its own process", openRemoteSession],
])("an Agent %s", (_, opener) => {
  it("keeps its conversation, takes input between steps, retries, and ends each run in one terminal event", async () => {
    const entries = [];
    const script = [new ModelError("server", "Busy."), { text: "One.", usage: { output_tokens: 3 } }, "Two."];
    const { agent, model } = await start(opener, script, { store: memoryStore(entries), retry: { baseDelayMs: 1 } });
    const first = await run(agent, "First");
    expect(first.events.filter(({ type }) => type === "terminal")).toMatchObject([{ text: "One.", costUsd: 9 }]);
    expect(first.events.filter(({ type }) => type === "retry")).toHaveLength(1);
    agent.send("A word", "colleague");
    expect((await run(agent, undefined)).terminal).toMatchObject({ reason: "completed", text: "Two." });
    expect(seen(model.requests[2])).toMatch(/First[\s\S]*One\.[\s\S]*<harness from="colleague">\nA word/);
    await agent.close();
    expect(entries.filter(({ type }) => type === "terminal")).toHaveLength(2);
    await expect(run(agent, "More")).rejects.toThrow("closed");
  });

  it("uses the host's tools, hooks and approver", async () => {
    const schema = z.object({ n: z.number() });
    const tools = [defineTool({ name: "Double", description: "Doubles", schema, run: ({ n }) => `${n * 2}` })];
    const refuseOne = ({ tool_input }) => (tool_input.n === 1 ? { decision: "block", reason: "Not one." } : undefined);
    const calls = [1, 2, 3].map((n) => ({ name: "Double", input: { n } }));
    const { agent } = await start(opener, [{ calls }, "Done."], {
      tools,
      hooks: { PreToolUse: [{ hooks: [refuseOne] }] },
      approver: ({ input }) => ({ allow: input.n === 3 }),
    });
    const { results } = await run(agent, "Go");
    expect(results.map(({ stage }) => stage)).toEqual(["hook", "approval", "run"]);
    expect(results[2].text).toBe("6");
  });

  it("asks by events, refuses a second run, and leaves nothing running after an abort", async () => {
    const { agent, space } = await start(opener, [SLEEPER, "Again."], { approver: "events" });
    for await (const event of agent.prompt("Go")) {
      if (event.type === "question") agent.answer(event.id, { allow: true });
      if (event.type === "terminal") expect(event.reason).toBe("aborted");
      if (event.type !== "tool_start") continue;
      await sleeperIn(space);
      await expect(run(agent, "Too")).rejects.toThrow("in progress");
      agent.abort();
    }
    expect(isRunning(await sleeperIn(space))).toBe(false);
    expect((await run(agent, "Go on")).terminal.text).toBe("Again.");
  });

  it("refuses bad options with a UsageError", async () => {
    await expect(start(opener, [], { effort: "some" })).rejects.toThrow(UsageError);
  });
});

describe("a session in its own process", () => {
  it("reports its death as an error, and takes its commands with it", async () => {
    const { agent, space } = await start(openRemoteSession, [SLEEPER], { allowedTools: ["Bash"] });
    const running = run(agent, "Go");
    const sleeper = await sleeperIn(space);
    process.kill(agent.pid, "SIGKILL");
    expect((await running).terminal).toMatchObject({ reason: "error", message: expect.stringContaining("code 137") });
    expect(isRunning(sleeper)).toBe(false);
    expect((await run(agent, "Again")).terminal.reason).toBe("error");
  });

  it("is a whole session at top level, with its own connection and the hooks of start, prompt and stop", async () => {
    const server = await mock(["Done."]);
    const space = workspace({}, { git: false });
    const note = (event) => [event, [{ hooks: [{ type: "command", command: `echo ${event} >> fired` }] }]];
    const hooks = Object.fromEntries(["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"].map(note));
    const agent = await openRemoteSession({
      cwd: space.cwd,
      env: { ...space.env, ...server.env },
      settings: { hooks },
    });
    expect((await run(agent, "Go").finally(agent.close)).terminal.text).toBe("Done.");
    expect(space.read("fired")).toBe("SessionStart\nUserPromptSubmit\nStop\nSessionEnd\n");
    expect(readFileSync(agent.logPath, "utf8")).toContain("Done.");
    expect(isRunning(agent.pid)).toBe(false);
  });

  it("does not start without a guard that cannot come along", async () => {
    const extensions = [() => ({ name: "guard", judge: () => ({ decision: "deny" }) })];
    await expect(start(openRemoteSession, [], { extensions })).rejects.toThrow("An extension needs");
  });
});
