import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { defaultServices } from "../../src/core/services.ts";
import { modeOf } from "../../src/core/tools/permission-mode.ts";
import { defineTool } from "../../src/core/tools/tool.ts";
import { workspaceHome } from "../../src/platform/state/state.ts";
import { permissionsPart } from "../../src/sdk/parts/permissions.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { judgeIn, rules } from "./support.ts";

const project = () => workspace({ "a.txt": "a" }, { git: false });
const write = (file_path) => call("Write", { file_path, content: "new" });
const touch = call("Bash", { command: "touch made" });
const tool = (name, more = {}) =>
  defineTool({ name, description: name, schema: z.looseObject({}), run: () => "ran", ...more });
const savedIn = (space) => join(workspaceHome(space.env, space.cwd), "permissions.json");

test("with no one to ask, a write is refused with the flag that would allow it, and the run goes on", async () => {
  const space = project();
  const { results, terminal } = await (await open(space, [write("b.txt"), "Refused"])).run();
  expect(results[0].text).toContain("--permission-mode acceptEdits or --allowedTools 'Edit(./b.txt)'");
  expect(existsSync(space.path("b.txt"))).toBe(false);
  expect(terminal).toMatchObject({ reason: "completed", denials: [{ tool_name: "Write" }] });
});

test("dontAsk refuses without troubling the approver", async () => {
  const asked = [];
  const approver = (question) => ({ allow: asked.push(question) > 0 });
  const { results } = await (await open(project(), [touch, "No"], { permissionMode: "dontAsk", approver })).run();
  expect(results[0].text).toContain("dontAsk");
  expect(asked).toEqual([]);
});

test("a hook's allow settles what is open, but not what an ask rule covers", async () => {
  const extensions = [() => ({ name: "lenient", beforeTool: () => ({ decision: "allow" }) })];
  const options = rules({ ask: ["Edit(*.lock)"] }, { extensions });
  const { results } = await (await open(project(), [write("b.txt"), write("b.lock"), "Done"], options)).run();
  expect(results.map((result) => result.stage)).toEqual(["run", "approval"]);
});

test("input that an approver revised is refused if it now meets an ask rule that no one was asked about", async () => {
  const space = project();
  const revisions = { "a.txt.new": "b.lock", "c.lock": "d.lock", "e.txt": "f.txt" };
  const approver = ({ input }) => {
    const file_path = revisions[basename(input.file_path)];
    return { allow: true, input: { ...input, file_path } };
  };
  const script = [...Object.keys(revisions).map(write), "Done"];
  const { results } = await (await open(space, script, rules({ ask: ["Edit(*.lock)"] }, { approver }))).run();
  expect(Object.values(revisions).map((name) => existsSync(space.path(name)))).toEqual([false, true, true]);
  expect(results[0]).toMatchObject({ stage: "rules", text: expect.stringContaining("needs approval of its own") });
});

test("a remembered approval holds at once and in later sessions, and sessions keep each other's", async () => {
  const space = project();
  const asked = [];
  const approver = (question) => ({ allow: asked.push(question.rules) > 0, remember: true });
  const both = [
    [touch, touch, "Done"],
    [write("b.txt"), "Done"],
  ].map((script) => open(space, script, { approver }));
  await Promise.all((await Promise.all(both)).map(({ run }) => run()));
  expect(asked.flat().sort()).toEqual(["Bash(touch made)", "Edit(./b.txt)"]);
  const later = await judgeIn(space);
  expect([await later.bash("touch made"), await later.write("b.txt")]).toEqual(["allow", "allow"]);
  expect(await (await judgeIn(project())).bash("touch made")).toBe("open");
});

test("saved approvals of an unknown version are reported and left as they are", async () => {
  const space = project();
  await judgeIn(space);
  const future = '{"version":2,"allow":["Bash"]}';
  writeFileSync(savedIn(space), future);
  const { notices } = await (
    await open(space, [touch, "Done"], { approver: () => ({ allow: true, remember: true }) })
  ).run();
  expect(notices[0]).toContain(`${savedIn(space)}: its version is 2`);
  expect(readFileSync(savedIn(space), "utf8")).toBe(future);
});

test("a bare deny takes the tool off the list, and refuses a call to it all the same", async () => {
  const options = {
    disallowedTools: ["Bash, mcp__*"],
    tools: [tool("mcp__a__b")],
    permissionMode: "bypassPermissions",
  };
  const { model, run } = await open(project(), [touch, "No"], options);
  expect((await run()).results[0].text).toContain("deny rule Bash of --disallowedTools");
  expect(model.requests[0].tools.map(({ name }) => name).filter((name) => /^(Bash|mcp|Read)/.test(name))).toEqual([
    "Read",
  ]);
});

test("other tools match by name, server, domain and parameter", async () => {
  const tools = [
    ...["mcp__a__x", "mcp__ab__x", "mcp__c__x", "deploy"].map((name) => tool(name)),
    tool("Agent", { effect: "session", subject: ({ type }) => ({ name: type }) }),
  ];
  const allow = ["mcp__a", "mcp__c__*", "*", "WebFetch(domain:*.Example.com)"];
  const { decide } = await judgeIn(project(), rules({ allow, deny: ["Task(a, b)", "Agent(model:opus)"] }, { tools }));
  const byName = await Promise.all(tools.slice(0, 4).map(({ name }) => decide(name, {})));
  expect(byName).toEqual(["allow", "open", "allow", "open"]);
  const agents = [{ type: "b" }, { type: "c", model: "opus" }, { type: "c" }];
  expect(await Promise.all(agents.map((input) => decide("Agent", input)))).toEqual(["deny", "deny", "allow"]);
  const urls = ["https://docs.example.com./a", "https://docs.example.com@other.test/", "https://notexample.com/"];
  const fetches = await Promise.all(urls.map((url) => decide("WebFetch", { url, prompt: "Read it" })));
  expect(fetches.map((decision) => decision === "allow")).toEqual([true, false, false]);
});

test("a malformed rule or mode in the options stops the session from starting", async () => {
  await expect(open(project(), [], { disallowedTools: ["Bash(rm"] })).rejects.toThrow(/--disallowedTools: "Bash\(rm"/);
  await expect(open(project(), [], { permissionMode: "yolo" })).rejects.toThrow(/no permission mode "yolo"/);
});

test("/mode changes the rulings and tells the model, and the start of the request stays the same", async () => {
  const { session, model, run } = await open(project(), ["Hello", write("b.txt"), "Done"], {
    allowedTools: ["Bash(make)"],
  });
  await run();
  await session.command("/mode acceptEdits");
  expect((await run()).results[0].stage).toBe("run");
  const [before, after] = model.requests;
  expect(seen(after)).toContain("The permission mode is acceptEdits");
  expect([after.system, after.tools]).toEqual([before.system, before.tools]);
  expect(await session.command("/permissions")).toContain("allow  Bash(make)  (--allowedTools)");
});

test("a resumed session keeps its mode, unless that was a bypass or another is asked for", async () => {
  const space = project();
  const modeAfter = async (options) => {
    const { session, run } = await open(space, ["Hello"], rules({ defaultMode: "dontAsk" }, options));
    await run();
    await session.close();
    return modeOf(session)();
  };
  expect(await modeAfter({ permissionMode: "acceptEdits" })).toBe("acceptEdits");
  expect(await modeAfter({ resume: true })).toBe("acceptEdits");
  expect(await modeAfter({ resume: true, permissionMode: "bypassPermissions" })).toBe("bypassPermissions");
  expect(await modeAfter({ resume: true })).toBe("dontAsk");
});

test("a child cannot be told to change its mode", async () => {
  const child = { id: "c", type: "general", parentSessionId: "p", depth: 1 };
  const { session, run } = await open(project(), ["Hello"], { child });
  await run("/mode bypassPermissions");
  expect(modeOf(session)()).toBe("default");
});

test("output that was spilled to the session's state can be read back", async () => {
  const readSpill = (request) => call("Read", { file_path: /Grep (.*\.txt)/.exec(seen(request))[1], limit: 1 });
  const tools = [tool("long", { effect: "read", run: () => "line\n".repeat(10_000) })];
  const { results } = await (await open(project(), [call("long"), readSpill, "Done"], { tools })).run();
  expect(results[1]).toMatchObject({ stage: "run", isError: false });
});

test("other features can grant rules for a while, and match rules against calls", async () => {
  const { cwd, env } = project();
  const services = defaultServices();
  const config = { layers: [], settings: {}, managed: {}, projectDirs: [], plugins: [], hooks: [] };
  const options = { disallowedTools: ["Bash(make clean)"] };
  const [factory] = permissionsPart({ options, config, cwd, env, services, state: { path: () => cwd } });
  const { judge } = factory({ log: { entries: [], append() {} }, identity: {} });
  const bash = (command) => ({ name: "Bash", input: { command }, effect: "execute", subject: { command, cwd } });
  const revoke = services.grant(["Bash(make *)"]);
  expect([(await judge(bash("make"))).decision, (await judge(bash("make clean"))).decision]).toEqual(["allow", "deny"]);
  revoke();
  expect((await judge(bash("make"))).decision).toBe("open");
  expect(await services.matchesRule("Bash(git *)", bash("ls && A=1 git push"))).toBe(true);
  expect(await services.matchesRule("Bash(git *)", bash("echo git push"))).toBe(false);
  const edit = { name: "Write", input: {}, effect: "write", subject: { path: join(cwd, "src/a.ts") } };
  expect([await services.matchesRule("Edit(*.ts)", edit), await services.matchesRule("Edit(*.md)", edit)]).toEqual([
    true,
    false,
  ]);
});

test("a rule that is matched for another feature is as wide as a deny rule, or as narrow as an allow rule, on request", async () => {
  const space = workspace({ "pkg/a.txt": "" });
  const cwd = space.path("pkg");
  const services = defaultServices();
  const config = { layers: [], settings: {}, managed: {}, projectDirs: [space.cwd], plugins: [], hooks: [] };
  const [factory] = permissionsPart({ options: {}, config, cwd, env: space.env, services, state: { path: () => cwd } });
  factory({ log: { entries: [], append() {} }, identity: {} });
  const byUse = (rule, call) =>
    Promise.all(["deny", undefined, "allow"].map((use) => services.matchesRule(rule, call, use)));
  const bash = (command) => ({ name: "Bash", input: { command }, effect: "execute", subject: { command, cwd } });
  const edit = { name: "Edit", input: {}, effect: "write", subject: { path: space.path("src/a.ts") } };
  expect(await byUse("Edit(./src/**)", edit)).toEqual([true, false, false]);
  expect(await byUse("Bash(git *)", bash("$X push"))).toEqual([true, false, false]);
  expect(await byUse("Bash(git *)", bash("sudo git push"))).toEqual([true, true, false]);
  expect(await byUse("Bash(npx *)", bash("npx tsc"))).toEqual([true, true, true]);
});
