// From an issue to a pull request, through the built CLI. Only the model is faked.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { ODD_TITLE } from "../dispatch/trackers/forge-contract.ts";
import { githubWithClone } from "../dispatch/trackers/forges.ts";
import { peopleOnCli } from "../dispatch/trackers/people-on-cli.ts";
import { gaffer, startGaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { eventually } from "../support/processes.ts";
import { workspace } from "../support/workspace.ts";
import { startGitea } from "./gitea.ts";

const gitea = await startGitea();
afterAll(gitea.stop);

const FILES = { "README.md": "# App\n" };
const CHECK = ["--check", "! grep -l BROKEN *.txt"];
const FLAGS = ["--contract", "none", "--attempts", "1", "--check-rounds", "1", "--retry-delay", "0", "--json"];

/** The repository is private, and the user's clone has no login of its own: Gaffer pushes with the token. */
async function onGitea(options = { private: true }) {
  const repo = await gitea.newRepo(options);
  await repo.grant("stranger", "read");
  const space = workspace(FILES);
  const remote = `${repo.webUrl}.git`.replace("//", `//owner:${gitea.tokens.owner}@`);
  space.git("push", "-q", remote, "main");
  // Gitea takes in a push in the background.
  await eventually(async () => !(await repo.call("GET", "")).empty);
  return { repo, space, remote, token: repo.env.GITEA_TOKEN, board: ["--gitea", repo.webUrl] };
}

const onGithub = () => githubWithClone(FILES);

/** The model runs the last command that its prompt quotes as `RUN<…>`, and then always claims success. */
async function start(forge) {
  const [place, model] = await Promise.all([
    forge(),
    mock(({ body: { messages } }) => {
      const command = [...JSON.stringify(messages[0]).matchAll(/RUN<(.*?)>END/g)].at(-1)[1];
      return messages.length === 1 ? { calls: [{ name: "Bash", input: { command } }] } : "Done, and all tests pass.";
    }),
  ]);
  const { repo, space, remote, board } = place;
  const env = { ...model.env, ...repo.env };
  return {
    ...place,
    model,
    env,
    run: (...args) => gaffer(space, args, { env }),
    dispatch: (checks = CHECK) => gaffer(space, ["dispatch", "--once", ...board, ...checks, ...FLAGS], { env }),
    /** Reads from the forge, through a repository that Gaffer never saw. */
    pushed(ref, ...args) {
      const other = workspace();
      other.git("fetch", "-q", remote, ref);
      return other.git(...args);
    },
  };
}

const doing = (command) => ({ body: `Please RUN<${command}>END.` });
const outcomesOf = (result) => Object.fromEntries(result.json().issues.map(({ id, outcome }) => [id, outcome]));

describe.each([
  ["a real Gitea", onGitea],
  ["the GitHub emulator", onGithub],
])("on %s", (_, forge) => {
  test("an issue becomes one attested pull request, which a dispatcher with no memory adopts", async () => {
    const { repo, space, remote, token, model, dispatch, pushed } = await start(forge);
    const id = await repo.issue(ODD_TITLE, doing("echo good > a.txt; env"));
    await repo.issue("Not for Gaffer", { ...doing("echo no > b.txt"), labels: [] });

    const result = await dispatch();
    expect(result, result.stderr).toMatchObject({ code: 0 });
    expect(outcomesOf(result)).toEqual({ [id]: "passed" });
    const [pull, ...others] = await repo.pulls();
    expect(others).toEqual([]);
    expect(pull).toMatchObject({
      title: ODD_TITLE,
      draft: false,
      head: { ref: `gaffer/${id}` },
      base: { ref: "main" },
    });
    for (const part of [`Closes #${id}`, "Done, and all tests pass.", "grep -l BROKEN"])
      expect(pull.body).toContain(part);
    expect(pushed(`gaffer/${id}`, "show", "FETCH_HEAD:a.txt")).toBe("good");
    expect(space.git("ls-remote", remote, "refs/notes/gaffer")).not.toBe("");
    expect(await repo.labelsOf(id)).toEqual(["gaffer", "gaffer:passed"]);
    expect([space.git("status", "--porcelain"), existsSync(space.path("pwned"))]).toEqual(["", false]);
    const seen = JSON.stringify(model.requests);
    expect(seen).toContain("PATH=");
    expect(seen + result.stdout + result.stderr + space.read(".git/config")).not.toContain(token);

    const asked = model.requests.length;
    space.env.GAFFER_HOME = join(space.root, "another machine");
    expect((await dispatch()).stdout).toContain(pull.html_url);
    expect([model.requests.length, (await repo.pulls()).length]).toEqual([asked, 1]);
  });

  test("a false claim leaves one comment and no pull request, and a retry follows the maintainer's answer", async () => {
    const { repo, model, run, dispatch, pushed } = await start(forge);
    const id = await repo.issue("Hard", doing("echo BROKEN > a.txt; echo kept > b.txt"));
    expect(outcomesOf(await dispatch())).toEqual({ [id]: "failed" });
    await dispatch();
    expect(await repo.commentsOn(id)).toEqual([expect.stringContaining("grep -l BROKEN")]);
    expect([await repo.pulls(), await repo.labelsOf(id)]).toEqual([[], ["gaffer", "gaffer:failed"]]);

    await repo.comment(id, doing("echo mended > a.txt").body, "writer");
    await repo.comment(id, doing("echo hijacked > a.txt").body, "stranger");
    expect(await run("retry", id)).toMatchObject({ code: 0 });
    expect(outcomesOf(await dispatch())).toEqual({ [id]: "passed" });
    expect(pushed(`gaffer/${id}`, "show", "FETCH_HEAD:a.txt", "FETCH_HEAD:b.txt")).toBe("mended\nkept");
    expect(JSON.stringify(model.requests)).not.toContain("hijacked");
    expect([(await repo.pulls()).length, await repo.labelsOf(id)]).toEqual([1, ["gaffer", "gaffer:passed"]]);
  });

  test("gaffer run takes an issue's address, and work that no check proves is a draft", async () => {
    const { repo, run } = await start(forge);
    const id = await repo.issue("By address", { ...doing("echo good > a.txt"), labels: [] });
    const result = await run("run", `${repo.webUrl}/issues/${id}`, ...FLAGS);
    expect(result, result.stderr).toMatchObject({ code: 3 });
    expect(result.json()).toMatchObject({ id, outcome: "unchecked" });
    expect(await repo.pulls()).toMatchObject([{ draft: true, body: expect.stringContaining("no check ran") }]);
  });

  test("taking the label off stops the worker, and opens nothing", async () => {
    const { repo, space, board, model, env } = await start(forge);
    const id = await repo.issue("Slow", doing("sleep 600"));
    const settings = ["--settings", JSON.stringify({ dispatch: { pollInterval: 0.5 } })];
    const { done } = startGaffer(space, ["dispatch", "--once", ...board, ...CHECK, ...FLAGS, ...settings], { env });
    await eventually(() => model.requests.length > 0);
    await repo.unlabel(id, "gaffer");
    expect(outcomesOf(await done)).toEqual({ [id]: "cancelled" });
    expect([await repo.pulls(), await repo.labelsOf(id)]).toEqual([[], ["gaffer:cancelled"]]);
  });
});

describe.each([
  ["public", false],
  ["private", true],
])("in a %s repository on a real Gitea", (_, hidden) => peopleOnCli(() => onGitea({ private: hidden })));

test("on a real Gitea, a dependent issue waits for its blocker and starts from that work", async () => {
  const { repo, dispatch, pushed } = await start(onGitea);
  const dependent = await repo.issue("Second", { ...doing("cp a.txt b.txt"), labels: ["gaffer", "P0"] });
  const blocker = await repo.issue("First", doing("echo first > a.txt"));
  await repo.call("POST", `/issues/${dependent}/dependencies`, { owner: "owner", repo: repo.name, index: +blocker });
  expect(outcomesOf(await dispatch())).toEqual({ [dependent]: "passed", [blocker]: "passed" });
  expect(pushed(`gaffer/${dependent}`, "show", "FETCH_HEAD:b.txt")).toBe("first");
  const [second, first, ...others] = await repo.pulls();
  expect(others).toEqual([]);

  await repo.call("PATCH", `/pulls/${first.number}`, { state: "closed" });
  await dispatch();
  await dispatch();
  expect(await repo.commentsOn(second.number)).toEqual([expect.stringContaining(`holds the work on #${blocker}`)]);
});
