import { appendFileSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { memoryStore } from "../../src/sdk/index.ts";
import { gaffer, startGaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { eventually, isRunning } from "../support/processes.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const SHELL = ["--allowedTools", "Bash"];
const pidsIn = (space) => (existsSync(space.path("pids")) ? space.read("pids").match(/\d+/g).map(Number) : []);

test("a session is continued, forked and listed, and only its owner can read it", async () => {
  const space = workspace();
  const server = await mock(() => "Noted.");
  const say = async (...args) =>
    (await gaffer(space, ["-p", ...args, "--output-format", "json"], { env: server.env })).json();
  const first = await say("첫 번째");
  expect((await say("Second", "--continue")).session_id).toBe(first.session_id);
  const fork = await say("In the fork", "--resume", first.session_id.slice(0, 8), "--fork-session");
  await say("Third", "--resume", first.session_id);
  expect(seen(server.requests[2])).toMatch(/첫 번째.*Second.*In the fork/s);
  expect(seen(server.requests[3])).not.toContain("In the fork");

  const { sessions } = (await gaffer(space, ["sessions", "--json"])).json();
  expect(sessions.map(({ id, title }) => [id, title])).toEqual([first, fork].map((one) => [one.session_id, "첫 번째"]));
  for (const path of [join(space.home, ".gaffer"), sessions[0].path]) expect(statSync(path).mode & 0o077).toBe(0);
  expect(space.git("status", "--porcelain", "--ignored")).toBe("");
});

test("after a kill in the middle of a command, nothing runs on, and the session resumes without repeating it", async () => {
  const loop = "echo $$ >> pids; nohup sleep 600 >/dev/null & echo $! >> pids; while :; do sleep 0.1; done";
  const space = workspace();
  const server = await mock([call("Bash", { command: loop }), "Back."]);
  const { child, done } = startGaffer(space, ["-p", "Go", "--session-id", "mine", ...SHELL], { env: server.env });
  await eventually(() => pidsIn(space).length === 2);
  const rival = await gaffer(space, ["-p", "Me too", "--continue"], { env: server.env });
  expect([rival.code, rival.stderr]).toEqual([2, expect.stringContaining(`open in process ${child.pid}`)]);

  child.kill("SIGKILL");
  await done;
  await eventually(() => !pidsIn(space).some(isRunning));
  const [{ path }] = (await gaffer(space, ["sessions", "--json"])).json().sessions;
  appendFileSync(path, '{"type":"user","mess');
  expect((await gaffer(space, ["-p", "Go on", "--resume", "mine"], { env: server.env })).code).toBe(0);
  expect(seen(server.requests[1])).toContain("outcome unknown");
  expect(pidsIn(space)).toHaveLength(2);
  expect(readFileSync(path, "utf8")).toContain('"role":"assistant"');
});

test("with a store in memory the library leaves no file behind, and installs no signal handler", async () => {
  const space = workspace({ "a.txt": "a" });
  const entries = [];
  const handlers = process.listenerCount("SIGINT");
  const options = { store: memoryStore(entries), checks: ["test -f b.txt"], permissionMode: "acceptEdits" };
  const { session, run } = await open(space, [call("Write", { file_path: "b.txt", content: "b" }), "Done."], options);
  expect((await run()).terminal.verification.verdict).toBe("verified");
  expect(process.listenerCount("SIGINT")).toBe(handlers);
  await session.close();
  expect([readdirSync(space.home), readdirSync(space.env.TMPDIR)]).toEqual([[".gitconfig"], []]);
  expect(entries.at(-1).type).toBe("terminal");
});
