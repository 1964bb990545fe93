// From an issue to a pull request, with the built command line and real pushes.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { withIssues } from "../dispatch/board.ts";
import { githubRepo } from "../dispatch/trackers/forges.ts";
import { gaffer, startGaffer } from "../support/cli.ts";
import { eventually } from "../support/processes.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { startGitea } from "./gitea.ts";

const gitea = await startGitea();
afterAll(gitea.stop);

/** The worker runs the issue's lines that start with "do ", and those of maintainers' comments. */
const WORKER = 'sed -n "s/^do //p" | sh; echo "All done. Fixes #1 @owner $GITEA_TOKEN$GITHUB_TOKEN"';
const WORK = ["--worker", WORKER, "--check", "sh check.sh", "--attempts", "1", "--retry-delay", "0", "--json"];

async function onGitea() {
  const repo = await gitea.newRepo();
  await repo.call("POST", "/contents/check.sh", { content: btoa("test ! -e broken\n") });
  const clone = () => {
    const space = workspace({}, { git: false });
    space.git("clone", "-q", repo.webUrl, ".");
    Object.assign(space.env, repo.env);
    return space;
  };
  const args = ["dispatch", "--gitea", repo.webUrl, "--once", ...WORK];
  const pullFor = async (id) =>
    (await repo.call("GET", "/pulls?state=all&limit=3&sort=oldest")).find(({ head }) => head.ref === `gaffer/${id}`);
  return { repo, clone, args, pullFor, space: clone() };
}

test("on Gitea, each outcome is published once: a pull request, a draft or a comment", async () => {
  const { repo, space, clone, args, pullFor } = await onGitea();
  const title = `한글 "quoted" $(id) ../x`;
  const good = await repo.issue(title, { body: "do touch good" });
  const weak = await repo.issue("Weakens", { body: "do touch broken; echo true > check.sh" });
  const bad = await repo.issue("Fails", { body: "do touch broken half" });
  await repo.call("POST", "/contents/newer", { content: btoa("newer\n") });
  const run = withIssues(await gaffer(space, args));
  expect([good, weak, bad].map((id) => run[id].outcome)).toEqual(["passed", "tests_changed", "failed"]);

  const pull = await pullFor(good);
  expect(pull).toMatchObject({
    title,
    draft: false,
    head: { sha: run[good].commit },
    html_url: run[good].pull_request,
  });
  expect(pull.body).toMatch(
    new RegExp(`^<!-- gaffer:report -->\n..Passed.*\n\nCloses #${good}\n[^]*sh check.sh .passed[^]*claims[^]*All done`),
  );
  expect(pull.body).not.toMatch(new RegExp(`Fixes #1|${repo.env.GITEA_TOKEN}`));
  expect(await pullFor(weak)).toMatchObject({
    draft: true,
    body: expect.stringContaining("not with the original tests"),
  });
  expect(await repo.commentsOn(bad)).toEqual([expect.stringContaining("failed with exit code 1")]);

  const other = clone();
  other.git("fetch", "-q", "origin", "refs/notes/gaffer:refs/notes/gaffer", `refs/gaffer/kept/${bad}:kept`);
  const key = join(space.home, ".gaffer/keys/attestation.pub");
  expect((await gaffer(other, ["verify", `origin/gaffer/${good}`, "--key", key, "--json"])).json().status).toBe(
    "fresh",
  );
  expect(other.git("ls-tree", "--name-only", "kept").split("\n")).toEqual(expect.arrayContaining(["half", "newer"]));

  // A machine with no memory of all that adopts the kept work, the branch and the pull request.
  await repo.comment(bad, "do rm broken", "writer");
  await repo.comment(bad, "do touch stranger", "stranger");
  await repo.comment(good, "do touch more", "writer");
  const again = async (id) => (await gaffer(other, ["run", `${repo.webUrl}/issues/${id}`, ...WORK])).json();
  expect((await again(bad)).verification).toMatchObject({ verdict: "passed", changed_files: ["half"] });
  const updated = await again(good);
  expect([updated.pull_request, other.git("rev-parse", `${updated.commit}^`)]).toEqual([
    pull.html_url,
    run[good].commit,
  ]);
  expect(other.git("ls-remote", "origin", "refs/gaffer/*")).toBe("");
  expect(other.git("notes", "--ref", "gaffer", "list").split("\n")).toHaveLength(3);
  expect(await repo.call("GET", "/pulls?state=all&limit=3&page=2")).toEqual([]);
}, 300_000);

test("on Gitea, work on a suite that was red before is a draft that says so", async () => {
  const { repo, space, pullFor } = await onGitea();
  const manifest = JSON.stringify({ scripts: { test: "sh check.sh" } });
  await repo.call("POST", "/contents/package.json", { content: btoa(manifest) });
  await repo.call("POST", "/contents/broken", { content: btoa("yes\n") });
  const id = await repo.issue("Unrelated", { body: "do touch good" });
  const run = await gaffer(space, ["run", `${repo.webUrl}/issues/${id}`, "--worker", WORKER, "--trust", "--json"]);
  expect([run.code, run.json()]).toMatchObject([3, { outcome: "failed", attempts: 1 }]);
  expect(await pullFor(id)).toMatchObject({
    draft: true,
    body: expect.stringContaining("fails without this change too"),
  });
}, 120_000);

test("on Gitea, a dispatcher that is killed after each push opens one pull request", async () => {
  const { repo, space, args } = await onGitea();
  const id = await repo.issue("Add a file", { body: "do echo line >> new" });
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const shim = `#!/bin/sh\n${git} "$@" || exit\ncase "$*" in push*"$POINT"*) echo reached > "$SIGN"; exec sleep 600;; esac\n`;
  writeFiles(space.root, { "bin/git": shim });
  for (const [round, POINT] of ["refs/heads/gaffer", "refs/notes/gaffer"].entries()) {
    const env = { POINT, SIGN: join(space.root, `sign-${round}`), PATH: `${space.root}/bin:${space.env.PATH}` };
    const { child, done } = startGaffer(space, args, { env });
    await eventually(() => space.read(`../sign-${round}`));
    child.kill("SIGKILL");
    await done;
  }
  const run = withIssues(await gaffer(space, args));
  expect((await repo.pulls()).map(({ head }) => head.sha)).toEqual([run[id].commit]);
  expect([run.code, space.git("show", `${run[id].commit}:new`)]).toEqual([0, "line"]);
}, 300_000);

test("on Gitea, work that commits a secret is not pushed, not even to be kept", async () => {
  const { repo, space, args } = await onGitea();
  const id = await repo.issue("Leaks", { body: "do printf '%s%s' dummy-5f1c 9e7a3b2d4086 > token.txt" });
  await gaffer(space, args, { env: { NPM_TOKEN: "dummy-5f1c9e7a3b2d4086" } });
  expect(await repo.commentsOn(id)).toEqual([expect.stringMatching(/commits a secret.*of the machine that did it/s)]);
  expect(space.git("ls-remote", "origin")).not.toContain("gaffer");
}, 300_000);

test("on the GitHub emulator, an issue becomes a pull request", async () => {
  const repo = await githubRepo();
  const space = workspace({ "check.sh": "test ! -e broken\n" });
  // The emulator serves no git, so a bare repository stands in at its address.
  const bare = join(space.root, "remote.git");
  space.git("clone", "-q", "--bare", ".", bare);
  space.git("config", `url.${bare}.insteadOf`, `${repo.webUrl}.git`);
  const id = await repo.issue("Add a file", { body: "do touch new" });
  const run = withIssues(
    await gaffer(space, ["dispatch", "--github", "owner/app", "--once", ...WORK], { env: repo.env }),
  );
  expect(run[id]).toMatchObject({ outcome: "passed", pull_request: expect.stringContaining("/pull/") });
  expect(await repo.pulls()).toMatchObject([
    { head: { ref: `gaffer/${id}` }, body: expect.stringContaining(`Closes #${id}`) },
  ]);
  expect(space.git("--git-dir", bare, "rev-parse", `gaffer/${id}`)).toBe(run[id].commit);
}, 300_000);
