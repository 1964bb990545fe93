import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { openQueue } from "../../src/dispatch/engines/local/queue.ts";
import { store, transcriptPathFile } from "../../src/dispatch/folders.ts";
import { jobOf, judged, monthOfJobs, POLICY, pullJobOf, TIPS } from "../dashboard/jobs.mjs";
import { group, heading, press, useChromium } from "../dashboard/page.ts";
import { assistant, boardOf, child, logOf, served, started, user, work } from "../dashboard/support.ts";
import { gaffer } from "../support/cli.ts";
import { startTemporal } from "../support/temporal.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

const visit = useChromium();

it("helps when there is nothing yet, follows the queue without a reload, and says when it has lost the server", async () => {
  const server = await served(workspace());
  const page = await visit(server);
  expect(await page.locator("main").innerText()).toMatch(/No issues yet.*gaffer run.*gaffer dispatch/s);
  await server.engine.enqueue(jobOf("1", [judged("blocked")], { reason: "Which currency?" }), POLICY);
  await group(page, "Needs you").getByText("Which currency?").waitFor();
  await expect.poll(() => page.title(), { timeout: 30_000 }).toBe("(1) 내 project · Gaffer");
  await server.close();
  await page.getByText("The dashboard does not answer").waitFor();
  expect(await page.getByText("Which currency?").isVisible()).toBe(true);
});

it("shows the claim beside the evidence, the diff, the transcript with its child, and the pull request", async () => {
  const space = workspace({ "sum.js": "a - b\n" });
  const [parent, reviewer] = ["a", "b"].map((id) => join(space.home, ".gaffer", id, "log.jsonl"));
  writeFiles("/", {
    [parent]: logOf(user("Fix it"), child("a1", "Review", reviewer), assistant("Fixed.")),
    [reviewer]: logOf(user("Review this"), assistant("The sign is right now.")),
  });
  const results = [
    judged("failed", { machine: "build-7", transcriptPath: "/srv/gaffer/log.jsonl" }),
    judged("verified", { ...work(space, { "sum.js": "a + b\n" }), transcriptPath: parent }),
  ];
  results[1].verification.suppressions = [{ file: "sum.js", mark: "eslint-disable" }];
  results[1].verification.shown_by = [{ name: "adds <b>two</b>" }];
  results[1].verification.untested = [{ file: "sum.js", lines: [1, 1] }];
  const pullUrl = "https://forge.invalid/o/r/pull/2";
  const page = await visit(await served(space, [jobOf("1", results, { pullUrl })]));
  expect(await page.getByRole("figure").filter({ hasText: "False claims" }).innerText()).toContain("1 of 2");

  await group(page, "Ready to review").getByText("Issue 1").click();
  const first = page.locator(".timeline > li", { hasText: "Attempt 1" });
  expect(await first.innerText()).toMatch(/False claim.*All tests pass.*npm test exit 1.*expected 3, got -1/s);
  const claim = await first.locator(".claim").boundingBox();
  const evidence = await first.locator(".evidence").boundingBox();
  expect(evidence.y).toBe(claim.y);
  await page.getByText("can hide a fault from the checks: eslint-disable in sum.js").waitFor();
  expect(await page.getByRole("article").getByRole("link", { name: "Pull request" }).getAttribute("href")).toBe(
    pullUrl,
  );

  expect(await page.locator(".finding").first().innerText()).toMatch(/fail without the change\s+adds <b>two<\/b>/);

  await press(page, "Diff");
  expect(await page.locator(".patch .good").innerText()).toBe("+a + b\n");
  expect(await page.locator(".patch .untested").allTextContents()).toEqual([
    "No test notices this change",
    "-a - b\n",
    "+a + b\n",
  ]);
  await press(page, "Transcript");
  await page.getByText("subagent a1: Review").click();
  await page.getByText("The sign is right now.").waitFor();
  await press(page, "Attempt 1");
  await page.getByText("The transcript is on another machine: build-7").waitFor();
  await press(page, "Attestation");
  await page.getByText("No attestation here is about this commit").waitFor();
});

it("shows a pull request's life, with its evidence and what to do", async () => {
  const board = { kind: "custom", name: "none" };
  const comments = [{ id: "review-1", author: "ana", text: "Name it <b>total</b>", request: "changes" }];
  const red = pullJobOf("red", "verified", {
    board,
    review: { redChecks: ["lint <i>"], handled: ["review-1"], rounds: 1, spentUsd: 0, stopped: true },
    followUp: { causes: ["request"], events: ["review-1"], brief: "Act on each comment.", budgetUsd: 50 },
  });
  red.issue.comments = comments;
  const accepted = { head: TIPS.head, verdict: "suspect", by: "ana" };
  const jobs = [
    red,
    pullJobOf("broken", "verified", {
      board,
      measured: { verdict: "failed", brokenByBase: true, evidence: "not ok 7" },
      review: { stopped: true },
    }),
    pullJobOf("accepted", "suspect", { board, review: { accepted } }),
    pullJobOf("merged", "verified", { board, review: { ended: "merged" } }),
    jobOf("asks", [judged("blocked")], { board, reason: "Which rate?" }),
  ];
  const page = await visit(await served(workspace(), jobs));
  const badges = async (name) => (await group(page, name).locator(".badge").allInnerTexts()).sort();
  expect(await badges("Needs you")).toEqual(["Broken by base", "CI red", "Waiting for answer"]);
  expect(await badges("Ready to review")).toEqual(["In review"]);
  expect(await badges("Merged, closed or cancelled")).toEqual(["Merged"]);
  const since = async (id) => {
    await page.locator(".title", { hasText: `Issue ${id}` }).click();
    await heading(page, `Issue ${id}`);
    return group(page, "Since the first result").innerText();
  };
  expect(await since("red")).toMatch(
    /lint <i>.*1 follow-up, for \$0.25.*ana requested changes\s+Name it <b>total<\/b>/s,
  );
  await page.getByText("Follow-up for a maintainer's request").waitFor();
  expect(await since("broken")).toMatch(/Broken by base aaaaaaaa with the base at bbbbbbbb.*not ok 7/s);
  expect(await since("accepted")).toContain("ana has accepted this verdict");
});

it("follows the transcript of an attempt that runs", async () => {
  const space = workspace();
  const path = join(space.home, ".gaffer", "a", "log.jsonl");
  writeFiles("/", { [path]: logOf(...Array.from({ length: 250 }, (_, step) => assistant(`Step ${step}.`))) });
  const server = await served(space);
  const job = jobOf("1", [judged("failed"), undefined], { state: "working" });
  const pathFile = transcriptPathFile(server.home, "1", job.attempts[1]);
  mkdirSync(dirname(pathFile), { recursive: true });
  store(pathFile, path);
  await server.engine.enqueue(job, POLICY);
  // This process owns the job, as a dispatcher would.
  const queue = openQueue(join(server.home, "queue.db"));
  onTestFinished(queue.close);
  queue.adopt(() => true, 1);
  const page = await visit(await started(space));
  await page.getByText("Issue 1").click();
  await press(page, "Transcript");
  await page.getByText("Step 249.").waitFor();
  await page.evaluate(() => scrollTo(0, document.documentElement.scrollHeight));
  for (const step of [250, 251, 252]) appendFileSync(path, `${JSON.stringify(assistant(`Step ${step}.`))}\n`);
  const { y, height } = await page.getByText("Step 252.").boundingBox();
  expect(y + height).toBeLessThan(page.viewportSize().height);
});

it("keeps the charts' period, goes past Show more with j, and finds false claims, in a narrow window too", async () => {
  const space = workspace({ "issues/new.md": "# Later\n\nIts whole text." });
  const board = boardOf(space, "open");
  const closed = [1, 2, 3, 4, 5, 6].map((id) =>
    jobOf(`${id}`, [judged("passed")], { board, at: Date.now() - id * 1000 }),
  );
  const page = await visit(await served(space, [...closed, jobOf("open", [judged("failed")], { board })]));
  await press(page, "30 days");
  await page.getByText("Later").click();
  await page.getByText("Its whole text.").waitFor();
  await page.getByText("Issue 5").click();
  await heading(page, "Issue 5");
  expect(await page.getByText("Issue 6").count()).toBe(0);
  await page.keyboard.press("j");
  await heading(page, "Issue 6");

  await page.setViewportSize({ width: 400, height: 700 });
  await page.getByRole("searchbox").pressSequentially("false claim", { delay: 20 });
  await expect.poll(() => page.locator(".title:visible").allInnerTexts(), { timeout: 30_000 }).toEqual(["Issue open"]);
  expect(await page.getByRole("searchbox").inputValue()).toBe("false claim");
  expect(await page.getByRole("button", { name: "30 days" }).getAttribute("aria-pressed")).toBe("true");
});

it("retries and cancels, once asked and agreed", async () => {
  const space = workspace();
  const server = await served(space, [jobOf("1", [judged("failed")], { board: boardOf(space, "1") })]);
  const page = await visit(server);
  await page.getByText("Issue 1").click();
  page.once("dialog", (dialog) => dialog.dismiss());
  await press(page, "Retry");
  expect((await server.engine.job("1")).state).toBe("done");
  page.on("dialog", (dialog) => dialog.accept());
  await press(page, "Retry");
  await group(page, "Needs you").getByText("No dispatcher is running").waitFor();
  await press(page, "Cancel");
  await group(page, "Merged, closed or cancelled").getByText("Issue 1").waitFor();
  expect((await server.engine.job("1")).outcome).toBe("cancelled");
});

it("keeps markup in issues, claims, files and transcripts as text", async () => {
  const markup = `<img src=x><b id="made">굵게</b> &amp; $(x)`;
  const space = workspace();
  const transcriptPath = join(space.home, ".gaffer", "a", "log.jsonl");
  writeFiles("/", { [transcriptPath]: logOf(assistant(markup)) });
  const result = judged("failed", { ...work(space, { "<i>.html": `${markup}\u202e` }), claim: markup, transcriptPath });
  const job = jobOf(markup, [result], { title: markup, body: markup, pullUrl: "javascript:void 0" });
  const page = await visit(await served(space, [job]));
  await page.locator(".title").click();
  for (const [tab, place] of Object.entries({
    Attempts: ".claim",
    Transcript: ".said",
    Issue: "h3 + .text",
    Diff: ".patch",
  })) {
    await press(page, tab);
    expect(await page.locator(place).innerText()).toContain(markup);
    expect(await page.locator("img, i, #made, a[href^=javascript]").count()).toBe(0);
  }
  expect(await page.locator(".patch").innerText()).toContain("<U+202E>");
});

it("works from the keyboard alone, and keeps the open issue over a reload", async () => {
  const titles = { 1: "First", 2: "Second", 3: "로그인 오류".normalize("NFD") };
  const jobs = Object.entries(titles).map(([id, title]) =>
    jobOf(id, [judged("failed")], { title, at: Date.now() - id * 1000 }),
  );
  const page = await visit(await served(workspace(), jobs));
  for (const key of ["j", "j", "Enter"]) await page.keyboard.press(key);
  await heading(page, "Second");
  await page.keyboard.press("k");
  await heading(page, "First");
  await page.reload();
  await heading(page, "First");
  await page.keyboard.press("Escape");
  await heading(page, "3 issues need you");
  expect(await page.locator(":focus").innerText()).toContain("First");
  await page.keyboard.press("/");
  await page.keyboard.insertText("로그인");
  await group(page, "Needs you").getByText("First").waitFor({ state: "detached" });
  for (const key of ["Enter", "Enter"]) await page.keyboard.press(key);
  await heading(page, titles[3]);
});

it("follows the system's light or dark, switches, and remembers that", async () => {
  const page = await visit(await served(workspace()), { colorScheme: "dark" });
  const red = () =>
    page.evaluate(() => Number(getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)[0]));
  expect(await red()).toBeLessThan(50);
  await press(page, "Switch between light and dark");
  expect(await red()).toBeGreaterThan(200);
  await page.reload();
  await page.locator("main").waitFor();
  expect(await red()).toBeGreaterThan(200);
});

it("fits a phone's width, whatever the length of titles and lines", async () => {
  const space = workspace();
  const long = "가나다x".repeat(100);
  const job = jobOf("x".repeat(60), [judged("failed", { ...work(space, { a: long }), claim: long })], {
    title: long,
    reason: long,
  });
  const page = await visit(await served(space, [job]), { viewport: { width: 360, height: 700 } });
  const width = () => page.evaluate(() => document.documentElement.scrollWidth);
  expect(await width()).toBe(360);
  await page.locator(".title").click();
  await page.locator(".claim").waitFor();
  expect(await width()).toBe(360);
  await press(page, "Diff");
  await page.locator(".patch").waitFor();
  expect(await width()).toBe(360);
});

it("renders only a part of 2,000 issues, yet counts and finds them all", async () => {
  const page = await visit(await served(workspace(), monthOfJobs(2000)));
  const rows = page.locator(".row");
  const atFirst = await rows.count();
  expect(atFirst).toBeLessThan(100);
  await group(page, "Ready to review").getByRole("button").click();
  await rows.nth(atFirst + 199).waitFor();
  await press(page, "30 days");
  await page.getByText("1600 of 2000").waitFor();
  await page.getByRole("searchbox").fill("case 1234");
  await expect
    .poll(() => page.locator(".title").allInnerTexts(), { timeout: 30_000 })
    .toEqual(["Mend the parser's handling of case 1234"]);
});

it("shows and steers work on Temporal through the built command, and tells of an outage", async () => {
  const temporal = await startTemporal();
  onTestFinished(() => temporal.close());
  const space = workspace({ "issues/1.md": "# 합계를 고치기\n" });
  space.git("clone", "-q", "--bare", ".", "../remote.git");
  space.git("remote", "add", "origin", join(space.root, "remote.git"));
  const engine = ["--engine", "temporal"];
  const options = { env: { TEMPORAL_ADDRESS: temporal.address } };
  const page = await visit(await started(space, engine, options));
  await heading(page, "No issues yet");

  const worker = ["--worker", "echo 3 > sum.txt; echo Wrote the sum", "--check", "test -f sum.txt", "--sandbox", "off"];
  const run = await gaffer(
    space,
    ["dispatch", ...engine, ...worker, "--board", "issues", "--once", "--contract", "none"],
    options,
  );
  expect(run.code, run.stderr).toBe(0);
  await group(page, "Ready to review").getByText("합계를 고치기").click();
  for (const [tab, text] of Object.entries({
    Diff: "+3",
    Transcript: "Wrote the sum",
    Attestation: "The signature is good",
  })) {
    await press(page, tab);
    await page.getByRole("article").getByText(text).waitFor();
  }
  page.on("dialog", (dialog) => dialog.accept());
  await press(page, "Retry");
  await page.locator(".row").getByText("Queued").waitFor();
  await press(page, "Cancel");
  await group(page, "Merged, closed or cancelled").getByText("합계를 고치기").waitFor();

  await temporal.kill();
  const notice = page.getByRole("status").getByText("The jobs cannot be read from Temporal");
  await notice.waitFor();
  expect(await page.locator(".pulse").innerText()).toBe("Not live");
  await page.reload();
  await page.getByRole("article").getByText("Wrote the sum").waitFor();
  await temporal.start();
  await notice.waitFor({ state: "detached" });
  expect(await page.locator(".pulse").innerText()).toBe("Live");
});
