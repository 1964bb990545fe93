import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { workspace } from "../support/workspace.ts";

test("the output of a slow command that is piped in reaches the model", async () => {
  const { cwd, env } = workspace({}, { git: false });
  const server = await mock(["Seen."]);
  const script = '{ sleep 4.5; echo "late failure"; } | "$0" "$1" -p Explain';
  const keys = { ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: server.url };
  await promisify(execFile)("bash", ["-c", script, process.execPath, CLI], { cwd, env: { ...env, ...keys } });
  expect(JSON.stringify(server.requests)).toContain("late failure");
});
