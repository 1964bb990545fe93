// Each program runs against Gaffer and against Claude Code. Its assertions hold for both, and so does its sequence of
// message types.
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually } from "../support/processes.ts";
import { call, kindOf, sdk, sent, setUp, z } from "./agent-sdk.ts";

const touch = (name) => call("Bash", { command: `touch ${name}` });

function onBoth(title, script, program) {
  test(title, async () => {
    const sequenceOn = async (agent) => {
      const world = await setUp(agent, script);
      await program(world);
      // How a text is cut into pieces is up to the mock's timing.
      const kinds = world.messages.map((message) => message.event?.type ?? kindOf(message));
      return kinds.filter((kind, at) => kind !== "content_block_delta" || kinds[at - 1] !== kind);
    };
    const [ours, theirs] = await Promise.all([sequenceOn("gaffer"), sequenceOn("claude")]);
    expect(ours).toEqual(theirs);
  });
}

onBoth("a query with a system prompt of its own, and its resumption", ["One.", "Two."], async (world) => {
  const first = await world.run("Remember plum.", { systemPrompt: "You sell fruit." });
  expect(first).toMatchObject({ subtype: "success", result: "One.", duration_api_ms: expect.any(Number) });
  expect(first.total_cost_usd).toBeGreaterThan(0);
  expect(world.requests[0].system).toContain("You sell fruit.");
  expect(world.messages[0]).toMatchObject({
    model: "claude-sonnet-4-5",
    apiKeySource: "ANTHROPIC_API_KEY",
    claude_code_version: expect.any(String),
    output_style: "default",
    agents: expect.arrayContaining(["general-purpose"]),
    skills: expect.any(Array),
    plugins: expect.any(Array),
  });
  const second = await world.run("Which fruit?", { resume: first.session_id });
  expect(second).toMatchObject({ result: "Two.", session_id: first.session_id });
  expect(sent(world.requests[1])).toContain("Remember plum.");
});

onBoth(
  "canUseTool allows, rewrites and denies, and a throw denies",
  [touch("a"), touch("b"), touch("c"), "Done."],
  async ({ run, space, requests }) => {
    const canUseTool = async (name, { command }, { toolUseID }) => {
      expect([name, typeof toolUseID]).toEqual(["Bash", "string"]);
      if (command === "touch a") return { behavior: "allow", updatedInput: { command: "touch rewritten" } };
      if (command === "touch b") return { behavior: "deny", message: "Not on Sundays." };
      throw new Error("The guard broke.");
    };
    const result = await run("Go.", { canUseTool });
    expect(["a", "rewritten", "b", "c"].filter((name) => existsSync(space.path(name)))).toEqual(["rewritten"]);
    expect(result.permission_denials).toHaveLength(2);
    expect(sent(requests[2])).toContain("Not on Sundays.");
  },
);

onBoth("with no one to ask, a call is denied", [touch("a"), "Done."], async ({ run, space }) => {
  expect((await run("Go.")).permission_denials).toHaveLength(1);
  expect(existsSync(space.path("a"))).toBe(false);
});

onBoth("hook callbacks see, deny and add context", [touch("a"), touch("b"), "Done."], async (world) => {
  const seen = [];
  const hook = (answer) => async (input, toolUseId) => {
    seen.push(input.hook_event_name);
    if (input.tool_use_id) expect(toolUseId).toBe(input.tool_use_id);
    const output = answer?.(input);
    return output ? { hookSpecificOutput: { hookEventName: input.hook_event_name, ...output } } : {};
  };
  const deny = ({ tool_input }) => tool_input.command === "touch b" && { permissionDecision: "deny" };
  const hooks = {
    UserPromptSubmit: [{ hooks: [hook(() => ({ additionalContext: "It is raining." }))] }],
    PreToolUse: [{ matcher: "Bash", hooks: [hook(deny)], onFailure: "block" }],
    PostToolUse: [{ hooks: [hook()] }],
    Stop: [{ hooks: [hook()] }],
  };
  await world.run("Go.", { hooks, permissionMode: "acceptEdits", allowedTools: ["Bash"] });
  expect(seen).toEqual(["UserPromptSubmit", "PreToolUse", "PostToolUse", "PreToolUse", "Stop"]);
  expect(["a", "b"].filter((name) => existsSync(world.space.path(name)))).toEqual(["a"]);
  expect(sent(world.requests[0])).toContain("It is raining.");
});

onBoth("an in-process MCP server", [call("mcp__sums__add", { a: 40, b: 2 }), "Done."], async (world) => {
  const add = sdk.tool("add", "Adds.", { a: z.number(), b: z.number() }, async ({ a, b }) => ({
    content: [{ type: "text", text: `The sum is ${a + b}.` }],
  }));
  const mcpServers = { sums: sdk.createSdkMcpServer({ name: "sums", tools: [add] }) };
  await world.run("Go.", { mcpServers, allowedTools: ["mcp__sums__add"], tools: [] });
  expect(world.messages[0].mcp_servers).toMatchObject([{ name: "sums", status: "connected" }]);
  expect(world.messages[0].tools).toEqual(["mcp__sums__add"]);
  expect(sent(world.requests[1])).toContain("The sum is 42.");
});

onBoth("structured output", [call("StructuredOutput", { n: 3 }), "Done."], async ({ run }) => {
  const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };
  expect((await run("Count.", { outputFormat: { type: "json_schema", schema } })).structured_output).toEqual({ n: 3 });
});

onBoth("partial messages", [{ text: "Looking.", ...touch("a") }, "Done."], async ({ run, messages }) => {
  await run("Go.", { includePartialMessages: true, allowedTools: ["Bash"] });
  expect(messages.map(({ event }) => event?.delta?.text ?? "").join("")).toBe("Looking.Done.");
});

onBoth(
  "an interrupt, then another model and mode",
  // Claude Code tries a new model with a request of its own, so the replies cannot go by number.
  (request, index) => {
    if (index === 0) return { text: "Never.", delayMs: 200_000 };
    return sent(request).includes("Go on.") && !sent(request).includes('"tool_result"') ? touch("a") : "Done.";
  },
  async ({ converse, requests, space }) => {
    const { query, say, result } = converse();
    say("Wait.");
    await eventually(() => requests.length === 1);
    await query.interrupt();
    expect(await result()).toMatchObject({ subtype: "error_during_execution", terminal_reason: "aborted_streaming" });
    await query.setModel("claude-haiku-4-5");
    await query.setPermissionMode("acceptEdits");
    await expect(query.setPermissionMode("bypassPermissions")).rejects.toThrow(/bypassPermissions/);
    say("Go on.");
    expect(await result()).toMatchObject({ subtype: "success", result: "Done." });
    expect(requests.at(-1).model).toContain("claude-haiku-4-5");
    expect(existsSync(space.path("a"))).toBe(true);
  },
);

onBoth("input during a run joins it", [touch("a"), "Done."], async ({ converse, requests }) => {
  const canUseTool = async (_name, updatedInput) => {
    say("And mind the cat.");
    await query.mcpServerStatus();
    await query.mcpServerStatus();
    return { behavior: "allow", updatedInput };
  };
  const { query, say, result } = converse({ canUseTool });
  say("Go.");
  expect(await result()).toMatchObject({ result: "Done." });
  expect(sent(requests[1])).toContain("And mind the cat.");
});

onBoth(
  "a subagent from the option agents",
  [
    call("Agent", { description: "Look", prompt: "Look.", subagent_type: "scout", run_in_background: false }),
    touch("a"),
    "Seen.",
    "Done.",
  ],
  async ({ run, requests, space }) => {
    const agents = { scout: { description: "Looks around.", prompt: "You are a scout.", tools: ["Bash"] } };
    const asked = [];
    const canUseTool = async (name, updatedInput, { agentID }) => {
      asked.push([name, typeof agentID]);
      return { behavior: "allow", updatedInput };
    };
    expect(await run("Go.", { agents, canUseTool })).toMatchObject({ result: "Done." });
    expect(requests[1].system).toContain("You are a scout.");
    expect(asked).toEqual([["Bash", "string"]]);
    expect(existsSync(space.path("a"))).toBe(true);
  },
);
