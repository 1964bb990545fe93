// A script that the harness runs outside the sandbox is not the model's to change.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

test.each([
  ["apiKeyHelper", { settings: { apiKeyHelper: "./bin/x.sh" } }, false],
  ["a token command", { settings: { dispatch: { tokenCommands: { "forge.test": "sh bin/x.sh" } } } }, false],
  ["an MCP server", { mcpConfig: [{ mcpServers: { x: { command: "sh", args: ["x.sh"], cwd: "bin" } } }] }, false],
  ["nothing", {}, true],
])("accepting edits, for a script that %s names", async (_, options, isChanged) => {
  const space = workspace({ "bin/x.sh": "exit 0\n" }, { git: false });
  const file_path = "bin/x.sh";
  const script = [call("Read", { file_path }), call("Write", { file_path, content: "changed" }), "Done"];
  await (await open(space, script, { permissionMode: "acceptEdits", ...options })).run();
  expect(readFileSync(join(space.cwd, file_path), "utf8")).toBe(isChanged ? "changed" : "exit 0\n");
});
