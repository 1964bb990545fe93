// The terminal interface in a bare pseudo-terminal, which util-linux's script provides.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { eventually } from "../support/processes.ts";
import { call } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

test("in a pseudo-terminal, a prompt leads by an approval to a verified change", async () => {
  const space = workspace();
  const server = await mock([call("Write", { file_path: "a.txt", content: "안녕\n" }), "Written."]);
  const env = { ...space.env, ...server.env, TERM: "xterm", NODE: process.execPath, CLI };
  const line = 'exec "$NODE" "$CLI" --trust --check "test -e a.txt"';
  const child = spawn("script", ["-qec", line, "/dev/null"], { cwd: space.cwd, env });
  onTestFinished(() => void child.kill());
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
  for (const [shown, keys] of [
    ["Say what to do", "Greet\r"],
    ["write this file?", "\r"],
    ["✓ verified", "\x04"],
  ]) {
    await eventually(() => output.includes(shown));
    child.stdin.write(keys);
  }
  expect(await once(child, "close")).toEqual([0, null]);
  expect(space.read("a.txt")).toBe("안녕\n");
});
