// The page follows an issue on a real Gitea, and the comments that it advises do what it says.
import { afterAll, expect, it } from "vitest";
import { group, useChromium } from "../dashboard/page.ts";
import { started } from "../dashboard/support.ts";
import { inReview, PROJECT } from "../dispatch/in-review.ts";
import { eventually } from "../support/processes.ts";
import { workspace } from "../support/workspace.ts";
import { startGitea } from "./gitea.ts";

const visit = useChromium();
const gitea = await startGitea();
afterAll(gitea.stop);

it("shows an issue from its question, through red CI, a conflict and a base that breaks it, to its merge", async () => {
  const repo = await gitea.newRepo({ private: true });
  const space = workspace(PROJECT);
  const remote = `${repo.webUrl}.git`.replace("//", `//owner:${gitea.tokens.owner}@`);
  space.git("push", "-q", remote, "main");
  await eventually(async () => !(await repo.call("GET", "")).empty);
  const { nextWorker, dispatch, push, tipOf } = inReview({ repo, space, remote, board: ["--gitea", repo.webUrl] });
  const id = await repo.issue("Add a greeting");
  nextWorker('echo "BLOCKED: Which language?"');
  await dispatch();
  const dashboard = await started(space);
  const page = await visit({ ...dashboard, url: `${dashboard.url}#issue=${id}` });
  const shows = (name, label) => group(page, name).locator(".badge", { hasText: label }).waitFor();
  const says = (text) => page.getByRole("article").getByText(text).first().waitFor();
  await shows("Needs you", "Waiting for answer");
  await says("Comment /gaffer <answer> on the issue");

  await repo.comment(id, "/gaffer Korean, please.", "writer");
  nextWorker("echo 안녕 >> app.txt");
  await dispatch();
  await shows("Ready to review", "In review");
  await says("Follow-up for a maintainer's answer");
  await says("Korean, please.");

  // This worker mends nothing, so a person is needed.
  await repo.failCi(tipOf(`gaffer/${id}`), "lint", "The linter found 1 problem", "Error");
  nextWorker("echo That is not my doing.");
  await dispatch();
  await shows("Needs you", "CI red");
  await says("A CI check failed on");
  await says("/gaffer retry");

  // No follow-up is left.
  push("main", { "app.txt": "one\ntwo\n" });
  await dispatch({ followUpRounds: 1 });
  await shows("Needs you", "Conflict");
  await says("It conflicts with the base in app.txt");

  const [{ number }] = await repo.pulls();
  await repo.comment(number, "/gaffer retry", "writer");
  nextWorker('printf "one\\ntwo\\n안녕\\n" > app.txt; touch extra.txt');
  await dispatch();
  await shows("Ready to review", "In review");

  push("main", { "check.sh": 'test ! -e extra.txt || ! echo "FAIL: extra.txt"\n' });
  nextWorker("echo I give up.");
  await dispatch();
  await shows("Needs you", "Broken by base");
  await group(page, "Since the first result").getByText("FAIL: extra.txt").waitFor();

  await repo.merge(number);
  expect(await dispatch()).toMatchObject({ stage: "merged" });
  await shows("Merged, closed or cancelled", "Merged");
}, 600_000);
