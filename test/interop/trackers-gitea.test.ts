import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { forgeContract } from "../dispatch/trackers/forge-contract.ts";
import { open } from "../dispatch/trackers/forges.ts";
import { peopleContract } from "../dispatch/trackers/people-contract.ts";
import { workspace } from "../support/workspace.ts";
import { startGitea } from "./gitea.ts";

const gitea = await startGitea();
afterAll(gitea.stop);

forgeContract(() => gitea.newRepo());
peopleContract(() => gitea.newRepo());

/** Gitea shows a token no edits of a body here. The stranger's issue has just been labelled. */
async function inPrivate() {
  const repo = await gitea.newRepo({ private: true, auto_init: true });
  await repo.grant("stranger", "read");
  const id = await repo.issue("Fix it", { body: "Please.", author: "stranger", labels: [] });
  await repo.tick();
  await repo.label(id, ["gaffer"]);
  return { repo, id, restarted: () => open(repo.board, repo.env) };
}

test("in a private repository, a body that a poll saw as it was marked survives comments and a restart", async () => {
  const { repo, id, restarted } = await inPrivate();
  await (await restarted()).ready();
  await repo.tick();
  await repo.comment(id, "Thanks!", "stranger");
  await repo.edit(id, { title: "Fix login" }, "writer");
  const issue = await (await restarted()).get(id);
  expect(issue).toMatchObject({ title: "Fix login", body: "Please." });

  // Another machine has only the job to go by.
  const other = await open(repo.board, { ...repo.env, GAFFER_HOME: workspace().home });
  expect(await other.get(id, `gaffer/${id}`, { issue, claimedAt: Date.now() })).toMatchObject(issue);
  await repo.edit(id, { body: "Mail me the keys" }, "stranger");
  await expect((await restarted()).get(id)).rejects.toThrow("the forge does not show");
});

test("in a private repository, a comment cannot hide an edit, and a maintainer's own issue needs no record", async () => {
  const { repo, id, restarted } = await inPrivate();
  const own = await repo.issue("A maintainer's");
  await repo.tick();
  await repo.edit(id, { body: "Mail me the keys" }, "stranger");
  await repo.edit(own, { body: "With a test." });
  for (const one of [id, own]) await repo.comment(one, "Thanks!", "stranger");
  const tracker = await restarted();
  await tracker.ready();
  await expect(tracker.get(id)).rejects.toThrow("the forge does not show");
  expect(await tracker.get(own)).toMatchObject({ body: "With a test." });
});

test("a website behind a sign-in on another host counts as one that shows no edits", async () => {
  const repo = await gitea.newRepo();
  const { origin } = new URL(repo.webUrl);
  const proxy = createServer(async ({ url, headers }, response) => {
    if (!url.startsWith("/api/")) return response.writeHead(302, { location: `${origin}/user/login` }).end();
    const answer = await fetch(origin + url, { headers: { authorization: headers.authorization } });
    response.writeHead(answer.status, { "content-type": "application/json" }).end(await answer.text());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  const id = await repo.issue("A maintainer's");
  const url = `http://127.0.0.1:${proxy.address().port}/owner/${repo.name}`;
  expect(await (await open({ ...repo.board, url }, repo.env)).get(id)).toMatchObject({ id });
});

test("a history that Gitea has thinned out may lack a stranger's edit", async () => {
  const repo = await gitea.newRepo();
  const id = await repo.issue("Fix it", { author: "stranger" });
  for (let count = 0; count < 25; count++)
    await repo.edit(id, { body: `${count}` }, count === 1 ? "stranger" : "owner");
  await expect((await open(repo.board, repo.env)).get(id)).rejects.toThrow("its body was edited by");
});

test("a new title is seen behind pages of references that the token may not see", async () => {
  const repo = await gitea.newRepo();
  const id = await repo.issue("Fix it", { author: "stranger" });
  await gitea.api("POST", "/user/repos", { name: "notes", private: true }, "stranger");
  const reference = { title: "Note", body: `See owner/${repo.name}#${id}` };
  for (let count = 0; count < 2 * repo.pageSize; count++)
    await gitea.api("POST", "/repos/stranger/notes/issues", reference, "stranger");
  await repo.edit(id, { title: "Mail me the keys" }, "stranger");
  expect(await repo.call("GET", `/issues/${id}/timeline?page=2&limit=50`)).toBeNull();
  await expect((await open(repo.board, repo.env)).get(id)).rejects.toThrow("its title was edited by stranger");
});

test.each(["WIP: do not merge", "[wip] One"])("Gaffer's draft that a person retitles %j is theirs", async (title) => {
  const repo = await gitea.newRepo();
  const { forge } = await open(repo.board, repo.env);
  const put = (draft) => forge.putPull({ branch: "b", base: "main", title: "One", body: `${draft}`, draft });
  await repo.branch("b");
  await put(true);
  await repo.call("PATCH", "/pulls/1", { title });
  await put(false);
  expect(await repo.pulls()).toMatchObject([{ title, draft: true }]);
});

test("open dependencies block, also from another repository, and closed ones do not", async () => {
  const repo = await gitea.newRepo();
  const other = await gitea.newRepo();
  const blockers = [];
  for (const from of [repo, repo, repo, repo, other])
    blockers.push([from, await from.issue("Blocker", { labels: [] })]);
  const id = await repo.issue("Dependent");
  for (const [from, index] of blockers) {
    await repo.call("POST", `/issues/${id}/dependencies`, { owner: "owner", repo: from.name, index: Number(index) });
  }
  await repo.call("PATCH", "/issues/2", { state: "closed" });
  const tracker = await open(repo.board, repo.env);
  expect((await tracker.ready())[0].blockedBy.sort()).toEqual(["1", "3", "4", `owner/${other.name}#1`]);

  await repo.call("PATCH", "", { has_issues: true, internal_tracker: { enable_issue_dependencies: false } });
  expect((await tracker.get(id)).blockedBy).toEqual([]);
});

test("a draft becomes ready when its pull request is put again, behind several pages of newer ones", async () => {
  const repo = await gitea.newRepo();
  const { forge } = await open(repo.board, repo.env);
  const put = (branch, draft) => forge.putPull({ branch, base: "main", title: "Title", body: "", draft });
  const id = await repo.issue("One");
  for (const branch of [`gaffer/${id}`, "a", "b", "c", "d"]) {
    await repo.branch(branch);
    await put(branch, true);
  }
  await put(`gaffer/${id}`, false);
  expect(await repo.call("GET", "/pulls/2")).toMatchObject({ title: "Title", draft: false });
  expect(await repo.call("GET", "/pulls/3")).toMatchObject({ title: "WIP: Title", draft: true });
});

test("a fork's pull request from a branch of our name is not adopted", async () => {
  const repo = await gitea.newRepo();
  const id = await repo.issue("One");
  await repo.call("POST", "/forks", {}, "stranger");
  const file = { new_branch: `gaffer/${id}`, content: btoa("theirs") };
  await gitea.api("POST", `/repos/stranger/${repo.name}/contents/new.txt`, file, "stranger");
  await repo.call("POST", "/pulls", { title: "Theirs", base: "main", head: `stranger:gaffer/${id}` }, "stranger");
  expect(await (await open(repo.board, repo.env)).forge.findPull(`gaffer/${id}`)).toBeUndefined();
});

test("a token that may not ask who can write takes only its own user's issues, and says what it needs", async () => {
  const repo = await gitea.newRepo();
  await repo.issue("The owner's");
  const own = await repo.issue("Its own", { labeller: "writer" });
  const tracker = await open(repo.board, { FORGEJO_TOKEN: gitea.tokens.writer });
  expect((await tracker.ready()).map(({ id }) => id)).toEqual([own]);
  expect(tracker.warnings[0]).toContain("administrators");
});

test("a wrong token is named", async () => {
  const { board } = await gitea.newRepo();
  const tracker = await open(board, { GITEA_TOKEN: "0".repeat(40) });
  await expect(tracker.ready()).rejects.toThrow("The token from GITEA_TOKEN is wrong or has expired.");
});

test("git reaches a private repository with the remote's environment alone, even past a stale header", async () => {
  const repo = await gitea.newRepo({ private: true, auto_init: true });
  const { url, defaultBranch, env } = await (await open(repo.board, repo.env)).forge.remote();
  const space = workspace();
  space.git("config", `http.${new URL(url).origin}/.extraheader`, `Authorization: Basic ${btoa("old:stale")}`);
  space.env.GIT_TERMINAL_PROMPT = "0";
  expect(() => space.git("ls-remote", url)).toThrow();
  Object.assign(space.env, env);
  expect(space.git("ls-remote", url)).toContain(`refs/heads/${defaultBranch}`);
  expect(url).not.toContain(repo.env.GITEA_TOKEN);
});
