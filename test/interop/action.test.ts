// action.yml: linted with the documented workflows, and its steps run as a runner would run them.
import { execFile, execFileSync, spawnSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { githubWithClone } from "../dispatch/trackers/forges.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const ACTION = readFileSync(join(ROOT, "action.yml"), "utf8");
const { inputs: INPUTS, runs } = parse(ACTION);

// The action builds Gaffer where it lies, so it gets a copy.
const actionPath = mkdtempSync(join(tmpdir(), "gaffer-test-action "));
afterAll(() => rmSync(actionPath, { recursive: true, force: true }));
for (const name of ["src", "scripts", "package.json", "tsconfig.json"])
  cpSync(join(ROOT, name), join(actionPath, name), { recursive: true });
symlinkSync(join(ROOT, "node_modules"), join(actionPath, "node_modules"));

/** Runs the steps until one fails. The build is done only once. */
async function runAction(space, { name, event = {}, inputs, github = {}, env = {} }) {
  writeFiles(space.root, { "event.json": event, output: "", "bin/sudo": "#!/bin/sh\nexit 1\n" });
  const context = { github: { action_path: actionPath, token: "", base_ref: "", ...github }, inputs: {}, steps: {} };
  const lookUp = (path) => path.split(".").reduce((value, key) => value?.[key], context) ?? "";
  const expand = (text) => text.replace(/\$\{\{ (\S+) \}\}/g, (_, path) => lookUp(path));
  for (const [key, input] of Object.entries(INPUTS)) context.inputs[key] = inputs[key] ?? expand(input.default);
  const ofRunner = {
    PATH: `${space.root}/bin:${space.env.PATH}`,
    GITHUB_ACTION_PATH: actionPath,
    GITHUB_EVENT_NAME: name,
    GITHUB_EVENT_PATH: join(space.root, "event.json"),
    GITHUB_OUTPUT: join(space.root, "output"),
    GITHUB_REPOSITORY: "owner/app",
  };
  let log = "";
  for (const step of runs.steps) {
    const [, path, operator, value] = step.if ? /^(\S+) (==|!=) '(.*)'$/.exec(step.if) : [];
    if (step.if && (lookUp(path) === value) !== (operator === "==")) continue;
    if (step.name === "Build Gaffer" && existsSync(join(actionPath, "dist/action"))) continue;
    const own = Object.fromEntries(Object.entries(step.env ?? {}).map(([key, text]) => [key, expand(text)]));
    const cwd = expand(step["working-directory"] ?? space.cwd);
    const options = { cwd, env: { ...space.env, ...ofRunner, ...env, ...own } };
    const code = await new Promise((resolve) => {
      execFile("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", step.run], options, (error, out, err) => {
        log += out + err;
        resolve(error?.code ?? 0);
      });
    });
    if (code !== 0) return { code, log };
    const lines = space.read("../output").split("\n");
    if (step.id) context.steps[step.id] = { outputs: Object.fromEntries(lines.map((line) => line.split("="))) };
  }
  return { code: 0, log };
}

test("actionlint and ShellCheck accept the action and the documented workflows", () => {
  const documented = [...readFileSync(join(ROOT, "docs/actions.md"), "utf8").matchAll(/```yaml\n(.*?)```/gs)];
  const [work, verify] = documented.map(([, text]) => text.replace("OWNER/gaffer@COMMIT", "./"));
  // actionlint checks only the outline of an action, so its steps are also given to it as a workflow's.
  const declared = Object.keys(INPUTS).map((name) => [name, { type: "string" }]);
  const steps = stringify({
    on: { workflow_call: { inputs: Object.fromEntries(declared) } },
    jobs: { steps: { "runs-on": "ubuntu-24.04", steps: runs.steps } },
  });
  const space = workspace({ "action.yml": ACTION });
  writeFiles(space.path(".github/workflows"), { "work.yml": work, "verify.yml": verify, "steps.yml": steps });
  const lint = () => spawnSync("actionlint", ["-oneline"], { cwd: space.cwd, env: space.env, encoding: "utf8" });
  expect(lint()).toMatchObject({ status: 0, stdout: "" });
  execFileSync("shellcheck", [join(ROOT, "scripts/action-gaffer.sh")]);
  expect(runs.steps.filter(({ run }) => run.includes("${{"))).toEqual([]);

  // The linter does read the action's inputs, and the steps' scripts.
  const spoiled = {
    "work.yml": work.replace("signing-key:", "key:"),
    "steps.yml": steps.replace('"$ISSUE"', "$ISSUE"),
  };
  writeFiles(space.path(".github/workflows"), spoiled);
  expect(lint().stdout).toMatch(/SC2086.*input "key" is not defined/s);
});

const SUCCESS = { code: 0, log: expect.stringContaining("/pull/") };
const WORKER = 'sed -n "s/^do //p" | sh; echo "::error::Done. $GH_TOKEN $GAFFER_SIGNING_KEY"';

test("run works on an issue for a maintainer's label, comment or review, and for no one else", async () => {
  const { repo, space, remote, token } = await githubWithClone({ "check.sh": "true\n" });
  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  const signingKey = privateKey.export({ type: "pkcs8", format: "pem" });
  const args = `--worker=${WORKER}\r\n\r\n  --check=sh check.sh\n--contract=none\n--attempts=1\n`;
  const inputs = { command: "run", args, "signing-key": signingKey };
  const repository = { id: 1 };
  const on = (name, event) =>
    runAction(space, {
      name,
      event: { repository, ...event },
      inputs,
      github: { token },
      env: { GITHUB_API_URL: repo.url },
    });
  const labelled = (id) => on("issues", { action: "labeled", label: { name: "gaffer" }, issue: { number: +id } });
  const commented = async (issue, body, user) =>
    on("issue_comment", { action: "created", issue, comment: await repo.comment(issue.number, body, user) });
  const pushed = (id) => space.git("--git-dir", remote, "diff", "--name-only", `main...gaffer/${id}`).split("\n");
  const refusal = (why) => ({ code: 0, log: expect.stringMatching(new RegExp(`No work is started.*${why}`)) });

  const title = '"; touch "$HOME/injected"; $(touch "$HOME/injected")';
  const id = await repo.issue(title, { body: "do touch first", author: "stranger" });
  const first = await labelled(id);
  expect(first).toEqual(SUCCESS);
  expect(first.log).toMatch(/^::stop-commands::(\S+)\n.*\n::\1::\n$/s);
  const [pull] = await repo.pulls();
  expect([pull.title, pushed(id), existsSync(join(space.home, "injected"))]).toEqual([title, ["first"], false]);
  expect(pull.body).toContain(`--key ${publicKey.export({ type: "spki", format: "der" }).toString("base64")}`);
  expect(pull.body + first.log).not.toMatch(new RegExp(`${token}|MC4CAQAw|redacted`));

  const onPull = { number: pull.number, pull_request: {} };
  expect(await commented(onPull, "/gaffer\ndo touch stranger", "stranger")).toEqual(refusal("write access"));
  expect(await commented(onPull, "Looks good.", "writer")).toEqual(refusal("asked for work"));
  expect(await commented(onPull, "/gaffer accept", "writer")).toEqual(refusal("asked for work"));
  // Each job has a new runner.
  rmSync(join(space.home, ".gaffer"), { recursive: true });
  expect(await commented(onPull, "/gaffer also\ndo touch second", "writer")).toEqual(SUCCESS);
  expect(pushed(id)).toEqual(["first", "second"]);

  const request = { event: "REQUEST_CHANGES", body: "More.\ndo touch third" };
  const review = await repo.call("POST", `/pulls/${pull.number}/reviews`, request, "writer");
  const reviewed = (from) =>
    on("pull_request_review", {
      action: "submitted",
      review,
      pull_request: { number: pull.number, head: { repo: from } },
    });
  expect(await reviewed({ id: 2 })).toEqual(refusal("from a fork"));
  space.git("checkout", "-q", "--detach");
  expect(await reviewed(repository)).toEqual({ code: 1, log: expect.stringContaining("base branch must be") });
  space.git("checkout", "-q", "main");
  expect(await reviewed(repository)).toEqual(SUCCESS);
  expect(pushed(id)).toEqual(["first", "second", "third"]);

  await repo.edit(id, { body: "do touch edited" }, "stranger");
  expect(await commented({ number: +id }, "/gaffer retry", "writer")).toEqual(refusal("edited by stranger"));
  const other = await repo.issue("Another", { body: "do touch other", labeller: "writer" });
  await repo.grant("writer", "read");
  expect(await labelled(other)).toEqual(refusal("no one with write access"));
  expect([pushed(id).length, (await repo.pulls()).length]).toEqual([3, 1]);
}, 600_000);

test("verify measures a pull request, gives its code no secret, and refuses an event that has secrets", async () => {
  const space = workspace({ "check.sh": 'env > "$HOME/seen"; test ! -e broken\n' });
  const base_ref = 'release/$(>injected)"';
  space.git("update-ref", `refs/remotes/origin/${base_ref}`, "HEAD");
  const inputs = { command: "verify", args: "--check=sh check.sh", "signing-key": "dummy-signing-key" };
  const on = (name) => runAction(space, { name, inputs, github: { token: "dummy-token", base_ref } });

  space.write({ added: "new\n" });
  space.commit();
  expect(await on("pull_request_target")).toEqual({ code: 2, log: expect.stringContaining("give a fork your") });
  expect(existsSync(join(space.home, "seen"))).toBe(false);
  expect(await on("pull_request")).toEqual({ code: 0, log: expect.stringMatching(/passed.*added/s) });
  expect(space.read("../home/seen")).not.toContain("dummy-");
  space.write({ broken: "" });
  space.commit();
  expect(await on("pull_request")).toEqual({ code: 3, log: expect.stringContaining("failed") });
  expect(existsSync(space.path("injected"))).toBe(false);
});
