// A squash or rebase merge leaves a branch's commit out of the base, so only the forge can say that it was merged.
import { afterAll, expect, test } from "vitest";
import { gc } from "../gc/support.ts";
import { gaffer } from "../support/cli.ts";
import { eventually } from "../support/processes.ts";
import { workspace } from "../support/workspace.ts";
import { startGitea } from "./gitea.ts";

const gitea = await startGitea();
afterAll(gitea.stop);

test("on Gitea, a branch goes once exactly its commit is merged, in any style", async () => {
  const repo = await gitea.newRepo({ private: true });
  const lines = Array.from({ length: 50 }, (_, at) => `line ${at}\n`);
  const space = workspace({ "app.txt": lines.join("") });
  space.env.GITEA_TOKEN = gitea.tokens.owner;
  const remote = `${repo.webUrl}.git`.replace("//", `//owner:${gitea.tokens.owner}@`);
  space.git("push", "-q", remote, "main");
  await eventually(async () => !(await repo.call("GET", "")).empty);

  const worker = 'sed -i "$((GAFFER_ISSUE_ID * 5))s/line/changed/" app.txt';
  const flags = ["--worker", worker, "--check", "true", "--sandbox", "off", "--json"];
  const jobs = {};
  for (const name of ["squash", "rebase", "later", "closed", "open"]) {
    const { html_url } = await repo.call("POST", "/issues", { title: name });
    jobs[name] = (await gaffer(space, ["run", html_url, ...flags])).json();
  }
  // With another change to the same file, no commit of the base has the files of a branch.
  space.write({ "app.txt": `top\n${lines.join("")}` });
  space.commit();
  space.git("push", "-q", remote, "main");
  const pullOf = (name) => `/pulls/${jobs[name].pull_request.split("/").at(-1)}`;
  // Gitea refuses while it is still checking for conflicts.
  const merge = (name, style) =>
    eventually(async () => {
      await repo.call("POST", `${pullOf(name)}/merge`, { Do: style, delete_branch_after_merge: true });
      return true;
    });
  await merge("squash", "squash");
  await merge("rebase", "rebase");
  await merge("later", "squash");
  await repo.call("PATCH", pullOf("closed"), { state: "closed" });
  const { branch, commit } = jobs.later;
  const after = space.git("commit-tree", "-p", commit, "-m", "After the merge", `${commit}^{tree}`);
  space.git("branch", "-f", branch, after);
  space.git("push", "-q", remote, branch);

  const report = await gc(space);
  expect(report.gone("branch")).toEqual([jobs.squash.branch, jobs.rebase.branch].sort());
  expect(["later", "closed", "open"].map((name) => report.why(jobs[name].branch))).toEqual([
    "it has a commit that was not merged",
    "it is not merged",
    "it is not merged",
  ]);
  expect(space.git("for-each-ref", "--contains", jobs.squash.commit)).toContain("refs/gaffer/merged/");

  await gitea.stop();
  const offline = await gaffer(space, ["gc", "--json"]);
  expect([offline.code, offline.json().removed, offline.json().failed.length]).toEqual([1, [], 3]);
});
