// What it costs to watch many pull requests, counted at the stand-in for GitHub.
import { expect, test } from "vitest";
import { openDispatchClient } from "../../src/dispatch/client.ts";
import { newJob } from "../../src/dispatch/pick.ts";
import { inReview, PROJECT } from "./in-review.ts";
import { githubWithClone, nextSecond } from "./trackers/forges.ts";

const PULLS = 200;
/** The lowest hourly limit is the 1,000 of a workflow's own token, and a poll is made every 30 seconds. */
const REQUESTS_A_POLL = 1000 / 120;

test("a poll of 200 open pull requests with nothing new stays within the rate limit, and sees what is new", async () => {
  const place = await githubWithClone(PROJECT);
  const { repo, space, dispatch, nextWorker, runs, lastPrompt, tipOf } = inReview(place);
  const commit = tipOf("main");
  const { engine, policy, trackerFor, close } = await openDispatchClient({ cwd: space.cwd, env: space.env });
  const tracker = await trackerFor(repo.board);
  const numbers = [];
  for (let made = 0; made < PULLS; made++) {
    const id = await repo.issue(`Issue ${made}`);
    const job = newJob(await tracker.get(id), repo.board, new Map());
    space.git("--git-dir", place.remote, "branch", job.branch, commit);
    const pull = await repo.call("POST", "/pulls", { title: "Work", head: job.branch, base: "main" });
    const measured = { head: commit, base: commit, verdict: "passed", at: Date.now(), headSince: 0 };
    await engine.enqueue({ ...job, state: "done", outcome: "passed", pullUrl: pull.html_url, measured }, policy);
    numbers.push(pull.number);
  }
  await close();
  await nextSecond();
  // The first poll posts the statuses, and the second reads them back.
  await dispatch();
  await dispatch();

  // A new process has no ETags, so each of its requests counts.
  repo.log.length = 0;
  await dispatch();
  const [graphql, rest] = [true, false].map((is) => repo.log.filter(({ path }) => (path === "/graphql") === is));
  expect(rest.filter(({ method }) => method !== "GET")).toEqual([]);
  expect(rest.length, rest.map(({ path }) => path).join("\n")).toBeLessThanOrEqual(REQUESTS_A_POLL);
  expect(graphql).toHaveLength(2);

  await repo.call("POST", `/pulls/${numbers[7]}/reviews`, { event: "REQUEST_CHANGES", body: "Not so." }, "writer");
  nextWorker("touch mended");
  await dispatch();
  expect([runs(), lastPrompt()]).toEqual([1, expect.stringContaining("Not so.")]);
}, 600_000);
