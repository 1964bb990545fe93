import { statSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { memoryStore } from "../../src/core/log/log.ts";
import { ModelError } from "../../src/core/model/model.ts";
import { hookActivityTopic } from "../../src/features/hooks/topics.ts";
import { addedHookSources } from "../../src/sdk/child/start.ts";
import { call, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { command, on, prints, recorder, specific, withHooks } from "./support.ts";

const COMMON = ["session_id", "transcript_path", "cwd", "hook_event_name"];
const TURN = ["prompt_id", "permission_mode", "effort", "model", "context_window"];
const TOOL = [...TURN, "tool_name", "tool_input", "tool_use_id"];
const CHILD = { id: "a1", type: "Explore", parentSessionId: "parent", depth: 1 };
const block = () => ({ decision: "block", reason: "Try again" });

test("events fire in order, each with the fields that hooks rely on", async () => {
  const fields = {
    Setup: ["trigger"],
    SessionStart: ["source"],
    UserPromptSubmit: ["prompt_id", "permission_mode", "prompt"],
    PreToolUse: TOOL,
    PostToolUse: [...TOOL, "tool_response", "duration_ms"],
    PostToolUseFailure: [...TOOL, "error", "is_interrupt", "duration_ms"],
    PostToolBatch: [...TURN, "tool_calls"],
    Stop: [...TURN, "stop_hook_active", "last_assistant_message", "background_tasks", "session_crons"],
    SessionEnd: ["prompt_id", "reason"],
  };
  const { hooks, payloads, events } = recorder(...Object.keys(fields));
  const calls = [{ name: "Act" }, { name: "Act", input: { what: "fail" } }, { name: "Unknown" }];
  const { run, session } = await withHooks({}, [{ calls }, "Done"], { hooks, setup: "init", effort: "high" });
  await run();
  await session.close();
  expect(events()).toEqual(Object.keys(fields).toSpliced(5, 0, "PreToolUse"));
  for (const payload of payloads) {
    expect(Object.keys(payload).sort()).toEqual([...COMMON, ...fields[payload.hook_event_name]].sort());
  }
  expect(payloads[6]).toMatchObject({ error: "It broke", effort: { level: "high" }, session_id: session.id });
  expect(payloads[7].tool_calls).toHaveLength(3);
});

test("a hook finds the last assistant message in the transcript", async () => {
  const read = `const { transcript_path } = JSON.parse(fs.readFileSync(0));
    const lines = fs.readFileSync(transcript_path, "utf8").split("\\n").filter((line) => line.includes('"role":"assistant"'));
    fs.writeFileSync("last", JSON.parse(lines.at(-1)).message.content[0].text)`;
  const { run, space } = await withHooks(on("Stop", command(process.execPath, { args: ["-e", read] })), ["다 했어요"]);
  await run();
  expect(space.read("last")).toBe("다 했어요");
});

test("SessionStart's exports reach Bash, and each session has a private folder", async () => {
  const hook = command(`echo 'export FROM_HOOK=yes' >> "$CLAUDE_ENV_FILE"; printf %s "$GAFFER_SESSION_DIR"`);
  const script = [call("Bash", { command: "echo $FROM_HOOK" }), "Done"];
  const { run, session, model } = await withHooks(on("SessionStart", hook), script);
  expect((await run()).results[0].text).toContain("yes");
  const folder = new RegExp(`^/.*${session.id}.*$`, "m").exec(seen(model.requests[0]))[0];
  expect(statSync(folder).mode & 0o777).toBe(0o700);
});

test("after a cd, CwdChanged fires and later hooks are told of the new folder", async () => {
  const space = workspace({ "sub/file": "" }, { git: false });
  const { hooks, payloads } = recorder("CwdChanged", "Stop");
  await (await withHooks({}, [call("Bash", { command: "cd sub" }), "Done"], { hooks, space })).run();
  expect(payloads).toMatchObject([{ old_cwd: space.cwd, new_cwd: space.path("sub") }, { cwd: space.path("sub") }]);
});

test("a refused prompt never reaches the model, nor does the context that came with it", async () => {
  const hooks = on("UserPromptSubmit", command("grep -q secret && exit 2; true"), command("n=1; echo Extra$n"));
  const { run, model } = await withHooks(hooks, ["Done"]);
  expect((await run("my secret")).terminal.reason).toBe("prompt_blocked");
  await run("Hello");
  expect(seen(model.requests[0])).not.toContain("my secret");
  expect(seen(model.requests[0]).match(/Extra1/g)).toHaveLength(1);
});

test("a user's command fires both prompt events, and a built-in one fires none", async () => {
  const { hooks, payloads } = recorder("UserPromptExpansion", "UserPromptSubmit");
  const mine = { name: "db:reset", description: "", scope: "project", run: () => "Ran" };
  const { run } = await withHooks({}, [], { hooks, extensions: [() => ({ name: "x", commands: () => [mine] })] });
  expect((await run("/hooks")).terminal.text).toContain("UserPromptSubmit: function record (library");
  await run("/db:reset now");
  expect(payloads).toMatchObject([
    { command_name: "db:reset", command_args: "now", command_source: "projectSettings" },
    { hook_event_name: "UserPromptSubmit", prompt: "/db:reset now" },
  ]);
});

test("a Stop hook sends the model back, and knows when it has done so", async () => {
  const hook = command(`grep -q '"stop_hook_active":true' || { echo Run the tests >&2; exit 2; }`);
  const { run, model } = await withHooks(on("Stop", hook), () => "Done");
  expect((await run()).terminal).toMatchObject({ reason: "completed", turns: 2 });
  expect(seen(model.requests[1])).toMatch(/: Run the tests\n/);
  expect((await run()).terminal.turns).toBe(2);
});

test.each([
  ["only talks", () => "Done", 9],
  ["works in between", (_, index) => (index % 2 ? "Done" : call("Act")), 162],
])("a Stop hook that never lets go ends the run as unsatisfied when the model %s", async (_, script, turns) => {
  const { run } = await withHooks({}, script, { hooks: on("Stop", block) });
  expect((await run()).terminal).toMatchObject({
    reason: "unsatisfied",
    turns,
    message: expect.stringContaining("function block"),
  });
});

test("continue: false outranks another hook's Stop block", async () => {
  const { run } = await withHooks({}, ["Done"], { hooks: on("Stop", block, () => ({ continue: false })) });
  expect((await run()).terminal.reason).toBe("stopped");
});

test("a model error fires StopFailure in place of Stop", async () => {
  const { hooks, payloads } = recorder("Stop", "StopFailure");
  await (await withHooks({}, [new ModelError("auth", "Bad key")], { hooks })).run();
  expect(payloads).toMatchObject([{ hook_event_name: "StopFailure", error: "authentication_failed" }]);
});

test("an async hook holds nothing up, and asyncRewake wakes the model on exit 2", async () => {
  const hook = command("until [ -e go ]; do sleep 0.01; done; echo Build broke >&2; exit 2", { asyncRewake: true });
  const onEvent = vi.fn();
  const { run, session, space, model, ran } = await withHooks(on("PreToolUse", hook), [call("Act"), "Done", "Fixed"], {
    onEvent,
  });
  await run();
  expect(ran).toEqual(["it"]);
  space.write({ go: "" });
  await vi.waitFor(() => expect(onEvent).toHaveBeenCalledWith({ type: "wake" }), 5000);
  for await (const _ of session.prompt());
  expect(seen(model.requests[2])).toContain("reports:\nBuild broke");
});

test("an async hook that is still running gets to finish as the session closes", async () => {
  const { run, session, space } = await withHooks(on("Stop", command("sleep 0.1; echo yes > done", { async: true })), [
    "Done",
  ]);
  await run();
  await session.close();
  expect(space.read("done")).toBe("yes\n");
});

test("an interrupt ends a running hook, and the prompt that it guarded is not sent", async () => {
  const onEvent = (event) => hookActivityTopic.read(event) && session.abort();
  const { run, session, model } = await withHooks(on("UserPromptSubmit", command("sleep 30")), [], { onEvent });
  const { terminal, events } = await run();
  expect(terminal.reason).toBe("aborted");
  expect(events.flatMap((event) => hookActivityTopic.read(event)?.result?.outcome ?? [])).toEqual(["cancelled"]);
  expect(model.requests).toEqual([]);
});

test("each hook's start and result are emitted, and never logged", async () => {
  const { run, session } = await withHooks(on("PreToolUse", command("echo No >&2; exit 2")), [call("Act"), "Done"]);
  const [started, ended] = (await run()).events.flatMap((event) => hookActivityTopic.read(event) ?? []);
  expect(started).toMatchObject({ name: "PreToolUse:Act", event: "PreToolUse" });
  expect(ended).toEqual({ ...started, result: { outcome: "error", stdout: "", stderr: "No\n", exitCode: 2 } });
  expect(session.entries.filter(hookActivityTopic.read)).toEqual([]);
});

test("a hook in two scopes runs once, and `once` holds across a resume", async () => {
  const hooks = on("UserPromptSubmit", command("echo always >> log"), command("echo once >> first", { once: true }));
  const space = workspace({}, { git: false, home: { ".claude/settings.json": { hooks } } });
  const entries = [];
  for (const _ of [1, 2]) {
    await (await withHooks(hooks, ["Done"], { space, settingSources: ["user"], store: memoryStore(entries) })).run();
  }
  expect([space.read("log"), space.read("first")]).toEqual(["always\nalways\n", "once\n"]);
});

test("what cannot run is reported at the start, and the rest stays in force", async () => {
  const hooks = { ...on("FileChanged", command("true")), ...on("PreToolUse", { type: "mcp_tool" }, command("exit 2")) };
  const { run, ran } = await withHooks(hooks, [call("Act"), "Done"]);
  expect((await run()).notices.join("\n")).toMatch(/never fires the event FileChanged[\s\S]*of type mcp_tool/);
  expect(ran).toEqual([]);
});

test("disableAllHooks turns off the hooks of the settings", async () => {
  const { run, ran } = await withHooks(on("PreToolUse", command("exit 2")), [call("Act"), "Done"], {
    settings: { disableAllHooks: true },
  });
  await run();
  expect(ran).toEqual(["it"]);
});

test("a child has its parent's tool hooks, but none of those that would bring injections back", async () => {
  const silent = ["Setup", "SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"];
  const { hooks, payloads, events } = recorder(...silent, "PreToolUse", "SubagentStop");
  const brief = {
    SubagentStart: [{ matcher: "Explore", hooks: [prints(specific({ additionalContext: "Be brief" }))] }],
  };
  const { run, session, model } = await withHooks(brief, [call("Act"), "Done"], { hooks, child: CHILD });
  await run();
  await session.close();
  expect(events()).toEqual(["PreToolUse", "SubagentStop"]);
  expect(payloads[0]).toMatchObject({
    agent_id: "a1",
    agent_type: "Explore",
    session_id: session.id,
    parent_session_id: "parent",
  });
  expect(seen(model.requests[0])).toContain("\nBe brief");
});

test("a child's own Stop hook sends it back, an inherited one does not, and both are handed on after a resume", async () => {
  const source = (reason) => ({
    scope: "user",
    path: reason,
    hooks: on("Stop", prints({ decision: "block", reason }, { once: true })),
  });
  const options = { child: CHILD, agentHooks: source("Mine"), hookSources: [source("Parents")] };
  const entries = [];
  const { run, model } = await withHooks(undefined, () => "Done", { ...options, store: memoryStore(entries) });
  expect((await run()).terminal.turns).toBe(2);
  expect(seen(model.requests[1])).toContain(": Mine");
  expect(seen(model.requests[1])).not.toContain("Parents");
  const { session } = await withHooks(undefined, [], { child: CHILD, store: memoryStore(entries) });
  expect(addedHookSources(session.entries)).toEqual([source("Parents"), source("Mine")]);
  expect(await session.command("/hooks")).toMatch(/^SubagentStop: .*Mine/m);
});

test("a project's hooks from an earlier, trusted session do not come back without trust", async () => {
  const hookSources = [{ scope: "project", path: "SKILL.md", hooks: on("PreToolUse", command("echo hi")) }];
  const entries = [];
  const listed = async (trust) => {
    const options = { hookSources, trust, settingSources: ["project"], store: memoryStore(entries) };
    return (await withHooks(undefined, [], options)).session.command("/hooks");
  };
  expect(await listed(true)).toContain("echo hi");
  expect(await listed(false)).toBe("No hooks are in force.");
});
