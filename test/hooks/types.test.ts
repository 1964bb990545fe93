import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { memoryStore } from "../../src/core/log/log.ts";
import { openSession } from "../../src/core/session.ts";
import { createProcesses } from "../../src/platform/process/spawn.ts";
import { temporaryState } from "../../src/platform/state/state.ts";
import { hooksPart } from "../../src/sdk/parts/hooks.ts";
import { scriptedModel } from "../../src/testing/scripted-model.ts";
import { call, run, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { command, on, specific, withHooks } from "./support.ts";

async function serve(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}/gate`;
}

/** A session with no other feature, and the links that features would use. */
async function alone(hooks, script = [], services = {}) {
  const { cwd, env } = workspace({}, { git: false });
  const processes = createProcesses(env);
  const config = await loadConfig({ settings: { hooks } }, env, cwd);
  const model = scriptedModel(script);
  const extensions = await hooksPart({
    options: {},
    config,
    env,
    state: temporaryState(env),
    processesFor: () => processes,
    services,
    models: { resolve: () => model },
  });
  const session = openSession({ sessionId: "s", cwd, store: memoryStore(), model: () => model, extensions });
  onTestFinished(() => session.close().then(processes.close));
  return { services, session };
}

test("an HTTP hook gets the payload and only the listed variables, and its answer decides", async () => {
  const received = [];
  const url = await serve(async (request, response) => {
    received.push({ key: request.headers["x-key"], body: await json(request) });
    response.end(JSON.stringify(specific({ permissionDecision: "deny", permissionDecisionReason: "Policy" })));
  });
  const hook = {
    type: "http",
    url: `${url}?token=hidden`,
    headers: { "x-key": "$LISTED/$HOME" },
    allowedEnvVars: ["LISTED"],
  };
  const session = await withHooks(on("PreToolUse", hook), [call("Act"), "Done"], {
    settings: { env: { LISTED: "a" } },
  });
  expect((await session.run()).results[0].text).toBe(`PreToolUse:Act hook [${url}]: Policy`);
  expect(received).toMatchObject([{ key: "a/", body: { tool_name: "Act" } }]);
});

test.each([
  [(_, response) => response.writeHead(500).end(), 5, "HTTP status 500"],
  [(_, response) => response.write("{"), 0.1, "timed out"],
])("an HTTP hook that fails is shown, and the call goes ahead", async (handle, timeout, shown) => {
  const session = await withHooks(on("PreToolUse", { type: "http", url: await serve(handle), timeout }), [
    call("Act"),
    "Done",
  ]);
  expect((await session.run()).notices).toEqual([expect.stringContaining(shown)]);
  expect(session.ran).toEqual(["it"]);
});

test("a prompt hook has a model judge the payload", async () => {
  const script = [
    "It costs $& more",
    'No.\n```json\n{"ok": false, "reason": "No tests"}\n```',
    "Tested",
    '{"ok": true}',
  ];
  const session = await withHooks(on("Stop", { type: "prompt", prompt: "Is it tested? $ARGUMENTS" }), script);
  expect((await session.run()).terminal).toMatchObject({ reason: "completed", text: "Tested" });
  expect(seen(session.model.requests[1])).toMatch(/Is it tested\? \{.*It costs \$& more/);
  expect(seen(session.model.requests[2])).toContain("No tests");
});

test("a condition that is judged impossible ends the run at once, unsatisfied", async () => {
  const script = ["Done", '{"ok": false, "reason": "No database", "impossible": true}'];
  const session = await withHooks(on("Stop", { type: "prompt", prompt: "Migrated?" }), script);
  expect((await session.run()).terminal.reason).toBe("unsatisfied");
});

test("an agent hook runs as a child, and is reported where none can be started", async () => {
  const hooks = on("TaskCompleted", { type: "agent", prompt: "Check it" });
  const delegate = async (brief) => JSON.stringify({ ok: false, reason: /"task_id":"(\d)"/.exec(brief)[1] });
  const { services } = await alone(hooks, [], { delegate });
  expect((await services.fireHook("TaskCompleted", { task_id: "7" })).block).toMatch(/: 7$/);
  const { session } = await alone(hooks, ["Done"]);
  expect((await run(session, "Go")).notices).toEqual([expect.stringContaining("type agent cannot run")]);
});

test.each([
  ["PreCompact", "echo Keep the API", { output: ["Keep the API"] }],
  ["PreCompact", "echo No >&2; exit 2", { output: [], block: expect.stringContaining(": No") }],
  ["PostCompact", "exit 2", { output: [] }],
  ["TeammateIdle", "exit 2", { output: [], block: expect.any(String) }],
  ["WorktreeCreate", "echo /trees/a", { output: ["/trees/a"] }],
  ["WorktreeCreate", "exit 1", { output: [], block: expect.stringContaining("exit code 1") }],
])("%s with a hook added to a session that had none: %s", async (event, script, outcome) => {
  const { services } = await alone(undefined);
  services.addHooks({ scope: "user", path: "SKILL.md", hooks: on(event, command(script)) });
  expect(await services.fireHook(event, {})).toEqual(outcome);
});

test("a plugin's hook is told of its root, and runs apart from the same command elsewhere", async () => {
  const hooks = on("PreCompact", command('echo "at $CLAUDE_PLUGIN_ROOT"'));
  const { services, session } = await alone(hooks);
  services.addHooks({
    scope: "plugin",
    path: "p",
    hooks,
    plugin: { name: "p", root: "/p", dataDir: `${session.cwd}/data` },
  });
  expect((await services.fireHook("PreCompact", {})).output).toEqual(["at", "at /p"]);
});
