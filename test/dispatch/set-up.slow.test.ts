// What is installed when no set-up is named, and the faults that no worker could mend.
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { boardOf } from "./board.ts";

const LIBRARY = {
  "package.json": {
    name: "app",
    dependencies: { odd: "file:odd" },
    scripts: { prepare: "echo built > app.txt; touch made.lock" },
  },
  "odd/package.json": { name: "odd", version: "1.0.0" },
  "odd/index.js": "",
  "src/main.cjs": 'require("odd")\n',
  ".npmrc": "offline=true\n",
};

const runTask = (board, flags, options) =>
  gaffer(board, ["run", "Task", ...board.work, "--attempts", "1", "--worker", WORKER, ...flags], options);
const WORKER = 'echo ran >> "$OUT/runs"; touch new';

test("from a subfolder, a project with no lock file is installed, and none of that reaches the commit", async () => {
  const board = boardOf({}, { ...LIBRARY, "web/package.json": LIBRARY["package.json"], "web/pnpm-lock.yaml": "" });
  const run = await runTask(board, ["--check", "node main.cjs"], { cwd: board.path("src") });
  expect(run.json().outcome).toBe("passed");
  expect(board.changedOn(run.json().branch)).toEqual(["src/new"]);
  expect(run.stderr).not.toContain("made.lock");

  const off = await runTask(board, ["--check", "node src/main.cjs", "--setup", "none"]);
  expect(off.json().outcome).toBe("failed");

  const fromTop = await runTask(board, ["--check", "node src/main.cjs"]);
  expect(fromTop.json().outcome).toBe("passed");
  expect(fromTop.stderr).toContain("pnpm is not installed, so the dependencies of web are not.");
});

test("nothing runs in a repository that declares nothing", async () => {
  const files = { "package.json": { dependencies: {} }, "pyproject.toml": "[tool.ruff]\n", "go.mod": "module a\n" };
  const board = boardOf(
    {},
    { ...files, "examples/a/package.json": LIBRARY["package.json"], "examples/a/yarn.lock": "" },
  );
  const run = await runTask(board, ["--check", "true"]);
  expect(run.json().outcome).toBe("passed");
  expect(run.stderr).not.toMatch(/set-up|not installed/);
});

test.each([
  ["a set-up", {}, ["--setup", "exit 4"], /fails on the base.*--setup.*exit code 4/s],
  ["a lock file", { ...LIBRARY, "package-lock.json": "{" }, [], /fails on the base.*--setup none.*npm ci/s],
  ["a missing program", {}, ["--check", "CI=1 pytset -x"], /cannot start.*pytset is not on the PATH/s],
  ["a script's mode", {}, ["--check", "./check.sh"], /cannot start.*check\.sh is not executable/s],
])("a fault in %s is found before a worker starts", async (_, files, flags, message) => {
  const board = boardOf({}, files);
  const { stdout, stderr } = await runTask(board, flags);
  expect(stdout + stderr).toMatch(message);
  expect(board.runs()).toEqual([]);
});

test("a program that a check's script lacks is a fault, unless the work brought that about", async () => {
  const board = boardOf({}, { "inner.sh": "no-such-runner\n" });
  const fault = await runTask(board, ["--check", "sh inner.sh"]);
  expect(fault.stdout + fault.stderr).toMatch(/cannot start.*no-such-runner: (command )?not found/s);

  const breaks = await runTask(board, ["--check", "sh check.sh", "--worker", "echo jset > check.sh"]);
  const forgets = await runTask(board, ["--check", "./new.sh"]);
  const creates = await runTask(board, ["--check", "./new.sh", "--worker", "echo true > new.sh; chmod +x new.sh"]);
  expect([breaks, forgets].map((run) => run.json().outcome)).toEqual(["failed", "failed"]);
  expect(creates.json().verification.checks).toMatchObject([{ exit_code: 0 }]);
});
