// The machine's own policy folder, seen in a private mount namespace, so that the real /etc is never touched.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, seen } from "../support/session.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

test("the policy in /etc/claude-code holds, and GAFFER_MANAGED_DIR cannot replace or loosen it", async () => {
  const space = workspace();
  const permissions = { deny: ["Bash(rm *)"], disableBypassPermissionsMode: "disable" };
  writeFiles(space.root, {
    "system/managed-settings.json": { permissions, allowManagedPermissionRulesOnly: true },
    "mine/managed-settings.json": { permissions: { allow: ["Bash"] }, allowManagedPermissionRulesOnly: false },
  });
  const server = await mock([call("Bash", { command: "touch made" }), call("Bash", { command: "rm x" }), "Done."]);
  const run = (...args) => {
    const mounts = [
      "--dev-bind",
      "/",
      "/",
      "--tmpfs",
      "/etc",
      "--ro-bind",
      join(space.root, "system"),
      "/etc/claude-code",
    ];
    const env = { ...space.env, ...server.env, GAFFER_MANAGED_DIR: join(space.root, "mine") };
    const command = [...mounts, process.execPath, CLI, "-p", "Go", ...args];
    const running = promisify(execFile)("bwrap", command, { cwd: space.cwd, env });
    running.child.stdin.end();
    return running.catch((failure) => failure);
  };

  const bypassing = await run("--dangerously-skip-permissions");
  expect([bypassing.code, bypassing.stderr]).toEqual([
    2,
    expect.stringContaining("/etc/claude-code/managed-settings.json"),
  ]);

  await run("--allowedTools", "Bash");
  expect(existsSync(space.path("made"))).toBe(false);
  expect(seen(server.requests[2])).toContain("Bash(rm *) of /etc/claude-code/managed-settings.json");
});
