import { expect, test } from "vitest";
import { gaffer, startGaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { eventually } from "../support/processes.ts";
import { call, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const BUGGY = {
  "answer.txt": "41\n",
  "check.sh": "#!/bin/sh\ngrep -qx 42 answer.txt || { echo 'expected 42'; exit 1; }\n",
};
const FIX = [
  call("Read", { file_path: "answer.txt" }),
  call("Edit", { file_path: "answer.txt", old_string: "41", new_string: "42" }),
];
const GATED = ["--check", "./check.sh", "--permission-mode", "acceptEdits"];
const lines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

async function headless(script, args, { files = BUGGY, input } = {}) {
  const space = workspace(files);
  const server = await mock(script);
  return { space, server, ...(await gaffer(space, ["-p", ...args], { env: server.env, input })) };
}

test("a false claim is sent back with the check's output, and the fix ends verified", async () => {
  const { code, stdout, server, space } = await headless(["All tests pass.", ...FIX, "Fixed."], ["Fix it", ...GATED]);
  expect(code).toBe(0);
  expect(seen(server.requests[1])).toContain("expected 42");
  expect(stdout).toMatch(/^Fixed\.\n\nverified: .*\n.*check: +\.\/check\.sh \(passed.*\n.*changed: answer\.txt\n/);
  expect(space.git("status", "--porcelain")).toBe("M answer.txt");
});

test("a model that only says that all tests pass gets exit 3", async () => {
  const { code, json } = await headless(() => "All tests pass.", ["Fix it", ...GATED, "--output-format", "json"]);
  expect(code).toBe(3);
  expect(json()).toMatchObject({
    type: "result",
    is_error: true,
    terminal_reason: "unverified",
    verification: { verdict: "failed", checks: [{ command: "./check.sh", exit_code: 1 }] },
  });
});

test("changes that no check covers exit 0 with a warning", async () => {
  const { code, stdout, stderr } = await headless([...FIX, "Done."], ["Fix it", "--permission-mode", "acceptEdits"]);
  expect([code, stdout, stderr]).toEqual([0, expect.stringContaining("unchecked"), expect.stringContaining("--check")]);
});

test("a plain answer is alone on stdout, without control sequences, and piped input joins the prompt", async () => {
  const { stdout, server } = await headless(["\x1b]0;title\x07요약"], ["Sum up"], { input: "\uFEFF로그 내용" });
  expect(stdout).toBe("요약\n");
  expect(seen(server.requests[0])).toContain("Sum up\n\n로그 내용");
});

test("an edit that no one can approve is refused and listed", async () => {
  const { json, space, stderr } = await headless([...FIX, "I may not."], ["Fix it", "--output-format", "json"]);
  expect(json().permission_denials).toMatchObject([{ tool_name: "Edit" }]);
  expect(stderr).toContain("Edit were refused");
  expect(space.read("answer.txt")).toBe("41\n");
});

test("stream-json gives init, each message, partial text and one result for each line of input", async () => {
  const user = (content) => JSON.stringify({ type: "user", message: { role: "user", content } });
  const flags = ["--input-format", "stream-json", "--output-format", "stream-json", "--include-partial-messages"];
  const input = `${user("One")}\r\n\n${user([{ type: "text", text: "Two" }])}`;
  const { stdout, code } = await headless([FIX[0], "First", "Second"], flags, { input });
  const all = lines(stdout);
  const kinds = all.map((line) => (line.type === "system" ? line.subtype : line.type));
  const main = kinds.filter((kind) => ["init", "assistant", "user", "result"].includes(kind));
  expect(main).toEqual(["init", "assistant", "user", "assistant", "result", "init", "assistant", "result"]);
  expect(all.map((line) => line.event?.delta?.text ?? "").join("")).toBe("FirstSecond");
  expect(new Set(all.map((line) => line.session_id)).size).toBe(1);
  expect(code).toBe(0);
});

test("a streamed prompt with a block that cannot be sent fails alone", async () => {
  const user = (content) => JSON.stringify({ type: "user", message: { role: "user", content } });
  const input = `${user([{ type: "video" }])}\n${user("Two")}`;
  const flags = ["--input-format", "stream-json", "--output-format", "stream-json"];
  const { stdout } = await headless(["Second"], flags, { input });
  expect(lines(stdout).filter(({ type }) => type === "result")).toMatchObject([
    { is_error: true, errors: [expect.stringContaining('"video"')] },
    { is_error: false, result: "Second" },
  ]);
});

test("a turn limit and a model error exit 1", async () => {
  const limited = await headless([FIX[0], "Half way."], ["Go", "--max-turns", "1", "--output-format", "json"]);
  expect([limited.code, limited.json().subtype, limited.json().result]).toEqual([1, "error_max_turns", "Half way."]);
  const refused = await headless([{ status: 401 }], ["Go"]);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining("ANTHROPIC_API_KEY")]);
});

test.each([
  [["-p"], "needs a prompt"],
  [["-p", "Go", "--max-turns", "many"], "whole number"],
  [["-p", "Go", "--nonsense"], "unknown option"],
  [["-p", "Go", "--resume", "../x"], "There is no session ../x"],
  [["-p", "Go", "--session-id", "../x"], "not a session id"],
  [["-p", "Go", "--continue"], "no earlier session"],
  [["-p", "Go", "--json-schema", "{"], "not valid JSON"],
  [["Go"], "-p"],
])("%j exits 2, and says why", async (args, why) => {
  const env = { ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: (await mock([])).url };
  const { code, stdout, stderr } = await gaffer(workspace({}, { git: false }), args, { env });
  expect([code, stdout, stderr]).toEqual([2, "", expect.stringContaining(why)]);
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
])("%s ends a stalled request with a result and exit %d", async (signal, expected) => {
  const server = await mock([{ text: "Late", delayMs: 600_000 }]);
  const { child, done } = startGaffer(workspace(), ["-p", "Go", "--output-format", "json"], { env: server.env });
  await eventually(() => server.requests.length > 0);
  child.kill(signal);
  const { code, json } = await done;
  expect([code, json().is_error, json().terminal_reason]).toEqual([expected, true, "aborted"]);
});

test("the demo catches a false claim and ends verified, with no key", async () => {
  const { code, stdout } = await gaffer(workspace({}, { git: false }), ["demo", "gate"]);
  expect(stdout).toMatch(
    /scripted model: .*all tests pass.*harness: .*fails: +the median.*verified.*without the change: the median/s,
  );
  expect(code).toBe(0);
});

test("with --verbose, stderr has a line for each of ten parallel reads and for the check, and nothing else", async () => {
  const server = await mock([{ calls: Array(10).fill({ name: "Glob", input: { pattern: "*" } }) }, "Done."]);
  const { stderr } = await gaffer(workspace(), ["-p", "Go", "--verbose", "--check", "true"], { env: server.env });
  expect(stderr).toBe(`${"· Glob *\n".repeat(10)}· Check true\n`);
});
