// The commit obeys the repository's hooks, as the base defines them.
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { boardOf } from "./board.ts";

const NO_TODO = "#!/bin/sh\nif git diff --cached | grep '^+TODO'; then echo 'No TODO, please.'; exit 1; fi\n";
const said = ({ outcome, reason }) => `${outcome}: ${reason}`;

test("a hook sees the work staged, its refusal goes to the next worker, and unfinished work is saved", async () => {
  const board = boardOf({
    mends: "if grep -q TODO app.txt; then echo two > app.txt; else echo TODO > app.txt; fi",
    crashes: "echo TODO > new.txt; exit 1",
  });
  board.write({ ".git/hooks/pre-commit": NO_TODO, ".git/hooks/post-commit": '#!/bin/sh\ntouch "$OUT/post"\n' });
  const { mends, crashes } = await board.dispatch("--attempts", "2");
  expect(mends).toMatchObject({ outcome: "passed", attempts: 2 });
  expect(board.told("mends.prompt")).toMatch(/hooks refused the commit.*No TODO, please/s);
  expect([crashes.outcome, board.git("show", "gaffer/crashes:new.txt")]).toEqual(["error", "TODO"]);
  expect(existsSync(join(board.out, "post"))).toBe(false);
});

test("hooks that a set-up configures run, a worker cannot edit them away, and the clone stays as it was", async () => {
  const todo = "echo TODO > app.txt";
  const board = boardOf(
    {
      deletes: `${todo}; rm -r tools`,
      empties: `${todo}; echo true > tools/lint.sh`,
      improves: "echo '# better' >> tools/hooks/pre-commit",
    },
    { "tools/hooks/pre-commit": '#!/bin/sh\nsh "$(dirname "$0")/../../tools/lint.sh"\n', "tools/lint.sh": NO_TODO },
  );
  const clone = () => [board.read(".git/config"), readdirSync(board.path(".git/hooks"))];
  const before = clone();
  const setUp = "cp tools/lint.sh .git/hooks/pre-push && git config core.hooksPath tools/hooks";
  const run = await board.dispatch("--attempts", "1", "--setup", setUp);
  expect(said(run.empties)).toMatch(/^failed: .*No TODO/s);
  expect(run.deletes.outcome).toBe("failed");
  expect([run.improves.outcome, board.changedOn("gaffer/improves")]).toEqual(["passed", ["tools/hooks/pre-commit"]]);
  expect(board.git("show", "gaffer/empties:tools/lint.sh")).toBe("true");
  expect(clone()).toEqual(before);
});

test("earlier work that removed a linked hook's script does not escape it", async () => {
  const board = boardOf({ a: "echo TODO > app.txt" }, { "scripts/guard": NO_TODO });
  symlinkSync("../../scripts/guard", board.path(".git/hooks/pre-commit"));
  board.git("switch", "-qc", "gaffer/a");
  board.git("rm", "-q", "scripts/guard");
  board.commit();
  board.git("switch", "-q", "main");
  const { a } = await board.dispatch("--attempts", "1");
  expect(said(a)).toMatch(/^failed: .*No TODO/s);
  expect(board.changedOn("gaffer/a")).toEqual(["app.txt", "scripts/guard"]);
});

test("the checks run on what a hook rewrote, and what it only built does not count", async () => {
  const hook = `#!/bin/sh
    touch hook.log built.gen; test ! -e breaks || { touch broken; git add broken; }
    if grep -q ugly app.txt; then echo pretty > app.txt; exit 1; fi`;
  const board = boardOf({ formats: "echo ugly > app.txt", breaks: "touch breaks" }, { ".gitignore": "*.gen\n" });
  board.write({ ".git/hooks/pre-commit": hook });
  const { formats, breaks } = await board.dispatch("--attempts", "1", "--check", "test ! -e built.gen");
  expect([formats.outcome, breaks.outcome]).toEqual(["passed", "failed"]);
  expect([board.changedOn("gaffer/formats"), board.git("show", "gaffer/formats:app.txt")]).toEqual([
    ["app.txt"],
    "pretty",
  ]);
  expect(formats.verification.tree).toBe(board.git("rev-parse", "gaffer/formats^{tree}"));
});

test("a worker can satisfy a commit-msg hook, and what the hook adds stays", async () => {
  const board = boardOf({
    a: `echo two > app.txt; echo It says two.; ! grep -q "bad subject" "$OUT/a.prompt" || echo "COMMIT: fix: say two"`,
  });
  board.write({
    ".git/hooks/prepare-commit-msg": "#!/bin/sh\nprintf '\\nChange-Id: I1\\n' >> \"$1\"\n",
    ".git/hooks/commit-msg": "#!/bin/sh\ngrep -q '^fix: ' \"$1\" || { echo bad subject; exit 1; }\n",
  });
  const { a } = await board.dispatch();
  expect(a).toMatchObject({ outcome: "passed", attempts: 2 });
  expect(board.git("log", "-1", "--format=%B", "gaffer/a")).toBe(
    "fix: say two\n\nIt says two.\n\nChange-Id: I1\nGaffer-Issue: a\nGaffer-Verdict: passed",
  );
});
