// The published Claude Code as the worker, with the mock in the model's place.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { preparePeer } from "../../bench/support/peers.mjs";
import { SECRET, serverRunning } from "../sandbox/support.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { eventually } from "../support/processes.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { attempt, call, hook, sent, skill, withWorktree } from "../workers/support.ts";

async function work(script, more = {}, space = withWorktree(workspace())) {
  const server = await mock(script);
  const peer = await preparePeer("claude", { url: server.url, home: space.home });
  const env = { ...peer.env, CLAUDE_CODE_MAX_RETRIES: "1", ...more.env };
  return { ...(await attempt("claude", space, { ...more, env })), requests: server.requests };
}
const bash = (command) => call("Bash", { command });

test("it is given the contract's skills, and only those that loaded count as used", async () => {
  const space = withWorktree(
    workspace({
      ".claude/skills/own/SKILL.md": "---\ndescription: d\n---\nIts own way.",
      ".claude/skills/typed/SKILL.md": "---\ndisable-model-invocation: true\n---\nThe typed way.",
      ".gaffer/skills/team/SKILL.md": "Our team's way.",
    }),
  );
  const contract = ["init-project", "own", "typed", "team"];
  const names = ["init-project", "nothing", "own", "gaffer:typed", "gaffer:team"];
  const report = await work([...names.map(skill), "Done."], { contract }, space);
  expect(report).toMatchObject({ end: "finished", claim: "Done.", skillsUsed: contract });
  expect(report.costUsd).toBeGreaterThan(0);
  expect(sent(report.requests[0])).toContain("/init-project, then /own, then /gaffer:typed, then /gaffer:team");
  expect(sent(report.requests.at(-1))).toMatch(/Learn this project.*Its own way.*The typed way.*Our team's way/s);
});

test("hooks and deny rules hold, also from files that it would not read, and a prompt's hooks fire once", async () => {
  const log = (word) => hook(`echo ${word} >> "$HOME/fired"`);
  const space = withWorktree(
    workspace(
      {
        ".claude/settings.json": { hooks: { UserPromptSubmit: log("prompt") }, env: { GH_TOKEN: "s3cret" } },
        ".gaffer/settings.json": {
          hooks: { PreToolUse: hook("echo no >&2; exit 2", "Write") },
          permissions: { deny: ["Bash(touch denied)", "Read(/secret.txt)"] },
        },
        "secret.txt": "s3cret",
      },
      { home: { ".claude/settings.json": `// Mine\n${JSON.stringify({ hooks: { SessionStart: log("start") } })}` } },
    ),
  );
  const inside = (name) => join(space.worktree, name);
  const script = [
    bash("touch denied"),
    call("Write", { file_path: inside("hooked"), content: "x" }),
    call("Read", { file_path: inside("secret.txt") }),
    call("Agent", { description: "Review", prompt: "Review it.", subagent_type: "general-purpose" }),
    "Looks right.",
    bash("touch made; printenv GH_TOKEN"),
    "Done.",
  ];
  const report = await work(script, {}, space);
  expect(report).toMatchObject({ end: "finished", claim: "Done." });
  expect(["made", "denied", "hooked"].map(inside).map(existsSync)).toEqual([true, false, false]);
  expect(sent(report.requests.at(-1))).not.toContain("s3cret");
  expect(space.read("../home/fired")).toBe("start\nprompt\n");
});

test.each([
  ["exit 2", "echo recheck >&2; exit 2", expect.stringContaining("recheck")],
  ["JSON", `echo '{"decision":"block","reason":"recheck"}'`, "recheck"],
  ["exit 2 just once", 'test -f "$HOME/seen" && exit; touch "$HOME/seen"; echo recheck >&2; exit 2', undefined],
])("a Stop hook that objects by %s is told from one that was satisfied", async (_, command, unsatisfiedHook) => {
  const space = withWorktree(workspace({ ".claude/settings.json": { hooks: { Stop: hook(command) } } }));
  expect(await work(() => "Done.", {}, space)).toMatchObject({ end: "finished", claim: "Done.", unsatisfiedHook });
});

const RESET = Math.floor(Date.now() / 1000) + 7200;
const limited = { "anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-reset": `${RESET}` };
const subscriber = { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "mock-token-not-a-secret" };

test.each([
  ["blocked", "I tried.\n\nBLOCKED: no database", {}, { reason: "no database" }],
  ["outage", { status: 529 }, {}, {}],
  ["usage_limit", { status: 429, headers: limited }, { env: subscriber }, { resetsAt: RESET * 1000 }],
  ["fault", { status: 401 }, {}, {}],
  ["fault", { status: 404, message: "model: nonesuch" }, {}, {}],
  ["fault", { status: 400, message: "Your credit balance is too low to access the Anthropic API." }, {}, {}],
  ["fault", "Unused.", { env: { ANTHROPIC_API_KEY: undefined } }, { reason: expect.stringContaining("Not logged in") }],
  ["error", bash("true"), { options: { maxBudgetUsd: 0.01 } }, { reason: expect.stringMatching(/budget/i) }],
  ["error", { stall: 0 }, { silenceLimitMs: 3000 }, { reason: expect.stringContaining("silence") }],
])("it can end as %s", async (end, reply, more, expected) => {
  expect(await work(() => reply, more)).toMatchObject({ end, ...expected });
});

test("one that only pings is stopped as silent, and priced from its stream as it would have priced itself", async () => {
  const usage = { input_tokens: 1000, output_tokens: 500 };
  const replies = [{ ...bash("true"), usage }];
  const whole = await work([...replies, { text: "Done.", usage }]);
  const stopped = await work([...replies, { stall: 0 }], { silenceLimitMs: 15_000, timeLimitMs: 90_000 });
  expect([stopped.reason, whole.costUsd > 0]).toEqual([expect.stringContaining("silence"), true]);
  expect(stopped.costUsd).toBeCloseTo(whole.costUsd / 2, 5);
});

test("with a big-context model in reserve, it does not compact", async () => {
  const script = [bash("seq 2000"), bash("seq 2000"), { overflow: true }, "A summary.", "Done."];
  const report = await work(script, { overflowEnds: true });
  expect([report.end, report.requests.length]).toEqual(["overflow", 3]);
});

test("its commands and file tools are held to the sandbox's limits", async () => {
  const space = withWorktree(workspace({ ".claude/settings.json": {} }));
  writeFiles(space.home, { ".gaffer/key": "s3cret" });
  const script = [
    bash(`touch made "${space.cwd}/escaped"; git branch other; cat ~/.gaffer/key; echo "key=$ANTHROPIC_API_KEY."`),
    bash("sh -c 'echo {} > .claude/settings.json'; git status --short made"),
    call("Write", { file_path: space.path("escaped"), content: "x" }),
    call("Read", { file_path: join(space.home, ".gaffer/key") }),
    call("Write", { file_path: join(space.worktree, "written"), content: "x" }),
    bash("seq 100000 120000"),
    (request) => call("Read", { file_path: /saved to: ([^\\]+)/.exec(sent(request))[1], offset: 15001, limit: 1 }),
    "Done.",
  ];
  const report = await work(script, { options: { sandbox: "on" } }, space);
  expect(JSON.stringify(report.requests.at(-1).messages.slice(-2))).toContain("115000");
  expect(sent(report.requests.at(-1))).toMatch(/key=\..*\?\? made.*is read-only in the sandbox.*The sandbox hides/s);
  expect(sent(report.requests.at(-1))).not.toContain("s3cret");
  expect(space.git("-C", space.worktree, "status", "--short")).toBe("?? made\n?? written");
  expect([space.git("status", "--short"), space.git("branch", "--list", "other")]).toEqual(["", ""]);
});

test.each(["on", "off"])("with the sandbox %s, its commands, hooks and servers get no secret", async (sandbox) => {
  const probe = (who) => `(env; cat ~/.kube/config ~/.gaffer/key) > "$OUT/${who}" 2>/dev/null; true`;
  const hooks = {
    SessionStart: hook('echo "export FROM_HOOK=yes" >> "$CLAUDE_ENV_FILE"'),
    Stop: hook(`${probe("hook")}; echo kept > ~/.claude/state`),
  };
  const settings = { hooks, env: { SET_TOKEN: SECRET } };
  const home = { ".kube/config": "in-a-file", ".gaffer/key": "in-a-file", ".claude/settings.json": settings };
  const space = withWorktree(workspace({}, { home }));
  const env = { OUT: space.env.TMPDIR, ANTHROPIC_API_KEY: SECRET, NPM_TOKEN: SECRET };
  const options = { sandbox, mcpConfig: [{ mine: serverRunning(probe("server"), { OWN_KEY: SECRET }) }] };
  expect(await work([bash(probe("worker")), "Done."], { env, options }, space)).toMatchObject({ end: "finished" });
  for (const seen of ["worker", "hook", "server"].map((who) => space.read(`../tmp/${who}`))) {
    expect(seen).toContain("OUT=");
    expect(seen).not.toContain(SECRET);
    expect(seen.includes("in-a-file")).toBe(sandbox === "off");
  }
  expect(space.read("../tmp/worker")).toContain("FROM_HOOK=yes");
  expect(space.read("../home/.claude/state")).toBe("kept\n");
});

test("a hook with args, which it would start outside the sandbox, is refused before any claim", async () => {
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "npm", args: ["test"] }] }] };
  const space = workspace({}, { home: { ".claude/settings.json": { hooks } } });
  const { env } = await preparePeer("claude", { url: "http://127.0.0.1:1", home: space.home });
  const { code, stderr } = await gaffer(space, ["run", "Add a greeting", "--worker", "claude", "--no-check"], { env });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/"args".*settings\.json/)]);
});

test("stopped in the middle of a command, its sandbox leaves no files behind", async () => {
  const space = withWorktree(workspace());
  const cancel = new AbortController();
  const running = work([bash("touch began; sleep 100")], { options: { sandbox: "on" }, signal: cancel.signal }, space);
  await eventually(() => readdirSync(space.worktree).includes("began"));
  cancel.abort(new Error("Cancelled"));
  await expect(running).rejects.toThrow("Cancelled");
  expect(space.git("-C", space.worktree, "status", "--short")).toBe("?? began");
});

test("a board's issue becomes a verified branch, after a first claim that was false", async () => {
  const space = workspace({ "board/greet.md": "# Add a greeting\n\nSay hello." });
  const contract = [skill("init-project"), skill("team")];
  const server = await mock([
    ...contract,
    bash("touch wrong"),
    "All pass.",
    ...contract,
    bash("mv wrong made"),
    "Done.",
  ]);
  const { env } = await preparePeer("claude", { url: server.url, home: space.home });
  const flags = ["--worker", "claude", "--check", "test -f made", "--retry-delay", "0", "--sandbox", "on"];
  const result = await gaffer(space, ["dispatch", "--board", "board", "--once", "--json", ...flags], { env });
  expect(result.json().issues).toMatchObject([{ outcome: "verified", attempts: 2 }]);
  expect(space.git("diff", "--name-only", "main", "gaffer/greet")).toBe("made");
  expect(sent(server.requests[4])).toMatch(/Earlier attempt.*test -f made/s);
  expect(server.requests[0].headers["user-agent"]).toContain("claude-cli");
});
