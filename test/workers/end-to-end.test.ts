// Each way for a worker to end, as `gaffer run` acts on it.
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { workspace } from "../support/workspace.ts";
import { call, hook, sent, skill } from "./support.ts";

const RUN = ["run", "Add a greeting", "--json", "--retry-delay", "0", "--check", "test -f made", "--sandbox", "off"];

test("an overflow moves to the big-context model, and a broken contract is sent back", async () => {
  const space = workspace();
  const script = [{ overflow: true }, call("Bash", { command: "touch made" }), "Done.", skill("team"), "Done again."];
  const server = await mock(script);
  const flags = ["--model", "haiku", "--big-context-model", "opus", "--contract", "team", "--attempts", "2"];
  const result = await gaffer(space, [...RUN, ...flags], { env: server.env });
  expect(result.json()).toMatchObject({ outcome: "verified" });
  expect(server.requests.map(({ model }) => /haiku|opus/.exec(model)[0]).join()).toBe("haiku,opus,opus,opus,opus");
  expect(sent(server.requests[3])).toMatch(/Earlier attempt.*skill contract asks for/s);
});

test("a command needs no key, gets no forge token, and may write to the whole worktree from a subfolder", async () => {
  const space = workspace({ "app/index.js": "" });
  const worker = 'echo "token=$GITHUB_TOKEN" > ../top; touch made';
  const options = { cwd: space.path("app"), env: { GITHUB_TOKEN: "s3cret" } };
  const result = (await gaffer(space, [...RUN, "--worker", worker], options)).json();
  expect(result.outcome).toBe("verified");
  expect(space.git("show", `${result.branch}:top`)).toBe("token=");
});

test("a guard that crashes in the worker is reported, and a broken rule only once", async () => {
  const settings = { permissions: { deny: ["Bash:*"] }, hooks: { PreToolUse: hook("exit 7", "Bash") } };
  const server = await mock([call("Bash", { command: "touch made" }), "Done."]);
  const space = workspace({ ".claude/settings.json": settings });
  const { stderr } = await gaffer(space, [...RUN, "--trust"], { env: server.env });
  expect(stderr).toMatch(/Issue add-a-greeting-\w+: PreToolUse:Bash hook \[exit 7\].*exit code 7/);
  expect(stderr.match(/is not a permission rule/g)).toHaveLength(1);
});
