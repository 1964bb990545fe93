// A token that real Gitea stops accepting in the middle of the work, with the built command line.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { gaffer, startGaffer } from "../support/cli.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { startGitea } from "./gitea.ts";

const gitea = await startGitea();
afterAll(gitea.stop);

test("a trusted command renews a token that expires during the work, and again just before the push", async () => {
  const repo = await gitea.newRepo();
  const { origin } = new URL(repo.webUrl);
  const space = workspace({}, { git: false });
  space.git("clone", "-q", repo.webUrl, ".");
  const tokens = [];
  async function expire() {
    const headers = { authorization: `Basic ${btoa("owner:dummy-password")}`, "content-type": "application/json" };
    const address = `${origin}/api/v1/users/owner/tokens`;
    if (tokens.length > 0) await fetch(`${address}/short-${tokens.length - 1}`, { method: "DELETE", headers });
    const body = JSON.stringify({ name: `short-${tokens.length}`, scopes: ["write:issue", "write:repository"] });
    tokens.push((await (await fetch(address, { method: "POST", headers, body })).json()).sha1);
    writeFiles(space.root, { token: `${tokens.at(-1)}\n` });
  }
  await expire();

  const waitAt = (point) => `touch "$ROOT/${point}.reached"; until [ -e "$ROOT/${point}" ]; do sleep 0.05; done`;
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  writeFiles(space.root, { "bin/git": `#!/bin/sh\ncase "$1" in push) ${waitAt("push")};; esac\nexec ${git} "$@"\n` });
  Object.assign(space.env, { ROOT: space.root, PATH: `${space.root}/bin:${space.env.PATH}` });
  const tokenCommands = { [origin]: 'pwd >> "$ROOT/runs"; cat "$ROOT/token"' };
  space.write({ ".gaffer/settings.local.json": { dispatch: { tokenCommands } } });
  const worker = `${waitAt("worker")}; touch new; echo "I found $(cat "$ROOT/token")"`;
  const address = `${repo.webUrl}/issues/${await repo.issue("Add a file")}`;
  const args = ["run", address, "--worker", worker, "--check", "true", "--sandbox", "off", "--json"];

  const untrusted = await gaffer(space, args);
  expect(untrusted).toMatchObject({ code: 2, stderr: expect.stringContaining("dispatch.tokenCommands") });
  expect(existsSync(join(space.root, "runs"))).toBe(false);

  const { done } = startGaffer(space, [...args, "--trust"]);
  for (const point of ["worker", "push"]) {
    await vi.waitFor(() => space.read(`../${point}.reached`), { timeout: 60_000 });
    await expire();
    writeFiles(space.root, { [point]: "" });
  }
  const run = await done;
  expect(run.json(), run.stderr).toMatchObject({ outcome: "passed", attempts: 1 });
  const pulls = await repo.pulls();
  expect(pulls).toMatchObject([{ head: { sha: run.json().commit }, body: expect.stringContaining("redacted:") }]);
  expect(pulls[0].body + run.stderr).not.toMatch(new RegExp(tokens.join("|")));
  expect(run.stderr).not.toMatch(/fail/i);
  // One run reads the address, one opens the board, and two renew.
  expect(space.read("../runs")).toBe("/\n".repeat(4));
});
