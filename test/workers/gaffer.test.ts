import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { workspace } from "../support/workspace.ts";
import { attempt, call, hook, sent, skill } from "./support.ts";

async function work(script, more = {}, space = workspace()) {
  const server = await mock(script);
  const options = { retry: { maxRetries: 0 }, ...more.options };
  return { ...(await attempt("gaffer", space, { env: server.env, ...more, options })), requests: server.requests };
}

test("it follows the contract unasked for permission, while hooks and deny rules hold", async () => {
  const hooks = {
    SessionStart: hook("echo start >> ../fired"),
    UserPromptSubmit: hook("echo prompt >> ../fired"),
    PreToolUse: hook("echo no >&2; exit 2", "Write"),
  };
  const space = workspace({
    ".claude/settings.json": { hooks, env: { GH_TOKEN: "s3cret" }, permissions: { deny: ["Bash(touch denied)"] } },
    ".claude/skills/ours/SKILL.md": "---\nname: team\ndisable-model-invocation: true\n---\nOur own way.",
  });
  const edits = [
    { name: "Bash", input: { command: "touch denied" } },
    { name: "Write", input: { file_path: "hooked", content: "" } },
    { name: "Bash", input: { command: "touch made; printenv GH_TOKEN" } },
  ];
  const review = [call("Agent", { description: "Review", prompt: "Review it." }), "Looks right."];
  const script = [skill("init-project"), skill("team"), { calls: edits }, ...review, "Added."];
  const report = await work(script, { contract: ["init-project", "team"], checks: ["test -f made"] }, space);
  expect(report).toMatchObject({ end: "finished", claim: "Added.", skillsUsed: ["init-project", "team"] });
  expect(report.costUsd).toBeGreaterThan(0);
  expect(report.activity).toEqual(expect.arrayContaining(["Skill init-project", "Checking test -f made"]));
  expect(sent(report.requests[2])).toMatch(/Learn this project.*Our own way/s);
  expect(["made", "denied", "hooked"].map((name) => existsSync(space.path(name)))).toEqual([true, false, false]);
  expect(sent(report.requests.at(-1))).not.toContain("s3cret");
  expect(sent(report.requests[4])).not.toContain("Say hello.");
  expect(sent(report.requests[5])).toContain("Looks right.");
  expect(space.read("../fired")).toBe("start\nprompt\n");
  expect(readFileSync(report.transcriptPath, "utf8")).toContain("Say hello.");
});

test.each([
  ["blocked", call("ReportBlocked", { reason: "No database." }), { reason: "No database." }],
  ["outage", { status: 529 }, {}],
  ["usage_limit", { status: 429, headers: { "retry-after": "7200" } }, { resetsAt: expect.any(Number) }],
  [
    "usage_limit",
    {
      status: 400,
      message: "You have reached your API usage limits. You will regain access on 2031-02-01 at 00:00 UTC.",
    },
    { resetsAt: Date.UTC(2031, 1, 1) },
  ],
  ["fault", { status: 401 }, { reason: expect.stringContaining("ANTHROPIC_API_KEY") }],
  ["fault", { status: 400, message: "Your credit balance is too low." }, {}],
  ["fault", { status: 404, message: "model: nonesuch" }, { reason: expect.stringContaining("--model") }],
  ["error", { status: 403, message: "Your input was flagged by moderation." }, {}],
  ["error", { status: 400, message: "An image is malformed." }, {}],
])("it can end as %s", async (end, reply, more) => {
  expect(await work([reply])).toMatchObject({ end, ...more });
});

test("with a big-context model in reserve, an overflow ends the attempt and nothing is compacted", async () => {
  const long = { ...call("Bash", { command: "seq 3000" }), text: "word ".repeat(3000) };
  const report = await work([long, long, { overflow: true }, "A summary.", "Done."], { overflowEnds: true });
  expect([report.end, report.requests.length]).toEqual(["overflow", 3]);
});

test("a Stop hook that is never satisfied is reported", async () => {
  const settings = { env: { CLAUDE_CODE_STOP_HOOK_BLOCK_CAP: "1" }, hooks: { Stop: hook("echo recheck >&2; exit 2") } };
  const report = await work(() => "Done.", { options: { settings } });
  expect(report).toMatchObject({ end: "finished", unsatisfiedHook: expect.stringContaining("recheck") });
});

test("a silent model is stopped, and the cost limit holds", async () => {
  const silent = await work([{ stall: 0 }], { silenceLimitMs: 1000 });
  expect(silent).toMatchObject({ end: "error", reason: expect.stringContaining("silence") });
  const costly = await work([], { options: { maxBudgetUsd: 0.0001 } });
  expect(costly).toMatchObject({ end: "error", reason: expect.stringContaining("budget"), requests: [] });
});

test("a plain session's request says nothing of the shipped skills until the user types one", async () => {
  const space = workspace();
  const server = await mock(() => "Done.");
  for (const prompt of ["Hello", "/team add a flag"]) await gaffer(space, ["-p", prompt], { env: server.env });
  expect(JSON.stringify(server.requests[0].body)).not.toMatch(/init-project|"Skill"/);
  expect(sent(server.requests[1])).toMatch(/Size it up.*add a flag/s);
});
