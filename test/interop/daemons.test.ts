// Processes that detach themselves with util-linux's setsid. Gaffer can find them only on Linux.
import { copyFileSync, existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { execute } from "../../src/platform/process/execute.ts";
import { createProcesses } from "../../src/platform/process/spawn.ts";
import { CLI, gaffer, startGaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { eventually, isRunning } from "../support/processes.ts";
import { call } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const SHELL = ["--allowedTools", "Bash"];
const pidsIn = (space) => (existsSync(space.path("pids")) ? space.read("pids").match(/\d+/g).map(Number) : []);

function owner(keep) {
  const space = workspace({}, { git: false });
  const processes = createProcesses(space.env, keep);
  onTestFinished(() => processes.close());
  return { space, processes, run: (command, more) => execute(processes, { command, cwd: space.cwd, ...more }) };
}

test("closing ends children that left their group and environment, and no one else's", async () => {
  const mine = owner();
  const other = owner();
  const detach = "setsid env -i /bin/sleep 600 >/dev/null 2>&1 & echo $!";
  const [ours, theirs] = await Promise.all([mine, other].map(async ({ run }) => Number((await run(detach)).stdout)));
  await mine.processes.close();
  expect([isRunning(ours), isRunning(theirs)]).toEqual([false, true]);
});

test("a daemon that is to be kept is spared, with its descendants", async () => {
  const { space, processes, run } = owner(["shared-daemon"]);
  copyFileSync("/bin/sh", space.path("shared-daemon"));
  await run("setsid ./shared-daemon -c 'sleep 600 & echo $$ $! > pids; wait' >/dev/null 2>&1 &");
  const pids = await eventually(() => space.read("pids").match(/\d+/g)?.map(Number));
  onTestFinished(() => void process.kill(pids[1]));
  await processes.close();
  expect(pids.map(isRunning)).toEqual([true, true]);
});

test("a normal exit leaves no setsid child behind", async () => {
  const command = "setsid env -i /bin/sleep 600 >/dev/null 2>&1 & echo $! > pids";
  const space = workspace();
  const server = await mock([call("Bash", { command }), "Done."]);
  await gaffer(space, ["-p", "Go", ...SHELL], { env: server.env });
  expect(pidsIn(space).map(isRunning)).toEqual([false]);
});

test("a kill also reaches what a nested Gaffer started", async () => {
  const inner = await mock([call("Bash", { command: "setsid sleep 600 & echo $! > pids; sleep 600" })]);
  const nested = `ANTHROPIC_API_KEY=dummy ANTHROPIC_BASE_URL=${inner.url} '${process.execPath}' '${CLI}' -p Go --allowedTools Bash`;
  const space = workspace();
  const outer = await mock([call("Bash", { command: nested })]);
  const { child } = startGaffer(space, ["-p", "Go", ...SHELL], { env: outer.env });
  await eventually(() => pidsIn(space).length === 1);
  expect(pidsIn(space).map(isRunning)).toEqual([true]);
  child.kill("SIGKILL");
  await eventually(() => !pidsIn(space).some(isRunning));
});
