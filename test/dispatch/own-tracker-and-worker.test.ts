import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { dispatch, runTask } from "../../dist/lib/dispatch.js";
import { gaffer } from "../support/cli.ts";
import { workspace } from "../support/workspace.ts";

const TOKEN = "0123456789abcdef0123456789abcdef";
const issue = (id) => ({ id, title: `Title ${id}`, body: "Make the file.", createdAt: "2026-01-01", blockedBy: [] });

function optionsIn({ cwd, env }, settings = {}) {
  return {
    cwd,
    env: { ...env, GITEA_TOKEN: TOKEN },
    sandbox: "off",
    checks: ["test -e done"],
    settings: { dispatch: { contract: "none", retryDelay: 0, ...settings } },
  };
}

test("a program's own tracker and worker take an issue through the gate to a pull request", async () => {
  const space = workspace();
  space.git("clone", "-q", "--bare", ".", "../remote.git");
  const url = join(space.root, "remote.git");
  // A class, whose methods need their `this`.
  class Tickets {
    name = "tickets";
    issues = [issue("T-1"), { ...issue("T-2"), blockedBy: undefined }];
    pulls = [];
    forge = {
      remote: async () => ({ url, defaultBranch: "main", env: {} }),
      findPull: async () => undefined,
      putPull: async (pull) => this.pulls.push(pull) && { url: "https://tickets.test/1", state: "open" },
      putComment: async () => {},
      showStatus: async () => {},
    };
    async ready() {
      return this.issues;
    }
    async get(id) {
      return this.issues.find((one) => one.id === id);
    }
  }
  const tracker = new Tickets();
  const tasks = [];
  const warnings = [];
  async function worker(task) {
    tasks.push(task);
    writeFileSync(join(task.cwd, task.evidence ? "done" : "wrong"), "");
    return { end: "finished", claim: `Done with ${TOKEN}.` };
  }

  const warn = (text) => warnings.push(text);
  const reports = await dispatch({ ...optionsIn(space), tracker, worker, warn, once: true });

  expect(reports).toMatchObject([{ id: "T-1", outcome: "verified", attempts: 2, cost_usd: null }]);
  expect(reports[0].verification.unconfined).toBe(true);
  expect(tasks[0].prompt).toContain("Make the file.");
  expect(tasks[0].env.GITEA_TOKEN).toBeUndefined();
  expect(tasks[1].evidence).toContain("test -e done");
  expect(tracker.pulls).toMatchObject([{ branch: "gaffer/T-1", draft: false }]);
  expect(tracker.pulls[0].body).toContain("Done with");
  expect(tracker.pulls[0].body).not.toContain(TOKEN);
  expect(space.git("-C", url, "rev-parse", "gaffer/T-1")).toBe(reports[0].commit);
  expect(warnings.join("\n")).toMatch(/invalid issue T-2.*blockedBy/s);

  const retried = await gaffer(space, ["retry", "T-1"]);
  expect(retried.code).toBe(2);
  expect(retried.stderr).toContain('came from "tickets"');
});

test.each([
  ["gives up", async () => ({ end: "finished", claim: "BLOCKED: no access" }), "blocked", "no access"],
  ["returns nothing", async () => {}, "error", "invalid report"],
  ["runs too long", ({ signal }) => once(signal, "abort").then(() => signal.throwIfAborted()), "error", "time limit"],
])("when a program's own worker %s, its work is kept", async (name, finish, outcome, reason) => {
  const space = workspace();
  const worker = (task) => {
    writeFileSync(join(task.cwd, "half"), "");
    return finish(task);
  };
  const timeLimit = name === "runs too long" ? 0.01 : undefined;
  const report = await runTask("Make the file", { ...optionsIn(space, { attempts: 1, timeLimit }), worker });
  expect(report).toMatchObject({ outcome, reason: expect.stringContaining(reason) });
  expect(space.git("ls-tree", "--name-only", report.commit)).toBe("half");
});

test.each([
  [{ worker: "claude" }, "settings.dispatch.worker"],
  [{ tracker: { github: "a/b" } }, "settings.dispatch.tracker"],
  [{ tracker: { name: "t", ready() {}, get() {} }, settings: { dispatch: { engine: "temporal" } } }, "local engine"],
])("dispatch refuses %j", async (options, advice) => {
  await expect(dispatch({ ...optionsIn(workspace()), ...options })).rejects.toThrow(advice);
});
