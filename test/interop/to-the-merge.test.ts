// One issue from its question to its merge, with nothing but `gaffer dispatch` on the dispatcher's host.
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { inReview, PROJECT } from "../dispatch/in-review.ts";
import { githubWithClone } from "../dispatch/trackers/forges.ts";
import { startGaffer } from "../support/cli.ts";
import { eventually } from "../support/processes.ts";
import { startTemporal } from "../support/temporal.ts";
import { workspace } from "../support/workspace.ts";
import { startGitea } from "./gitea.ts";

const [gitea, temporal] = await Promise.all([startGitea(), startTemporal()]);
afterAll(() => Promise.all([gitea.stop(), temporal.close()]));

const CI_LOG = [
  "2026-01-01T10:00:00.1Z ##[group]Set up job",
  ...Array.from({ length: 3000 }, (_, at) => `2026-01-01T10:00:01.1Z downloaded package ${at}`),
  "2026-01-01T10:00:02.1Z \u001b[31mError: lint.txt is missing\u001b[0m",
  "2026-01-01T10:00:03.1Z ##[error]Process completed with exit code 1.",
  "2026-01-01T10:00:04.1Z Cleaning up orphan processes",
].join("\n");

/** The dispatcher reaches Gitea through a proxy, which calls `onWrite` before it hands back the answer to a write. */
async function onGitea(onWrite) {
  const repo = await gitea.newRepo({ private: true });
  await repo.grant("stranger", "read");
  const space = workspace(PROJECT);
  const remote = `${repo.webUrl}.git`.replace("//", `//owner:${gitea.tokens.owner}@`);
  space.git("push", "-q", remote, "main");
  await eventually(async () => !(await repo.call("GET", "")).empty);
  const proxy = createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const body = await buffer(incoming);
    const pass = (answer) => {
      // A push starts with its commits and its ref. The notes get a new commit at each try.
      const what = url.endsWith("receive-pack")
        ? body.toString("latin1", 0, 120).replace(/.* refs\/notes\/.*/s, "notes")
        : body;
      if (method !== "GET" && !url.endsWith("upload-pack")) onWrite(`${method} ${url} ${what}`);
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    };
    request(new URL(url, repo.webUrl), { method, headers }, pass).end(body);
  });
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => proxy.close().closeAllConnections());
  return { repo, space, remote, board: ["--gitea", `http://127.0.0.1:${proxy.address().port}/owner/${repo.name}`] };
}

function onGithub(onWrite) {
  async function answer({ method, path, json }, pass) {
    const reply = await pass();
    if (method !== "GET" && path !== "/graphql") onWrite(`${method} ${path} ${JSON.stringify(json)}`);
    return reply;
  }
  return githubWithClone(PROJECT, { answer });
}

const EVERY_WRITE = /./;
/** A Temporal worker takes seconds to start, so it is killed less often. */
const EVERY_TEXT = /^POST \S+\/(comments|pulls) /;

test.each([
  ["a real Gitea", "local", onGitea, EVERY_WRITE],
  ["a real Gitea", "temporal", onGitea, EVERY_TEXT],
  ["the GitHub stand-in", "local", onGithub, EVERY_TEXT],
  ["the GitHub stand-in", "temporal", onGithub, /^POST \S+\/pulls /],
])(
  "on %s with the %s engine, an issue reaches its merge, and no SIGKILL repeats anything",
  async (_, engine, forge, fatal) => {
    const killedAt = new Set();
    let dispatcher = null;
    const place = await forge((write) => {
      if (!fatal.test(write) || killedAt.has(write)) return;
      killedAt.add(write);
      dispatcher.child.kill("SIGKILL");
    });
    const team = inReview(place, { flags: ["--engine", engine], settings: { lostAfter: 6 } });
    const { repo, space, runs, lastPrompt, nextWorker, push, tipOf, fileOn, statusOf, repliesOn } = team;
    Object.assign(space.env, { TEMPORAL_ADDRESS: temporal.address, GAFFER_FLEET: `fleet-${Math.random()}` });
    async function dispatch() {
      for (;;) {
        dispatcher = startGaffer(space, [...team.args(), "--once"]);
        const run = await dispatcher.done;
        if (run.signal) continue;
        expect(run.stdout, run.stderr).toMatch(/^\{/);
        return run.json().issues[0];
      }
    }

    const id = await repo.issue("Add a greeting", { labels: [] });
    const branch = `gaffer/${id}`;
    await repo.comment(id, "Keep it short.", "writer");
    await repo.comment(id, "/gaffer OUTSIDER before", "stranger");
    await repo.label(id, ["gaffer"]);
    nextWorker('echo "BLOCKED: Which language?"');
    expect(await dispatch()).toMatchObject({ outcome: "blocked", stage: "waiting_for_answer" });
    expect(lastPrompt()).toContain("Keep it short.");
    expect(await repliesOn(id)).toEqual([expect.stringContaining("Which language?")]);

    await repo.comment(id, "/gaffer OUTSIDER answer", "stranger");
    await repo.comment(id, "/gaffer Korean, please.", "writer");
    nextWorker('echo 안녕 >> app.txt; echo "Added the greeting."');
    expect(await dispatch()).toMatchObject({ outcome: "passed", stage: "in_review" });
    expect(lastPrompt()).toMatch(/writer \(new\):\n\/gaffer Korean, please\.[\s\S]*Which language\?/);
    const [{ number }] = await repo.pulls();
    expect(await statusOf(branch)).toMatchObject({ state: "success" });

    const persons = push(branch, { "notes.txt": "mine\n", ".github/workflows/ci.yml": "on: push\n" });
    await repo.comment(number, "/gaffer OUTSIDER comment", "stranger");
    await repo.review(number, "Nearly.", { path: "app.txt", line: 2, body: "Be polite." }, "writer", "REQUEST_CHANGES");
    await repo.call("POST", `/pulls/${number}/reviews`, { event: "REQUEST_CHANGES", body: "And soon." }, "writer");
    nextWorker('printf "one\\n안녕하세요\\n" > app.txt; echo "Made it polite."');
    await dispatch();
    expect(lastPrompt()).toMatch(/Request for changes by the maintainer writer \(new\):\nNearly\./);
    expect(lastPrompt()).toContain("app.txt:2: Be polite.");
    expect(await repliesOn(number)).toEqual([
      expect.stringMatching(new RegExp(`${tipOf(branch)}.*Made it polite`, "s")),
    ]);

    await repo.failCi(tipOf(branch), "lint", "The linter found 1 problem", CI_LOG);
    nextWorker("touch lint.txt");
    await dispatch();
    expect(lastPrompt()).toMatch(/"lint" fails[\s\S]*The linter found 1 problem/);
    if (repo.ci) {
      expect(lastPrompt()).toContain("\nError: lint.txt is missing\n");
      expect(lastPrompt()).not.toMatch(/package 100\n|orphan|2026-01-01T/);
      expect(new Set(repo.ci.logins)).toEqual(new Set([undefined]));
    }

    const before = tipOf(branch);
    const harmless = push("main", { "other.txt": "harmless\n" });
    await dispatch();
    expect([runs(), tipOf(branch)]).toEqual([4, before]);
    expect(await statusOf(branch)).toMatchObject({
      state: "success",
      description: expect.stringContaining(harmless.slice(0, 7)),
    });

    push("main", { "app.txt": "one\ntwo\n" });
    nextWorker('grep -q "^<<<<<<<" app.txt && printf "one\\ntwo\\n안녕하세요\\n" > app.txt');
    await dispatch();
    expect(lastPrompt()).toContain("conflict markers to resolve in app.txt");

    push("main", {
      "check.sh": `${PROJECT["check.sh"]}test ! -e lint.txt || test -e lint.ok || ! echo "FAIL: lint.ok"\n`,
    });
    nextWorker("touch lint.ok");
    expect(await dispatch()).toMatchObject({ outcome: "passed", stage: "in_review" });
    expect(lastPrompt()).toMatch(/no longer passes[\s\S]*FAIL: lint\.ok/);
    expect(await statusOf(branch)).toMatchObject({ state: "success" });
    const files = ["app.txt", "notes.txt", ".github/workflows/ci.yml"].map((path) => fileOn(branch, path));
    expect(files).toEqual(["one\ntwo\n안녕하세요", "mine", "on: push"]);
    expect(team.person.git("merge-base", persons, tipOf(branch))).toBe(persons);
    expect((await repo.pulls()).map(({ body }) => body)).toEqual([expect.stringContaining("Added the greeting.")]);

    await repo.merge(number);
    expect(await dispatch()).toMatchObject({ id, stage: "merged" });
    expect([runs(), (await repliesOn(id)).length, (await repliesOn(number)).length]).toEqual([6, 2, 4]);
    for (let run = 1; run <= 6; run++) expect(team.told(`${run}.prompt`)).not.toContain("OUTSIDER");
    expect(killedAt.size).toBeGreaterThan(0);
  },
  900_000,
);
