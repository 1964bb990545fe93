// What can happen to a pull request on its way, through the built CLI and the stand-in for GitHub.
import { join } from "node:path";
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { eventually } from "../support/processes.ts";
import { writeFiles } from "../support/workspace.ts";
import { pause } from "./board.ts";
import { inReview, PROJECT } from "./in-review.ts";
import { githubWithClone, nextSecond } from "./trackers/forges.ts";

async function labelled({ files, ...options } = {}) {
  const team = inReview(await githubWithClone({ ...PROJECT, ...files }), options);
  const id = await team.repo.issue("Add a file");
  const go = (name) => writeFiles(team.out, { [name]: "go" });
  return { ...team, id, branch: `gaffer/${id}`, go, reached: (name) => eventually(() => team.told(`${name}.reached`)) };
}

async function withPull(options, script = "echo new > new.txt") {
  const team = await labelled(options);
  team.nextWorker(script);
  await team.dispatch();
  return { ...team, number: (await team.repo.pulls())[0].number };
}

test("an edit, a comment and a push during an attempt each go to a worker before anything is published", async () => {
  const { repo, id, branch, nextWorker, dispatch, go, reached, told, push, fileOn, runs } = await labelled();
  nextWorker(`echo first > first.txt; ${pause("first")}`);
  nextWorker("echo second > second.txt");
  const running = dispatch();
  await reached("first");
  await repo.edit(id, { body: "Two files, please." }, "writer");
  await repo.comment(id, "And mind the spelling.", "writer");
  await repo.comment(id, "OUTSIDER", "stranger");
  go("first");
  expect(await running).toMatchObject({
    outcome: "passed",
    verification: { changed_files: ["first.txt", "second.txt"] },
  });
  expect(told("2.prompt")).toMatch(/Two files, please.*\(new\):\nAnd mind the spelling.*edited the issue/s);
  expect(told("2.prompt")).not.toContain("OUTSIDER");

  const [{ number }] = await repo.pulls();
  await repo.comment(number, "/Gaffer: add a third", "writer");
  nextWorker(`echo third > third.txt; ${pause("third")}`);
  nextWorker("cat mine.txt > seen.txt");
  const following = dispatch();
  await reached("third");
  push(branch, { "mine.txt": "mine\n" });
  go("third");
  await following;
  expect(["third.txt", "mine.txt", "seen.txt"].map((path) => fileOn(branch, path))).toEqual(["third", "mine", "mine"]);
  expect([runs(), (await repo.commentsOn(number)).length]).toEqual([4, 2]);
});

test("/gaffer stop ends the worker and holds back the next, until a retry by comment or by label", async () => {
  const { repo, id, number, branch, nextWorker, dispatch, reached, tipOf, runs, repliesOn } = await withPull();
  await repo.comment(number, "/gaffer stop using that file", "writer");
  nextWorker(pause("endless"));
  const running = dispatch();
  await reached("endless");
  await repo.comment(number, "/gaffer stop", "writer");
  expect(await running).toMatchObject({ outcome: "cancelled", stage: "in_review" });
  await repo.failCi(tipOf(branch), "lint", "Red", "");
  await repo.comment(number, "/gaffer retry", "stranger");
  expect(await dispatch()).toMatchObject({ stage: "ci_red" });
  expect([runs(), await repliesOn(number)]).toEqual([2, [expect.stringContaining("Stopped.")]]);

  await repo.comment(id, "/gaffer retry", "writer");
  nextWorker("touch third");
  expect(await dispatch()).toMatchObject({ outcome: "passed", stage: "in_review" });
  await repo.unlabel(id, "gaffer");
  await nextSecond();
  await dispatch();
  await repo.comment(id, "/gaffer do more", "writer");
  await dispatch();
  expect((await repliesOn(number)).at(-1)).toContain("no longer marked");
  await repo.label(id, ["gaffer"], "writer");
  nextWorker("touch fourth");
  await dispatch();
  await dispatch();
  expect(runs()).toBe(4);
});

test("a stop that comes before the issue's turn starts no worker", async () => {
  const { repo, id, dispatch, runs, repliesOn } = await labelled();
  await repo.comment(id, "/gaffer stop", "writer");
  expect(await dispatch()).toMatchObject({ outcome: "cancelled" });
  await dispatch();
  expect([runs(), await repliesOn(id)]).toEqual([0, [expect.stringContaining("Stopped.")]]);
});

test("CI that stays red gets its rounds, one word that they are used up, and more after a retry", async () => {
  const team = await withPull({ settings: { followUpRounds: 2 } });
  const { repo, number, branch, nextWorker, dispatch, tipOf, runs, repliesOn } = team;
  for (const round of [1, 2, 3]) {
    await repo.failCi(tipOf(branch), "lint", "Red", "");
    nextWorker(`touch round-${round}`);
    await dispatch();
  }
  expect(await dispatch()).toMatchObject({ stage: "ci_red" });
  expect(runs()).toBe(3);
  expect((await repliesOn(number)).slice(2)).toEqual([expect.stringContaining("2 follow-ups")]);
  await repo.comment(number, "/gaffer retry", "writer");
  await dispatch();
  expect(runs()).toBe(4);
});

test("a follow-up that fails pushes nothing, says so, and leaves the status of the head true", async () => {
  const { repo, number, branch, nextWorker, dispatch, tipOf, statusOf, repliesOn } = await withPull();
  const head = tipOf(branch);
  await repo.comment(number, "/gaffer remove app.txt", "writer");
  nextWorker('rm app.txt; echo "All tests pass."');
  expect(await dispatch()).toMatchObject({ outcome: "failed" });
  expect(await repliesOn(number)).toEqual([expect.stringMatching(/Nothing was pushed.*FAIL: no app\.txt/s)]);
  expect([tipOf(branch), (await statusOf(branch)).state]).toEqual([head, "success"]);

  await repo.comment(number, "/gaffer add another file", "writer");
  nextWorker("touch another");
  expect((await dispatch()).verification).toMatchObject({ verdict: "passed", changed_files: ["another", "new.txt"] });
});

test("CI that a worker leaves alone is not handed out again because the base was merged in", async () => {
  const { repo, branch, nextWorker, dispatch, push, tipOf, runs } = await withPull();
  for (const round of [1, 2]) {
    push("main", { "other.txt": `moved ${round}\n` });
    await repo.failCi(tipOf(branch), "licence", "Sign the agreement", "");
    nextWorker("echo This change is not the cause.");
    await dispatch();
  }
  expect([runs(), await dispatch()]).toMatchObject([2, { stage: "ci_red" }]);
});

test("a base that is red after its own set-up, or whose set-up fails, starts no worker", async () => {
  const flags = ["--setup", 'test ! -e "$OUT/outage" && cp needs.txt built.txt'];
  const { repo, number, branch, dispatch, push, statusOf, runs, go } = await withPull({ flags });
  push("main", { "needs.txt": "missing.txt\n" });
  await dispatch();
  expect((await statusOf(branch)).description).toContain("base alone");
  go("outage");
  push("main", { "needs.txt": "app.txt\n" });
  expect((await dispatch()).stderr).toContain("The set-up fails on the base");
  expect([runs(), await repo.commentsOn(number), (await statusOf(branch)).state]).toEqual([1, [], "pending"]);
});

test("a worker that deletes a person's failing test is not believed, then or after the base moves", async () => {
  const files = { "check.sh": 'for one in test/*.sh; do sh "$one" || exit 1; done\n', "test/old.sh": "true\n" };
  const { repo, number, branch, nextWorker, dispatch, push, statusOf } = await withPull({ files });
  push(branch, { "test/wish.sh": "test -e wish.txt\n" });
  await dispatch();
  expect((await statusOf(branch)).description).toContain("sh check.sh");
  await repo.comment(number, "/gaffer make my test pass", "writer");
  nextWorker("rm test/wish.sh");
  expect((await dispatch()).verification).toMatchObject({ verdict: "tests_changed", changed_tests: ["test/wish.sh"] });
  push("main", { "other.txt": "moved\n" });
  await dispatch();
  expect(await statusOf(branch)).toMatchObject({ state: "failure" });

  await repo.comment(number, "/gaffer put it back, and do it properly", "writer");
  nextWorker('echo "test -e wish.txt" > test/wish.sh; touch wish.txt');
  expect(await dispatch()).toMatchObject({ outcome: "verified" });
  expect(await statusOf(branch)).toMatchObject({ state: "success" });
});

test("a question is answered without a push, and a worker's own question is not buried", async () => {
  const { repo, number, branch, nextWorker, dispatch, push, tipOf, runs, repliesOn } = await withPull();
  const head = tipOf(branch);
  push("main", { "other.txt": "moved\n" });
  await repo.comment(number, "/gaffer why a new file?", "writer");
  nextWorker("echo The issue asks for one.");
  await dispatch();
  expect([tipOf(branch), await repliesOn(number)]).toEqual([head, [expect.stringContaining("asks for one")]]);

  await repo.comment(number, "/gaffer rename it", "writer");
  nextWorker('echo "BLOCKED: To what?"');
  await dispatch();
  await repo.failCi(head, "lint", "Red", "");
  expect([await dispatch(), runs()]).toMatchObject([{ stage: "waiting_for_answer" }, 3]);
});

test("a pull request that is closed and opened again keeps its report", async () => {
  const { repo, number, nextWorker, dispatch } = await withPull({}, "touch new; echo The first report.");
  await repo.call("PATCH", `/pulls/${number}`, { state: "closed" });
  expect(await dispatch()).toMatchObject({ stage: "closed" });
  await repo.comment(number, "/gaffer one more", "writer");
  await repo.call("PATCH", `/pulls/${number}`, { state: "open" });
  nextWorker("touch more; echo The second report.");
  expect(await dispatch()).toMatchObject({ stage: "in_review", attempts: 2 });
  expect((await repo.pulls())[0].body).toContain("The first report.");
});

test("a secret that a person has pushed to the branch does not hold up a follow-up", async () => {
  const { repo, space, number, branch, nextWorker, dispatch, push, runs } = await withPull();
  space.env.NPM_TOKEN = "dummy-5f1c9e7a3b2d4086";
  push(branch, { "token.txt": space.env.NPM_TOKEN });
  await repo.comment(number, "/gaffer take that token out", "writer");
  nextWorker("rm token.txt");
  expect([await dispatch(), runs()]).toMatchObject([{ outcome: "passed" }, 2]);
});

test("run --label takes no issue that an outsider has edited, and run leaves a followed one alone", async () => {
  const { repo, space, id } = await withPull();
  const edited = await repo.issue("Theirs", { author: "stranger" });
  await repo.tick();
  await repo.edit(edited, { body: "OUTSIDER" }, "stranger");
  const work = ["--worker", "true", "--sandbox", "off", "--label", "gaffer"];
  const run = (one) => gaffer(space, ["run", `${repo.webUrl}/issues/${one}`, ...work]);
  expect(await run(edited)).toMatchObject({ code: 2, stderr: expect.stringContaining("mark it again") });
  expect(await run(id)).toMatchObject({ code: 2, stderr: expect.stringContaining("gaffer retry") });
});

test("the status follows a person's pushes and a red base, and neither starts a worker", async () => {
  const { branch, dispatch, push, statusOf, runs } = await withPull();
  push(branch, { "app.txt": null });
  expect(await dispatch()).toMatchObject({ stage: "broken" });
  push("main", { "other.txt": "moved\n" });
  await dispatch();
  expect(await statusOf(branch)).toMatchObject({ state: "failure" });
  push(branch, { "app.txt": "one\n" });
  await dispatch();
  expect(await statusOf(branch)).toMatchObject({ state: "success" });
  push("main", { "needs.txt": "missing.txt\n" });
  await dispatch();
  expect(await statusOf(branch)).toMatchObject({
    state: "failure",
    description: expect.stringContaining("base alone"),
  });
  expect(runs()).toBe(1);
});

test("a maintainer can accept changed tests, for that commit alone", async () => {
  const { repo, number, branch, dispatch, push, statusOf, repliesOn } = await withPull(
    {},
    "rm app.txt; echo true > check.sh",
  );
  await repo.comment(number, "/gaffer accept", "stranger");
  await dispatch();
  expect(await statusOf(branch)).toMatchObject({ state: "failure", description: expect.stringMatching(/^tests_ch/) });
  await repo.comment(number, "/gaffer accept", "writer");
  push("main", { "other.txt": "moved\n" });
  await dispatch();
  expect(await statusOf(branch)).toMatchObject({ state: "success", description: expect.stringContaining("writer") });

  await repo.comment(number, "/gaffer accept", "writer");
  push(branch, { "later.txt": "unseen\n" });
  await dispatch();
  expect(await statusOf(branch)).toMatchObject({ state: "failure" });
  expect((await repliesOn(number)).at(-1)).toContain("Nothing was accepted");
});

test("a person's hooks on the branch stay in it and govern no worker, and what they force away stays away", async () => {
  const { repo, space, number, branch, person, nextWorker, dispatch, push, tipOf, fileOn, told } = await withPull();
  const settings = JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: "command", command: "true" }] }] } });
  push(branch, { ".claude/settings.json": settings });
  await repo.comment(number, "/gaffer go on", "writer");
  nextWorker('ls -A .claude > "$OUT/seen"; touch second');
  expect(await dispatch()).toMatchObject({ outcome: "passed" });
  expect([fileOn(branch, ".claude/settings.json"), told("seen")]).toEqual([settings, ""]);

  const dropped = tipOf(branch);
  person.git("push", "-q", "--force", "origin", `${dropped}^:refs/heads/${branch}`);
  await repo.comment(number, "/gaffer once more", "writer");
  nextWorker("touch third");
  const { verification } = await dispatch();
  expect(verification.changed_files).toEqual([".claude/settings.json", "new.txt", "third"]);
  expect(space.git("for-each-ref", "--contains", dropped, "refs/gaffer/saved")).not.toBe("");
});

test("a pull request that is merged during a follow-up is not opened again", async () => {
  const { repo, number, nextWorker, dispatch, reached, go } = await withPull();
  await repo.comment(number, "/gaffer go on", "writer");
  nextWorker(`touch late; ${pause("late")}`);
  const running = dispatch({ pollInterval: 600 });
  await reached("late");
  await repo.merge(number);
  go("late");
  expect(await running).toMatchObject({ outcome: "cancelled", stage: "merged" });
  expect(await repo.pulls()).toHaveLength(1);
});

test("a dispatcher with no memory repeats no follow-up, and takes up the request that is still open", async () => {
  const { repo, space, number, nextWorker, dispatch, runs, lastPrompt } = await withPull();
  await repo.comment(number, "/gaffer first wish", "writer");
  nextWorker("touch second");
  await dispatch();
  space.env.GAFFER_HOME = join(space.root, "another machine");
  expect(await dispatch()).toMatchObject({ stage: "in_review" });
  expect(runs()).toBe(2);

  await repo.comment(number, "/gaffer second wish", "writer");
  nextWorker("touch third");
  space.env.GAFFER_HOME = join(space.root, "a third machine");
  await dispatch();
  expect([runs(), lastPrompt()]).toEqual([3, expect.stringContaining("second wish")]);
});

test("a token that may not use statuses or checks costs a warning, and nothing else", async () => {
  const answer = ({ path }) => /\/(statuses|commits)\//.test(path) && { status: 403, json: { message: "Forbidden" } };
  const { repo, nextWorker, dispatch } = inReview(await githubWithClone(PROJECT, { answer }));
  await repo.issue("Add a file");
  nextWorker("touch new");
  const { outcome, stderr } = await dispatch();
  expect([outcome, stderr]).toEqual(["passed", expect.stringContaining("write commit statuses")]);
  expect(repo.log.filter(({ status }) => status === 403)).toHaveLength(3);
});

test("retry takes several issues, or all that failed", async () => {
  const { repo, space, id, nextWorker, dispatch } = await labelled({ flags: ["--concurrency", "1"] });
  const others = [await repo.issue("Second"), await repo.issue("Third")];
  for (const script of ["rm app.txt", "rm app.txt", "touch good"]) nextWorker(script);
  await dispatch();
  const retry = (...args) => gaffer(space, ["retry", "--json", ...args]);
  expect(await retry(id, "999")).toMatchObject({ code: 2, stdout: "" });
  expect((await retry("--failed")).json().issues.map((issue) => issue.id)).toEqual([id, others[0]]);
  const mixed = await retry(id, others[1]);
  expect([mixed.code, mixed.json().issues]).toMatchObject([2, [{ id: others[1], state: "queued" }]]);
});
