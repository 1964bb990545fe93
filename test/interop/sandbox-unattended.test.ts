// Unattended work under bubblewrap. The tests of `npm test` run it with the sandbox off.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { boardOf } from "../dispatch/board.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call } from "../support/session.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { attempt, withWorktree } from "../workers/support.ts";

const RUN = ["run", "Add a greeting", "--json", "--retry-delay", "0", "--check", "test -f made"];

test("the set-up, the worker and the checks are confined and get no token", async () => {
  const probe = (who) => `(echo x > "$MAIN/app.txt"; echo x > "$MAIN/.git/hooks/${who}"; git branch ${who}
    echo x > .claude/hook.sh; cat "$HOME/.gaffer/keys/planted"; echo "${who}:$GITHUB_TOKEN") 2>/dev/null >> "$OUT/seen"`;
  const board = boardOf({ a: `${probe("worker")}; touch a` }, {}, { home: { ".gaffer/keys/planted": "the key" } });
  board.write({ ".claude/hook.sh": "true\n" });
  Object.assign(board.env, { MAIN: board.cwd, GITHUB_TOKEN: "dummy-token" });
  const check = `${probe("check")}; cat .claude/hook.sh >> "$OUT/seen"; grep -q true .claude/hook.sh`;
  const { a } = await board.dispatch("--sandbox", "on", "--setup", probe("setup"), "--check", check);
  // The check runs in the scratch copy too, where it has the same limits.
  const seen = board.told("seen").trim().split("\n");
  expect([a.outcome, [...new Set(seen)]]).toEqual(["passed", ["setup:", "worker:", "check:", "true"]]);
  expect(seen.filter((line) => line === "true").length).toBeGreaterThan(1);
  expect([board.read("app.txt"), board.git("branch", "--format=%(refname:short)")]).toEqual([
    "one\n",
    "gaffer/a\nmain",
  ]);
  expect(readdirSync(board.path(".git/hooks")).filter((name) => !name.endsWith(".sample"))).toEqual([]);
});

test("in the sandbox a command keeps only the login that the settings name", async () => {
  const settings = { dispatch: { workerEnv: ["GEMINI_API_KEY"] }, sandbox: { writable: ["~/.gemini"] } };
  const space = withWorktree(workspace());
  writeFiles(space.home, { ".gemini/login": "own-login", ".codex/auth.json": "other-login", ".gaffer/key": "signing" });
  const command = `touch made "${space.cwd}/escaped"; cat ~/.gemini/login ~/.codex/auth.json ~/.gaffer/key
    test -s "$GAFFER_PROMPT_FILE" && echo ",$GEMINI_API_KEY,$OPENAI_API_KEY"`;
  const env = { GEMINI_API_KEY: "own-key", OPENAI_API_KEY: "other-key" };
  const report = await attempt(command, space, { env, options: { sandbox: "on", settings } });
  expect(report.claim).toBe("own-login,own-key,");
  expect([join(space.worktree, "made"), space.path("escaped")].map(existsSync)).toEqual([true, false]);
});

test("by default, Gaffer's own worker is confined and its work is verified", async () => {
  const space = workspace();
  const server = await mock([call("Bash", { command: `touch made "${space.path("escaped")}"` }), "Done."]);
  const result = await gaffer(space, RUN, { env: server.env });
  expect(result.json()).toMatchObject({ outcome: "verified" });
  expect(existsSync(space.path("escaped"))).toBe(false);
});

test("a confined command may write to the whole worktree from a subfolder", async () => {
  const space = workspace({ "app/index.js": "" });
  const worker = 'echo "token=$GITHUB_TOKEN" > ../top; touch made';
  const options = { cwd: space.path("app"), env: { GITHUB_TOKEN: "s3cret" } };
  const result = (await gaffer(space, [...RUN, "--worker", worker], options)).json();
  expect(result.outcome).toBe("verified");
  expect(space.git("show", `${result.branch}:top`)).toBe("token=");
});
