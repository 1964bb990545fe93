// The log of a red job of Gitea Actions reaches the worker. The test takes the runner's part, in the runner's protocol.
import { afterAll, expect, test } from "vitest";
import { inReview, PROJECT } from "../dispatch/in-review.ts";
import { eventually } from "../support/processes.ts";
import { workspace } from "../support/workspace.ts";
import { startGitea } from "./gitea.ts";

const gitea = await startGitea({ actions: true });
afterAll(gitea.stop);

const WORKFLOW = "on: pull_request\njobs:\n  lint:\n    runs-on: here\n    steps:\n      - run: lint\n";

async function failNextJob(repo, lines) {
  const headers = { "content-type": "application/json" };
  async function call(method, message) {
    const url = new URL(`/api/actions/runner.v1.RunnerService/${method}`, repo.webUrl);
    const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(message) });
    if (!response.ok) throw new Error(`${method}: ${await response.text()}`);
    return response.json();
  }
  const { token } = await repo.call("POST", "/actions/runners/registration-token");
  const { runner } = await call("Register", { name: "test", token, labels: ["here"] });
  Object.assign(headers, { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token });
  const { id } = await eventually(async () => (await call("FetchTask", {})).task);
  const time = new Date().toJSON();
  await call("UpdateLog", { taskId: id, index: 0, rows: lines.map((content) => ({ time, content })), noMore: true });
  await call("UpdateTask", { state: { id, result: "RESULT_FAILURE", stoppedAt: time } });
}

test("a red job of Gitea Actions starts a worker, with the job's name and log", async () => {
  const repo = await gitea.newRepo({ private: true });
  const space = workspace({ ...PROJECT, ".gitea/workflows/ci.yml": WORKFLOW });
  const remote = `${repo.webUrl}.git`.replace("//", `//owner:${gitea.tokens.owner}@`);
  space.git("push", "-q", remote, "main");
  await eventually(async () => !(await repo.call("GET", "")).empty);
  const { nextWorker, dispatch, lastPrompt, tipOf } = inReview({
    repo,
    space,
    remote,
    board: ["--gitea", repo.webUrl],
  });
  const id = await repo.issue("Add a file");
  nextWorker("touch new");
  await dispatch();

  await failNextJob(repo, ["Linting", "Error: new is empty"]);
  await eventually(async () => (await repo.statusesOn(tipOf(`gaffer/${id}`))).some(({ state }) => state === "failure"));
  nextWorker("echo text > new");
  expect(await dispatch()).toMatchObject({ outcome: "passed" });
  expect(lastPrompt()).toMatch(/lint \(pull_request\)" fails.*From its log:\nLinting\nError: new is empty/s);
});
