import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { modeOf } from "../../src/core/tools/permission-mode.ts";
import { workspaceHome } from "../../src/platform/state/state.ts";
import { call, open } from "../support/session.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { judgeIn } from "./support.ts";

const NO_BYPASS = { permissions: { disableBypassPermissionsMode: "disable" } };
const touch = (name) => call("Bash", { command: `touch ${name}` });

function manage(space, settings) {
  space.env.GAFFER_MANAGED_DIR = join(space.root, "managed");
  writeFiles(space.env.GAFFER_MANAGED_DIR, { "managed-settings.json": settings });
  return space;
}

test("where bypassing is disabled, no option, command, agent or hook turns it on", async () => {
  const space = manage(workspace({}, { git: false }), NO_BYPASS);
  await expect(open(space, [], { permissionMode: "bypassPermissions" })).rejects.toThrow(/managed-settings\.json/);

  const agents = { free: { description: "Free", prompt: "Work", permissionMode: "bypassPermissions" } };
  const { session, bash } = await judgeIn(space, { agents, agent: "free" });
  await expect(session.command("/mode bypassPermissions")).rejects.toThrow(/disabled/);
  expect([modeOf(session)(), await bash("touch a")]).toEqual(["default", "open"]);

  const decision = { behavior: "allow", updatedPermissions: [{ type: "setMode", mode: "bypassPermissions" }] };
  const answer = JSON.stringify({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision } });
  const hooks = { PermissionRequest: [{ hooks: [{ type: "command", command: `echo '${answer}'` }] }] };
  const hooked = await open(space, [touch("a"), "Done"], { settings: { hooks } });
  await hooked.run();
  expect([existsSync(space.path("a")), modeOf(hooked.session)()]).toEqual([true, "default"]);
});

test("a resumed plan does not end in a bypass from an earlier run", async () => {
  const space = workspace({}, { git: false });
  const first = await open(space, ["Hello"], { permissionMode: "bypassPermissions" });
  await first.run();
  await first.session.command("/mode plan");
  await first.session.close();
  const approver = (question) => ({ allow: question.kind === "plan" });
  const script = [call("ExitPlanMode", { plan: "Touch a" }), touch("a"), "Done"];
  const { results } = await (await open(manage(space, NO_BYPASS), script, { resume: true, approver })).run();
  expect(results.map(({ stage }) => stage)).toEqual(["run", "approval"]);
});

test("with allowManagedPermissionRulesOnly, no flag, skill or remembered approval allows a call", async () => {
  const skill = "---\ndescription: Touches\nallowed-tools: Bash(touch skill)\n---\nTouch it.\n";
  const space = workspace({ ".claude/skills/toucher/SKILL.md": skill }, { git: false });
  await judgeIn(space);
  writeFileSync(
    join(workspaceHome(space.env, space.cwd), "permissions.json"),
    '{"version":1,"allow":["Bash(touch saved)"]}',
  );
  const names = ["managed", "flag", "saved", "skill", "twice", "twice"];
  const askedIn = async () => {
    const asked = [];
    const approver = ({ input, rules }) => ({ allow: asked.push([input.command, rules]) > 0, remember: true });
    const options = { approver, allowedTools: ["Bash(touch flag)"], settingSources: ["project"], trust: true };
    const { notices } = await (await open(space, [...names.map(touch), "Done"], options)).run("/toucher");
    return { asked, notices };
  };
  const permissions = { allow: ["Bash(touch managed)"] };
  manage(space, { permissions });
  expect((await askedIn()).asked).toEqual([["touch twice", ["Bash(touch twice)"]]]);
  manage(space, { permissions, allowManagedPermissionRulesOnly: true });
  const { asked, notices } = await askedIn();
  expect(asked).toEqual(names.slice(1).map((name) => [`touch ${name}`, undefined]));
  expect(notices.join()).toContain("--allowedTools is ignored");
});
