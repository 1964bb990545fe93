// A pull request's description on real Gitea: how it renders, what a merge does, and whether its commands work.
import { execFileSync, spawnSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test, vi } from "vitest";
import {
  attacksOn,
  bodyWith,
  expectHarmless,
  expectReadable,
  hostileText,
  READABLE,
} from "../dispatch/hostile-reports.ts";
import { CLI, gaffer } from "../support/cli.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { startGitea } from "./gitea.ts";

const gitea = await startGitea();
afterAll(gitea.stop);

async function withClone() {
  const repo = await gitea.newRepo();
  const space = workspace({}, { git: false });
  space.git("clone", "-q", repo.webUrl, ".");
  Object.assign(space.env, repo.env);
  const work = (id, worker, more = [], env = {}) => {
    const flags = ["--worker", worker, "--check", "true", "--attempts", "1", "--json", ...more];
    return gaffer(space, ["run", `${repo.webUrl}/issues/${id}`, ...flags], { env });
  };
  const pullOf = (run) => repo.call("GET", `/pulls/${run.json().pull_request.split("/").at(-1)}`);
  return { repo, space, work, pullOf };
}

async function render({ webUrl, name }, Text) {
  const response = await fetch(new URL("/api/v1/markdown", webUrl), {
    method: "POST",
    headers: { authorization: `token ${gitea.tokens.owner}`, "content-type": "application/json" },
    body: JSON.stringify({ Text, Mode: "comment", Context: `${new URL(webUrl).origin}/owner/${name}` }),
  });
  expect(response.status).toBe(200);
  return response.text();
}

/** Runs the description's commands in a new clone, as someone who has only just installed Gaffer. */
function paste(space, repo, { body }, ...cloneFlags) {
  const home = mkdtempSync(join(space.root, "reviewer-"));
  writeFiles(space.root, { "bin/gaffer": `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n` });
  const env = { HOME: home, PATH: `${space.root}/bin:${space.env.PATH}`, GIT_CONFIG_NOSYSTEM: "1" };
  const cwd = mkdtempSync(join(space.root, "clone-"));
  execFileSync("git", ["clone", "-q", ...cloneFlags, repo.webUrl, "."], { cwd, env });
  return spawnSync("sh", ["-ec", /^```sh\n(.*?)^```/ms.exec(body)[1]], { cwd, env, encoding: "utf8" });
}

const FRESH = { status: 0, stdout: expect.stringMatching(/^fresh/) };

test("Gitea renders a report as Markdown, and no report as more than that", async () => {
  const repo = await gitea.newRepo();
  expectReadable(await render(repo, bodyWith(READABLE)));
  expect(await render(repo, attacksOn(repo.webUrl).join("\n\n"))).toMatch(/<a .*<img /s);
  const holds = async (text) => expectHarmless(await render(repo, bodyWith(text)));
  const examples = attacksOn(repo.webUrl).map((text) => [`first\n\n${text}`]);
  await fc.assert(fc.asyncProperty(hostileText(repo.webUrl), holds), { numRuns: 600, examples });
});

test("a merge closes the pull request's own issue, and its report touches no other and notifies no one", async () => {
  const { repo, space, work, pullOf } = await withClone();
  for (let number = 1; number <= 7; number++) await repo.issue(`Issue ${number}`, { labels: [] });
  const attacks = attacksOn(repo.webUrl).filter((text) => !/```|<!--$/.test(text));
  const report = `${attacks.join("\n\n")}\n\n\`\`\`\nCloses #7 @stranger ${repo.webUrl}/issues/7`;
  space.write({ "../tmp/report": report });
  const pull = await pullOf(await work(1, `touch new; cat '${space.root}/tmp/report'`, ["--sandbox", "off"]));
  expect(pull.body).toMatch(/^<!-- gaffer:report -->\n\*\*Passed\..*1 file, \+0 −0 lines.*stranger/s);

  // A squash copies the description to a commit, whose message is searched with no regard to Markdown.
  const merge = { Do: "squash", MergeMessageField: pull.body };
  const patiently = { timeout: 60_000, interval: 300 };
  await vi.waitFor(() => repo.call("POST", `/pulls/${pull.number}/merge`, merge), patiently);
  const events = async (id) => ((await repo.call("GET", `/issues/${id}/timeline`)) ?? []).map(({ type }) => type);
  await vi.waitFor(
    async () => expect(await events(1)).toEqual(expect.arrayContaining(["close", "commit_ref"])),
    patiently,
  );
  expect([(await repo.call("GET", "/issues/7")).state, await events(7)]).toEqual(["open", []]);
  const mentions = () => repo.call("GET", "/issues?state=all&mentioned_by=stranger");
  expect(await mentions()).toEqual([]);
  expect(paste(space, repo, pull)).toMatchObject(FRESH);

  // The same report does both when it is not quoted.
  await repo.comment(2, report);
  expect([(await events(7)).length > 0, (await mentions()).length]).toEqual([true, 1]);
});

test("the description's commands work in a fresh clone, whether or not the base lists the key", async () => {
  const { repo, space, work, pullOf } = await withClone();
  const open = async (more, env) => pullOf(await work(await repo.issue("Add a file"), "touch new", more, env));
  const unlisted = await open();
  expect(unlisted.body).toContain("This key is not listed");
  expect(paste(space, repo, unlisted)).toMatchObject(FRESH);

  const base = "release/한글's";
  const key = (await gaffer(space, ["verify", "--print-key"])).stdout;
  await repo.call("POST", "/contents/.gaffer/trusted-keys", { new_branch: base, content: btoa(key) });
  const listed = await open(["--base", base]);
  expect(listed.body).toMatch(/--keys-from.*a key listed in/s);
  expect(paste(space, repo, listed, "--depth=1")).toMatchObject(FRESH);

  const { privateKey } = generateKeyPairSync("ed25519");
  const GAFFER_SIGNING_KEY = privateKey.export({ type: "pkcs8", format: "pem" });
  const ofFleet = await open(["--base", base], { GAFFER_SIGNING_KEY });
  expect(ofFleet.body).toContain("This key is not listed");
  expect(paste(space, repo, ofFleet)).toMatchObject(FRESH);
}, 600_000);
