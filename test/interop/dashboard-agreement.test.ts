// The page, `gaffer status` and git must tell the same story, however work is interrupted. Only the model is a script.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { dollars } from "../../src/core/util/format.ts";
import { group, heading, press, useChromium } from "../dashboard/page.ts";
import { started } from "../dashboard/support.ts";
import { gaffer, startGaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { workspace } from "../support/workspace.ts";

const visit = useChromium();
const PATIENTLY = { timeout: 60_000, interval: 500 };
const FLAGS = ["--board", "issues", "--contract", "none", "--check", "sh check.sh", "--sandbox", "off", "--trust"];

const write = (file_path, content) => ({
  calls: [{ name: "Write", input: { file_path, content } }],
  usage: { input_tokens: 20_000 },
});

/** A dispatcher whose worker has written a file, made a false claim, and now waits for the model. */
async function atWork() {
  const space = workspace({ "issues/1.md": "# 합계\n", "check.sh": "grep -q 3 sum.txt\n" });
  const model = await mock([
    write("half.txt", "begun\n"),
    "All done.",
    { text: "Never sent.", delayMs: 600_000 },
    write("sum.txt", "3\n"),
    "Done.",
  ]);
  const dispatch = (...more) => startGaffer(space, ["dispatch", ...FLAGS, ...more], { env: model.env });
  const dispatcher = dispatch();
  const dashboard = await started(space);
  const page = await visit(dashboard);
  page.on("dialog", (dialog) => dialog.accept());
  await expect.poll(() => model.requests.length, PATIENTLY).toBe(3);
  await page.getByText("1 false claim caught").waitFor();
  await page.locator(".title").click();
  const status = async () => (await gaffer(space, ["status", "--json"])).json().issues[0];
  const row = async () => (await dashboard.get("board")).rows[0];

  /** Waits for the page to show `label`, compares the three, and returns what `gaffer status` says. */
  async function agree(label, files) {
    await page.locator(".issue > header").getByText(label, { exact: true }).waitFor();
    await page.getByRole("button", { name: /^(Retry|Cancel)$/ }).waitFor();
    const report = await status();
    expect(report.outcome ?? report.state).toBe(label.toLowerCase());
    expect(report.cost_usd).toBeGreaterThan(0);
    await expect.poll(() => page.locator(".row .cost").textContent(), PATIENTLY).toBe(dollars(report.cost_usd));
    const { tallies } = await row();
    expect(tallies.reduce((sum, { costUsd }) => sum + costUsd, 0)).toBeCloseTo(report.cost_usd, 9);
    expect(tallies.reduce((sum, { refused }) => sum + refused, 0)).toBe(1);
    await press(page, "Attempts");
    expect(await page.locator(".timeline h2").first().innerText()).toBe(`Attempt ${report.attempts}`);

    const inGit = space.git("diff", "--name-only", "main", "gaffer/1").split("\n").filter(Boolean);
    expect(inGit).toEqual(files);
    await press(page, "Diff");
    if (inGit.length === 0) {
      expect(report.commit).toBeNull();
      await page.getByText("Its worktree holds uncommitted work").first().waitFor();
      expect(existsSync(join(await page.locator(".why .notice code").innerText(), "half.txt"))).toBe(true);
      return report;
    }
    const tip = space.git("rev-parse", "gaffer/1");
    expect(report.commit).toBe(tip);
    await page.locator(".issue").getByText(tip.slice(0, 8)).waitFor();
    expect(await page.locator(".file summary code").allInnerTexts()).toEqual(inGit);
    return report;
  }

  async function stop(signal) {
    dispatcher.child.kill(signal);
    await dispatcher.done;
  }
  return { space, page, dispatch, stop, agree, row };
}

it("after Cancel, a Retry with no dispatcher, the next attempt, a commit on the branch and its merge", async () => {
  const { space, page, dispatch, stop, agree } = await atWork();
  await press(page, "Cancel");
  const cancelled = await agree("Cancelled", ["half.txt"]);
  await stop("SIGINT");
  await press(page, "Retry");
  await group(page, "Needs you").getByText("No dispatcher is running").waitFor();
  await agree("Queued", ["half.txt"]);

  await dispatch("--once").done;
  const verified = await agree("Verified", ["half.txt", "sum.txt"]);
  expect(verified.attempts).toBe(2);
  expect(verified.cost_usd).toBeGreaterThan(cancelled.cost_usd);

  space.git("switch", "-q", "gaffer/1");
  space.write({ "sum.txt": "4\n" });
  space.commit();
  expect((await gaffer(space, ["verify", "gaffer/1", "--json"])).json().status).toBe("stale");
  expect((await gaffer(space, ["status", "--json"])).json().issues).toMatchObject([{ stage: "stale" }]);
  await group(page, "Needs you").getByText("past the attested commit").waitFor();
  await press(page, "Attestation");
  await page.getByText("Changed since: sum.txt").waitFor();
  space.git("switch", "-q", "main");
  space.git("merge", "--squash", "gaffer/1");
  space.commit();
  await group(page, "Merged, closed or cancelled").getByText("Merged into main").waitFor();
  expect((await gaffer(space, ["status"])).stdout).toContain("verified, merged");
});

it("after Ctrl-C, whose idle time is no time at work, and under the budget of a flag", async () => {
  const { page, dispatch, stop, agree, row } = await atWork();
  await stop("SIGINT");
  const stoppedAt = Date.now();
  await agree("Stalled", ["half.txt"]);
  await page.keyboard.press("Escape");
  await page.getByRole("figure").filter({ hasText: "Outcomes" }).getByText("0 of 0").waitFor();
  await page.locator(".title").click();

  await dispatch("--once", "--daily-budget-usd", "0.001").done;
  await page.getByRole("status").getByText("of the daily $0.001 is spent").waitFor();
  await dispatch("--once").done;
  await agree("Verified", ["half.txt", "sum.txt"]);
  expect((await row()).tallies[0].at).toBeLessThanOrEqual(stoppedAt);
  await page.keyboard.press("Escape");
  await heading(page, "Nothing is stuck");
});

it("after SIGKILL, then Cancel, then Retry", async () => {
  const { page, dispatch, stop, agree } = await atWork();
  await stop("SIGKILL");
  await agree("Stalled", []);
  await press(page, "Cancel");
  await agree("Cancelled", ["half.txt"]);
  await press(page, "Retry");
  await agree("Queued", ["half.txt"]);
  await dispatch("--once").done;
  await agree("Verified", ["half.txt", "sum.txt"]);
  expect(await page.getByText("uncommitted work").count()).toBe(0);
});
