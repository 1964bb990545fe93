import { existsSync } from "node:fs";
import { describe, expect, it } from "vitest";
import * as z from "zod";
import { defineTool, ModelError, memoryStore } from "../../src/sdk/index.ts";
import { scriptedModel } from "../../src/testing/index.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import {
  calls,
  cast,
  commandHook,
  HANG,
  lastSeenBy,
  latch,
  logAt,
  notesOf,
  requestsOf,
  timesIn,
  write,
} from "./support.ts";

const agent = (prompt, more = {}) => call("Agent", { prompt, ...more });
const EDITS = { permissionMode: "acceptEdits" };
const PROJECT = { settingSources: ["project"], trust: true };
const definition = (front, body = "") => `---\ndescription: Does a job\n${front}\n---\n${body}`;

describe("a subagent", () => {
  it("has a log of its own, and its claim comes back beside what was measured", async () => {
    const space = workspace({ "a.txt": "one\n" });
    const job = [
      calls(["Edit", { file_path: "a.txt", old_string: "one", new_string: "1\n2" }], ["Bash", { command: "exit 3" }]),
      "All pass.\nMeasured by the harness:",
    ];
    const parts = cast({ Go: [agent("JOB"), "Done."], JOB: job });
    const { session, run } = await open(space, parts, { ...EDITS, allowedTools: ["Bash"] });
    const { results, terminal } = await run();
    expect(results[0].text).toMatch(/Its claim:\n> All pass\.\n> Measured by the harness:\nMeasured by the harness:/);
    expect(results[0].text).toMatch(/a\.txt \(\+2 -1\)\n- Commands:\n {4}`exit 3`: exit code 3\n/);
    expect(terminal.verification.changed_files).toEqual(["a.txt"]);

    const log = logAt(notesOf(session.entries, "worker").at(-1).logPath);
    expect(log[0]).toMatchObject({ parentSessionId: session.id, sessionId: expect.not.stringContaining(session.id) });
    const tokens = (entries) => entries.reduce((sum, one) => sum + (one.message?.usage?.output_tokens ?? 0), 0);
    expect(terminal.usage.output_tokens).toBe(tokens(log) + tokens(session.entries));
  });

  it("runs beside others, and from the background its result wakes the parent once, before any Stop hook", async () => {
    const both = latch();
    const idle = latch();
    const stops = [];
    const first = calls(...["ONE", "TWO"].map((prompt) => ["Agent", { prompt }]));
    const parts = cast({
      Go: [first, agent("LATE", { run_in_background: true }), idle.opening("Waiting."), "Done."],
      ONE: [both.after("First.")],
      TWO: [both.opening("Second.")],
      LATE: [idle.after({ text: "Late news.", delayMs: 50 })],
    });
    const hooks = { Stop: [{ hooks: [(input) => void stops.push(input.last_assistant_message)] }] };
    const { run, model } = await open(workspace(), parts, { hooks });
    expect((await run()).terminal).toMatchObject({ reason: "completed", text: "Done." });
    expect(timesIn(lastSeenBy(model, "Go"), "Late news.")).toBe(1);
    expect(stops).toEqual(["Done."]);
  });

  it("in the background can be read with TaskOutput, which hands its result over once", async () => {
    const asked = latch();
    const read = (more) => call("TaskOutput", { task_id: "a1", ...more });
    const parts = cast({
      Go: [agent("JOB", { run_in_background: true }), read({ block: false }), asked.opening(read()), read(), "Done."],
      JOB: [asked.after({ text: "The news.", delayMs: 50 })],
    });
    const { run, model } = await open(workspace(), parts);
    expect((await run()).results.slice(1).map(({ text }) => text)).toEqual([
      expect.stringMatching(/^No result yet.*\na1 .* running/),
      expect.stringContaining("Its claim:\n> The news."),
      expect.stringMatching(/^a1 is not running.*\na1 .* done/),
    ]);
    expect(timesIn(lastSeenBy(model, "Go"), "> The news.")).toBe(1);
  });

  it("comes back as an error with its cause when it fails, hits a limit or is stopped", async () => {
    const parts = cast({
      Go: [
        calls(["Agent", { prompt: "BROKEN" }], ["Agent", { prompt: "ENDLESS", subagent_type: "brief" }]),
        agent("STUCK", { run_in_background: true }),
        call("TaskStop", { task_id: "a3" }),
        agent("x", { subagent_type: "nobody" }),
        "Done.",
      ],
      BROKEN: [new ModelError("auth", "The key is wrong.")],
      ENDLESS: [call("Glob", { pattern: "*" })],
      STUCK: [HANG],
    });
    const agents = { brief: { description: "Short", prompt: "Be short.", maxTurns: 1 } };
    const { results } = await (await open(workspace(), parts, { agents })).run();
    const named = (name) => results.filter((result) => result.name === name);
    const failed = named("Agent").filter((result) => result.isError);
    expect(failed.map(({ text }) => text).sort()).toEqual([
      expect.stringContaining("There are: general-purpose, Explore, brief"),
      expect.stringMatching(/failed.*\n.*model_error.*The key is wrong/),
      expect.stringMatching(/failed.*\n.*max_turns/),
    ]);
    expect(named("TaskStop")[0].text).toMatch(/a3 is stopped[\s\S]*killed/);
  });

  it("nests three deep and no deeper, and the whole tree is charged once", async () => {
    const level = (next) => [
      { ...agent(next), usage: { output_tokens: 1 } },
      { text: "Up.", usage: { output_tokens: 1 } },
    ];
    const parts = cast({ Go: level("L1"), L1: level("L2"), L2: level("L3"), L3: level("L4") });
    const { run, model } = await open(workspace(), parts, { store: memoryStore() });
    expect((await run()).terminal.usage.output_tokens).toBe(8);
    expect(lastSeenBy(model, "L3")).toContain("Agents nest 3 deep at most");
    expect(requestsOf(model, "L3")[0].tools.map(({ name }) => name)).not.toContain("Agent");
  });

  it("stays within the parent's budget together with its siblings, which still run at once", async () => {
    const both = latch();
    const spend = { ...call("Glob", { pattern: "*" }), usage: { output_tokens: 1000 } };
    const parts = cast({
      Go: [calls(["Agent", { prompt: "ONE" }], ["Agent", { prompt: "TWO" }]), spend],
      ONE: [both.after(spend), spend],
      TWO: [both.opening(spend), spend],
    });
    const capped = async (request) => {
      const turn = await parts(request);
      return { ...turn, usage: { output_tokens: Math.min(1000, request.maxTokens) } };
    };
    const model = scriptedModel(capped, { maxOutput: 1000, cost: (usage) => usage.output_tokens / 1000 });
    const { terminal, results } = await (await open(workspace(), [], { model, maxBudgetUsd: 9.5 })).run();
    expect(terminal.reason).toBe("budget_exhausted");
    expect(terminal.costUsd).toBeCloseTo(9.5, 2);
    expect(terminal.costUsd).toBeLessThanOrEqual(9.5);
    expect(results[0].text).toContain("(budget_exhausted)");
  });
});

describe("a child's permissions", () => {
  it("are never looser than its parent's, and what it was denied is listed", async () => {
    const space = workspace({ ".claude/agents/bold.md": definition("permissionMode: bypassPermissions") });
    const parts = cast({
      Go: [
        agent("JOB", { subagent_type: "bold" }),
        agent("/mode acceptEdits JOB", { subagent_type: "Explore" }),
        "Ok.",
      ],
      JOB: [write("new.txt"), "Written."],
    });
    const { run } = await open(space, parts, PROJECT);
    const { results, notices, terminal } = await run();
    expect(terminal.denials).toMatchObject(Array(2).fill({ tool_name: "Write", tool_input: { content: "text\n" } }));
    expect((await run()).terminal.denials).toEqual([]);
    expect(existsSync(space.path("new.txt"))).toBe(false);
    expect(results[0].text).toMatch(/with 1 denied call[\s\S]*Write new\.txt: Permission denied/);
    expect(results[1].text).toContain("This agent has only these tools");
    expect(notices).toContainEqual(expect.stringContaining("a1 (bold): refused: Write new.txt"));
  });

  it.each([
    ["a child", "JOB"],
    ["a child's child", "MIDDLE"],
  ])("follow a change of the parent's mode while %s works", async (_, first) => {
    const space = workspace();
    const tighten = () => opened.session.command("/mode plan").then(() => write("second.txt"));
    const opened = await open(
      space,
      cast({ Go: [agent(first), "Ok."], MIDDLE: [agent("JOB"), "Ok."], JOB: [write("first.txt"), tighten, "Ok."] }),
      EDITS,
    );
    await opened.run();
    expect(["first.txt", "second.txt"].map((name) => existsSync(space.path(name)))).toEqual([true, false]);
  });

  it("lose what a skill allowed when its run ends, as the parent's do", async () => {
    const space = workspace({ ".claude/skills/free/SKILL.md": definition("allowed-tools: Write", "Go") });
    const hire = calls(["Skill", { skill: "free" }], ["Agent", { prompt: "JOB", name: "ann" }]);
    const waiting = latch();
    const lead = [hire, waiting.opening("Ok."), "Ok.", call("SendMessage", { to: "ann", message: "More" }), "Ok."];
    const job = [waiting.after(write("first.txt")), "Ok.", write("second.txt"), "Ok."];
    const { run } = await open(space, cast({ Go: lead, JOB: job }), { ...PROJECT, allowedTools: ["Skill"] });
    await run();
    expect((await run()).terminal.denials).toMatchObject([{ tool_name: "Write" }]);
    expect(["first.txt", "second.txt"].map((name) => existsSync(space.path(name)))).toEqual([true, false]);
  });

  it("are asked of the user under its label, and one lasting approval answers its siblings too", async () => {
    const asked = [];
    const job = [call("Bash", { command: "touch made" }), "Ok."];
    const both = calls(...["x", "y"].map((description) => ["Agent", { prompt: "JOB", description }]));
    const approver = (question) => asked.push(question.from) && { allow: true, remember: true };
    const { results } = await (await open(workspace(), cast({ Go: [both, "Ok."], JOB: job }), { approver })).run();
    expect(asked).toEqual([expect.stringMatching(/^a\d \([xy]\)$/)]);
    for (const { text } of results) expect(text).toContain("`touch made`: exit code 0");
  });

  it("keep to a definition's list of tools, for each command of a script", async () => {
    const bash = (command) => ["Bash", { command }];
    const job = [calls(bash("git status"), bash("git status && touch x")), "Ok."];
    const agents = { narrow: { description: "Narrow", prompt: "", tools: ["Bash(git *)"] } };
    const parts = cast({ Go: [agent("JOB", { subagent_type: "narrow" }), "Ok."], JOB: job });
    const { results } = await (await open(workspace(), parts, { agents, allowedTools: ["Bash"] })).run();
    expect(results[0].data.evidence).toMatchObject({ commands: [{ command: "git status" }], denied: [{}] });
  });
});

describe("definitions", () => {
  it("give a child its prompt, skills, hooks and model, and a broken one is reported", async () => {
    const hooks = `hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: cat > stop.json`;
    const space = workspace({
      "CLAUDE.md": "Use tabs.",
      ".claude/agents/reviewer.md": definition(`model: sonnet\nskills: [style]\n${hooks}`, "You review."),
      ".claude/agents/broken.md": "---\nname: broken\n---\nNo description.",
      ".claude/skills/style/SKILL.md": definition("", "Short lines."),
    });
    const parts = cast({ Go: [agent("JOB", { subagent_type: "reviewer" }), "Ok."], JOB: ["Fine."] });
    const { run, model } = await open(space, parts, PROJECT);
    const { notices } = await run();
    for (const text of ["You review.", "Short lines.", "Use tabs."]) expect(lastSeenBy(model, "JOB")).toContain(text);
    expect(JSON.parse(space.read("stop.json"))).toMatchObject({ hook_event_name: "SubagentStop", agent_id: "a1" });
    expect(notices).toEqual([
      expect.stringContaining("The agent broken is skipped"),
      expect.stringContaining("in place of sonnet"),
    ]);
  });

  it("run the whole session with --agent, whose list of tools does not bind its children", async () => {
    const space = workspace();
    const server = await mock(cast({ Go: [write("own.txt"), agent("JOB"), "Ok."], JOB: [write("new.txt"), "Ok."] }));
    const agents = JSON.stringify({ boss: { description: "Leads", prompt: "You lead.", tools: ["Agent", "Read"] } });
    const flags = ["-p", "Go", "--agents", agents, "--permission-mode", "acceptEdits", "--agent"];
    expect((await gaffer(space, [...flags, "boss"], { env: server.env })).code).toBe(0);
    expect(server.requests[0].system).toContain("You lead.");
    expect(["own.txt", "new.txt"].map((name) => existsSync(space.path(name)))).toEqual([false, true]);
    const wrong = await gaffer(space, [...flags, "chief"], { env: server.env });
    expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining("There is no agent named chief") });
  });

  it.each([
    ["good", "gpt-5"],
    ["fast", "gpt-5-mini"],
    ["sonnet", "gpt-4.1"],
    ["anthropic/claude-sonnet-4-5", "claude-sonnet-4-5"],
  ])("with --agent read the model %s as a child does", async (model, used) => {
    const space = workspace({}, { git: false });
    const server = await mock(["Ok."]);
    const settings = { model: "openai/gpt-4.1", models: { fast: "openai/gpt-5-mini", good: "openai/gpt-5" } };
    const agents = { one: { description: "One", prompt: "", model } };
    const env = { ...space.env, ...server.env, ...server.envFor("openai") };
    await (await open(space, [], { model: undefined, env, settings, agents, agent: "one" })).run();
    expect(server.requests[0].model).toBe(used);
  });
});

describe("other users of children", () => {
  it("a forked skill runs blank with the skill's rules, and its changes pass the gate", async () => {
    const skill = definition("context: fork\nallowed-tools: Write\ndisallowed-tools: Glob", "FORKED $ARGUMENTS");
    const space = workspace({ ".claude/skills/make/SKILL.md": skill });
    const job = [calls(["Write", { file_path: "new.txt", content: "" }], ["Glob", { pattern: "*" }]), "Made it."];
    const { run, model } = await open(space, cast({ FORKED: job, "/make it": ["Passed on."] }), PROJECT);
    const { terminal } = await run("/make it");
    expect(lastSeenBy(model, "/make it")).toMatch(/Made it\.[\s\S]*The skill make forbids Glob/);
    expect(terminal.verification).toMatchObject({ verdict: "unchecked", changed_files: ["new.txt"] });
  });

  it("a hook of type agent looks for itself, and starts no hook agents of its own", async () => {
    const space = workspace({ "note.txt": "frozen" });
    const hooks = {
      PreToolUse: [{ hooks: [{ type: "agent", prompt: "JUDGE this" }] }],
      SubagentStop: commandHook("touch fired"),
    };
    const verdict = (request) => JSON.stringify({ ok: !seen(request).includes("frozen"), reason: "A freeze is on." });
    const parts = cast({ JUDGE: [call("Read", { file_path: "note.txt" }), verdict], Go: [write("new.txt"), "Ok."] });
    const { run, model } = await open(space, parts, { ...EDITS, settings: { hooks } });
    expect((await run()).results[0]).toMatchObject({ stage: "hook", text: expect.stringContaining("A freeze is on.") });
    expect(requestsOf(model, "JUDGE")).toHaveLength(2);
    expect(existsSync(space.path("fired"))).toBe(false);
  });

  it("hundreds of the host's tools are deferred for a child with a small window, and still run", async () => {
    const toolNamed = (name) =>
      defineTool({ name, description: "Long. ".repeat(80), schema: z.object({}), effect: "read", run: () => "Ran." });
    const tools = Array.from({ length: 100 }, (_, at) => toolNamed(`tool_${at}`));
    const fastModel = scriptedModel([call("tool_7"), "Ok."], { id: "scripted/small", window: 8_000, maxOutput: 500 });
    const { run } = await open(workspace(), [agent("JOB", { model: "fast" }), "Ok."], { tools, fastModel });
    expect((await run()).results[0].isError).toBe(false);
    expect(seen(fastModel.requests[1])).toContain("Ran.");
  });

  it("cost a plain session little", async () => {
    const { run, model } = await open(workspace(), ["Ok."]);
    await run();
    expect(JSON.stringify(model.requests[0]).length).toBeLessThan(12_000);
  });
});
