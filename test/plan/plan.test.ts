import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { modeOf } from "../../src/core/tools/permission-mode.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const project = () => workspace({ "a.txt": "a" }, { git: false });
const write = call("Write", { file_path: "b.txt", content: "new" });
const propose = (plan) => call("ExitPlanMode", { plan });
const exitTools = ({ tools }) => tools.filter(({ name }) => name === "ExitPlanMode");
const planning = { permissionMode: "plan" };

test("with no one to approve, nothing is edited despite allow rules, and the plan is the result", async () => {
  const space = project();
  const shell = (command) => call("Bash", { command });
  const script = [shell("cat a.txt"), write, shell("touch b.txt"), shell("make"), propose("1. Add b.txt")];
  const { model, run } = await open(space, script, { ...planning, allowedTools: ["Bash", "Write"] });
  const { results, terminal } = await run();
  expect(seen(model.requests[0])).toContain("call ExitPlanMode with");
  expect(exitTools(model.requests[0])).toMatchObject([{ input_schema: { required: ["plan"] } }]);
  expect(results.map((result) => result.stage)).toEqual(["run", "rules", "rules", "rules", "run"]);
  expect(terminal).toMatchObject({ reason: "completed", text: "1. Add b.txt" });
  expect(existsSync(space.path("b.txt"))).toBe(false);
});

test("feedback goes back to the model, and edits start only after approval", async () => {
  const space = project();
  const answers = [
    { allow: false, reason: "Name it b.txt" },
    { allow: true, remember: true },
  ];
  const plans = [];
  const approver = ({ plan }) => answers[plans.push(plan) - 1];
  const script = [propose("Add c"), write, propose("Add b"), write, "Done"];
  const { session, run } = await open(space, script, { ...planning, approver });
  const { results, terminal } = await run();
  expect(plans).toEqual(["Add c", "Add b"]);
  expect(results[0].text).toContain("Name it b.txt");
  expect(results.map((result) => result.isError)).toEqual([true, true, false, false]);
  expect([space.read("b.txt"), modeOf(session)(), terminal.text]).toEqual(["new", "acceptEdits", "Done"]);
});

test("the model can enter plan mode, and approval brings back the mode from before", async () => {
  const options = { permissionMode: "bypassPermissions", approver: () => ({ allow: true }) };
  const script = [call("EnterPlanMode"), write, propose("Add b"), write, "Done"];
  const { session, model, run } = await open(project(), script, options);
  const { results } = await run();
  expect(results.map((result) => result.stage)).toEqual(["run", "rules", "run", "run"]);
  expect(modeOf(session)()).toBe("bypassPermissions");
  expect(new Set(model.requests.map(({ system }) => system)).size).toBe(1);
  expect(new Set(model.requests.slice(1).map(({ tools }) => JSON.stringify(tools))).size).toBe(1);
});

test("approval after a resume does not bring back an old bypass", async () => {
  const space = project();
  const first = await open(space, [call("EnterPlanMode"), "Thinking"], { permissionMode: "bypassPermissions" });
  await first.run();
  await first.session.close();
  const { session, run } = await open(space, [propose("Add b"), "Done"], {
    resume: true,
    approver: () => ({ allow: true }),
  });
  await run();
  expect(modeOf(session)()).toBe("default");
});

test("while planning, a person can let one command run", async () => {
  const asked = [];
  const approver = ({ reason }) => ({ allow: asked.push(reason) > 0 });
  const script = [call("Bash", { command: "sh -c true" }), "Done"];
  const { results } = await (await open(project(), script, { ...planning, approver, allowedTools: ["Bash"] })).run();
  expect(asked).toEqual([expect.stringContaining("Plan mode")]);
  expect(results[0].stage).toBe("run");
});

test("/plan turns the mode on, and with a task sets the model to work", async () => {
  const { session, model, run } = await open(project(), [propose("Steps")]);
  expect((await run("/plan")).terminal.text).toContain("Plan mode is on");
  expect([model.requests.length, modeOf(session)()]).toEqual([0, "plan"]);
  expect((await run("/plan add a flag")).terminal.text).toBe("Steps");
  expect(seen(model.requests[0])).toMatch(/Plan mode is on.*add a flag/s);
});

test("a switch to plan mode during a run tells the model how to leave it", async () => {
  const switchMode = async () => {
    await session.command("/mode plan");
    return write;
  };
  const { session, model, run } = await open(project(), [switchMode, "Stopped"], { permissionMode: "acceptEdits" });
  expect((await run()).results[0].stage).toBe("rules");
  expect(seen(model.requests[1])).toContain("call ExitPlanMode with");
  expect(model.requests.map((request) => exitTools(request).length)).toEqual([0, 1]);
});

test("outside plan mode there is no plan to approve", async () => {
  const { results, terminal } = await (await open(project(), [propose("Steps"), "Done"])).run();
  expect([results[0].isError, terminal.text]).toEqual([true, "Done"]);
});

test("a PermissionRequest hook on ExitPlanMode reviews the plan in the user's place", async () => {
  const space = project();
  const review = ({ tool_input }) => {
    const decision = tool_input.plan === "Add b" ? { behavior: "allow" } : { behavior: "deny", message: "Name it b" };
    return { hookSpecificOutput: { decision } };
  };
  const hooks = { PermissionRequest: [{ matcher: "ExitPlanMode", hooks: [review] }] };
  const approver = () => ({ allow: false, reason: "The user was asked" });
  const script = [propose("Add c"), propose("Add b"), "Done"];
  const { session, run } = await open(space, script, { ...planning, hooks, approver });
  const { results } = await run();
  expect(results[0].text).toContain("Name it b");
  expect([results[1].isError, modeOf(session)()]).toEqual([false, "default"]);
});
