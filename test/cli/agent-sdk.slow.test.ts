// The control protocol as raw lines, from clients that misbehave.
import { existsSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { gaffer, startGaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { eventually, isRunning } from "../support/processes.ts";
import { workspace } from "../support/workspace.ts";

const STREAMS = ["--output-format", "stream-json", "--input-format", "stream-json"];
const PROMPT = { type: "user", message: { role: "user", content: "Go." } };
const bash = (command) => ({ calls: [{ name: "Bash", input: { command } }] });
const request = (request_id, request) => ({ type: "control_request", request_id, request });
const asLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
const linesOf = (text) =>
  text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

async function client(script, flags, lines) {
  const space = workspace();
  const server = await mock(script);
  const started = startGaffer(space, [...STREAMS, ...flags], { env: server.env, input: null });
  started.child.stdin.write(asLines(lines));
  return { ...started, space };
}

test.each([
  ["disconnects", 141, ({ stdin, stdout }) => [stdin, stdout].map((pipe) => pipe.destroy())],
  ["sends garbage", 2, ({ stdin }) => stdin.write("\u0000{{{\n")],
  ["sends a line without end", 2, ({ stdin }) => stdin.write("x".repeat(33 * 2 ** 20))],
  ["sends SIGTERM", 143, (child) => child.kill("SIGTERM")],
])("a client that %s leaves no process behind", async (_, code, misbehave) => {
  const script = [bash("sleep 600 & echo $! > pid; wait")];
  const { child, done, space } = await client(script, ["--dangerously-skip-permissions"], [PROMPT]);
  const pid = await eventually(() => existsSync(space.path("pid")) && Number(space.read("pid")));
  misbehave(child);
  expect((await done).code).toBe(code);
  await eventually(() => !isRunning(pid));
});

test.each([
  ["can_use_tool", ["--permission-prompt-tool=stdio"], {}],
  ["hook_callback", ["--allowedTools=Bash"], { hooks: { PreToolUse: [{ hookCallbackIds: ["h"] }] } }],
])(
  "if the client closes stdin instead of answering %s, this call and the next are denied",
  async (asked, flags, init) => {
    const lines = [request("1", { subtype: "initialize", ...init }), PROMPT];
    const { child, output, done, space } = await client([bash("touch a"), bash("touch b"), "Done."], flags, lines);
    await eventually(() => output.stdout.includes(asked));
    child.stdin.end();
    const result = linesOf((await done).stdout).find(({ type }) => type === "result");
    expect(result.permission_denials).toHaveLength(2);
    expect(["a", "b"].filter((name) => existsSync(space.path(name)))).toEqual([]);
  },
);

test("every request gets exactly one response, whatever it holds", async () => {
  const known = [
    "initialize",
    "interrupt",
    "set_model",
    "set_permission_mode",
    "mcp_status",
    "mcp_message",
    "stop_task",
  ];
  const subtype = fc.oneof(fc.constantFrom(...known, "mcp_reconnect", "constructor"), fc.string());
  const fields = fc.dictionary(fc.constantFrom("model", "mode", "hooks", "message", "serverName"), fc.jsonValue());
  const requests = fc.sample(fc.tuple(subtype, fields), 300).map(([subtype, rest]) => ({ ...rest, subtype }));
  const lines = [{ subtype: "initialize" }, ...requests].map((one, at) => request(String(at), one));
  const { child, done } = await client([], [], lines);
  child.stdin.end();
  const { stdout, code } = await done;
  const ids = linesOf(stdout).flatMap(({ response }) => response?.request_id ?? []);
  expect(ids.sort()).toEqual(lines.map(({ request_id }) => request_id).sort());
  expect(code).toBe(0);
});

test("a format implies -p where there is no terminal, but `plugin install` is never a prompt", async () => {
  const space = workspace();
  const { env, requests } = await mock(["Done."]);
  for (const flags of [[], ["--output-format", "json"]]) {
    const refused = await gaffer(space, ["plugin", "install", "lint@market", ...flags], { env });
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("--plugin-dir") });
  }
  expect(requests).toEqual([]);
  expect((await gaffer(space, ["Go.", "--output-format", "json"], { env })).json()).toMatchObject({ result: "Done." });
});
