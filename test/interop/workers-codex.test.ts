// The published Codex as the worker, with the mock in the model's place.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { preparePeer } from "../../bench/support/peers.mjs";
import { SECRET, serverRunning } from "../sandbox/support.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { attempt, call, sent, withWorktree } from "../workers/support.ts";

async function work(script, more = {}, space = withWorktree(workspace())) {
  const server = await mock(script);
  const peer = await preparePeer("codex", { url: server.url, home: space.home });
  appendFileSync(
    join(space.home, ".codex/config.toml"),
    `request_max_retries = 0\nstream_max_retries = 0\n${more.config ?? ""}\n`,
  );
  const options = { model: "openai/gpt-5.1", ...more.options };
  const env = { ...peer.env, ...more.env };
  return { ...(await attempt("codex", space, { ...more, env, options })), requests: server.requests };
}
const shell = (cmd) => call("exec_command", { cmd });

test("it gets the contract's skills as text, and works in the worktree", async () => {
  const space = withWorktree(workspace());
  const report = await work([shell("touch made"), "Done."], { contract: ["init-project", "team"] }, space);
  expect(report).toMatchObject({ end: "finished", claim: "Done.", activity: [expect.stringContaining("touch made")] });
  expect([report.skillsUsed, report.costUsd > 0]).toEqual([undefined, true]);
  expect(sent(report.requests[0])).toMatch(/Say hello.*Learn this project.*Size it up/s);
  expect(space.git("-C", space.worktree, "status", "--short")).toBe("?? made");
});

test.each([
  ["blocked", "BLOCKED: no database"],
  ["overflow", { overflow: true }],
  ["outage", { status: 500 }],
  ["outage", { status: 503 }],
  ["outage", { status: 429 }],
  ["outage", { text: "Half", cut: true, reset: true }],
  ["fault", { status: 401 }],
  ["fault", { status: 404, body: { error: { code: "model_not_found", message: "The model `x` does not exist." } } }],
  ["fault", { status: 429, body: { error: { type: "insufficient_quota", code: "insufficient_quota" } } }],
])("it can end as %s, on %j", async (end, reply) => {
  expect(await work(() => reply)).toMatchObject({ end });
});

test.each([600, 200_000])("a usage limit that lifts in %d s is known to the minute", async (seconds) => {
  const resets_at = Math.floor(Date.now() / 1000) + seconds;
  const report = await work(() => ({ status: 429, body: { error: { type: "usage_limit_reached", resets_at } } }));
  expect(report).toMatchObject({ end: "usage_limit", resetsAt: (Math.floor(resets_at / 60) + 1) * 60_000 });
});

test("its commands are held to the sandbox's limits", async () => {
  const space = withWorktree(workspace({ ".claude/settings.json": "{}" }));
  writeFiles(space.home, { ".gaffer/key": "s3cret" });
  const command = `touch made "${space.cwd}/escaped"; git branch other; echo x > .claude/settings.json
    cat ~/.gaffer/key; echo "key=$OPENAI_API_KEY."; git status --short made`;
  const more = { options: { sandbox: "on" }, env: { OPENAI_API_KEY: "s3cret" } };
  const report = await work([shell(command), "Done."], more, space);
  expect(sent(report.requests.at(-1))).toMatch(/key=\..*\?\? made/s);
  expect(sent(report.requests.at(-1))).not.toContain("s3cret");
  expect(space.git("-C", space.worktree, "status", "--short")).toBe("?? made");
  expect([space.git("status", "--short"), space.git("branch", "--list", "other")]).toEqual(["", ""]);
});

test.each(["on", "off"])("with the sandbox %s, its commands and servers get no secret", async (sandbox) => {
  const space = withWorktree(workspace({}, { home: { ".kube/config": "in-a-file" } }));
  const probe = (who) => `(env; cat ~/.kube/config) > "${space.env.TMPDIR}/${who}" 2>/dev/null; true`;
  const { command, args } = serverRunning(probe("server"));
  const config = `[mcp_servers."my-server"]
command = ${JSON.stringify(command)}
args = ${JSON.stringify(args)}
env = { OWN_MODE = "plain", OWN_KEY = "${SECRET}" }
env_vars = ["MOCK_KEY", "NPM_TOKEN"]
required = true`;
  const more = { options: { sandbox }, env: { MOCK_KEY: SECRET, NPM_TOKEN: SECRET }, config };
  const report = await work([shell(probe("worker")), "Done."], more, space);
  expect(report.end, report.reason).toBe("finished");
  for (const seen of ["worker", "server"].map((who) => space.read(`../tmp/${who}`))) {
    expect(seen).toContain("HOME=");
    expect(seen).not.toContain(SECRET);
    expect(seen.includes("in-a-file")).toBe(sandbox === "off");
  }
  expect(space.read("../tmp/server")).toContain("OWN_MODE=plain");
});

test("a task becomes a verified branch, with no key of ours", async () => {
  const space = workspace();
  const server = await mock([shell("touch made"), "Done."]);
  const { env } = await preparePeer("codex", { url: server.url, home: space.home });
  const flags = ["--worker", "codex", "--model", "gpt-5.1", "--check", "test -f made", "--sandbox", "on"];
  const { outcome, branch } = (await gaffer(space, ["run", "Add a greeting", "--json", ...flags], { env })).json();
  expect([outcome, space.git("diff", "--name-only", "main", branch)]).toEqual(["verified", "made"]);
});
