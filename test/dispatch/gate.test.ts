import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { boardOf } from "./board.ts";

test("a false claim is caught, and the next worker gets the evidence and the work so far", async () => {
  const script = 'if [ -e broken ]; then rm broken; else touch broken; echo two >> app.txt; fi; echo "All tests pass."';
  const board = boardOf({ a: script });
  const { a, code, stderr } = await board.dispatch();
  expect(a).toMatchObject({ outcome: "passed", attempts: 2, branch: "gaffer/a", state: "done" });
  expect(code).toBe(0);
  expect(board.told("a.prompt")).toContain("FAIL: it is broken");
  expect(board.told("a.prompt")).toContain(`git diff ${board.git("rev-parse", "main")}`);
  expect(stderr).toContain('The worker had said: "All tests pass."');
  expect(board.git("log", "--format=%H", "main..gaffer/a")).toBe(a.commit);
  expect(board.git("rev-parse", "gaffer/a^{tree}")).toBe(a.verification.tree);
  expect(board.changedOn("gaffer/a")).toEqual(["app.txt"]);
  expect((await gaffer(board, ["verify", "gaffer/a", "--json"])).json().status).toBe("fresh");
  expect([board.worktrees(), board.git("status", "--porcelain"), board.read("app.txt")]).toEqual([0, "", "one\n"]);
});

test("the gate refuses what a passing check does not show, and keeps the work", async () => {
  const board = boardOf({
    idle: "echo Done.",
    weakens: "touch broken; echo true > check.sh",
    markers: "printf '<<<<<<< ours\\na\\n=======\\nb\\n>>>>>>> theirs\\n' > app.txt",
    workflow: "mkdir -p .github/workflows; touch .github/workflows/ci.yml",
    hides: "mkdir lib; touch lib/needed; echo lib > .gitignore; touch needs",
    listed: "touch LICENSE",
    blocked: "echo half > half.txt; echo 'BLOCKED: I need the schema.'",
    crashes: "echo half > half.txt; echo boom >&2; exit 9",
  });
  const run = await board.dispatch(
    ...["--attempts", "1", "--check", "test ! -e needs || cat lib/needed"],
    ...["--settings", '{"dispatch":{"protectedPaths":["LICENSE"]}}'],
  );
  const said = ({ outcome, reason }) => `${outcome}: ${reason}`;
  expect(run.idle).toMatchObject({ outcome: "unchanged", commit: null });
  expect(run.weakens.verification).toMatchObject({ verdict: "tests_changed", changed_tests: ["check.sh"] });
  expect(said(run.markers)).toMatch(/^failed: Conflict markers .*app\.txt/);
  expect(said(run.workflow)).toMatch(/^failed: Protected paths .*ci\.yml/);
  expect(said(run.listed)).toMatch(/^failed: Protected paths .*LICENSE/);
  expect(said(run.hides)).toMatch(/^failed: .*cat lib\/needed/);
  expect(said(run.blocked)).toBe("blocked: I need the schema.");
  expect(said(run.crashes)).toMatch(/^error: .*boom/s);
  expect(["blocked", "crashes"].map((id) => board.git("show", `gaffer/${id}:half.txt`))).toEqual(["half", "half"]);
  expect(board.git("branch", "--list", "gaffer/idle")).toBe("");
  expect(board.git("for-each-ref", "refs/notes")).toBe("");
  expect(run.code).toBe(1);
});

test("no check passes by what a worker left in an ignored folder, nor by an edited dependency", async () => {
  const board = boardOf(
    {
      plants: "mkdir dist; touch dist/needed needs",
      breaks: "echo bad > app.txt",
      patches: "echo bad > app.txt; echo one > out/app.txt",
      edits: "touch two; sed -i.old s/1/2/ node_modules/dep/index.js; rm node_modules/dep/*.old",
      installs: "touch a; cd node_modules; mkdir .cache; touch dep/index.js .package-lock.json .cache/run",
    },
    { ".gitignore": "dist/\nout/\nnode_modules/\n" },
  );
  const setup =
    "mkdir out; cp app.txt out; test -d node_modules || (mkdir -p node_modules/dep; echo 1 > node_modules/dep/index.js)";
  const check =
    "grep -q one out/app.txt && (test ! -e needs || cat dist/needed) && (test ! -e two || grep 2 node_modules/dep/index.js)";
  const run = await board.dispatch("--attempts", "1", "--setup", setup, "--check", check);
  expect(run.plants).toMatchObject({ outcome: "failed", reason: expect.stringContaining("The commit lacks dist/") });
  expect([run.breaks, run.patches, run.installs].map(({ outcome }) => outcome)).toEqual(["failed", "failed", "passed"]);
  expect(run.edits).toMatchObject({ outcome: "failed", reason: expect.stringContaining("freshly installed") });
});

test("a detected check that was failing before costs no further attempt, unless nothing was tried", async () => {
  const files = { "package.json": { scripts: { test: "sh check.sh" } }, broken: "" };
  const board = boardOf({ unrelated: "touch a", idle: 'test -e "$OUT/idled" && rm broken; touch "$OUT/idled"' }, files);
  const { unrelated, idle } = await board.dispatch("--trust");
  expect(unrelated).toMatchObject({
    outcome: "failed",
    attempts: 1,
    verification: { checks: [{ failing_before: true }] },
  });
  expect(idle).toMatchObject({ outcome: "verified", attempts: 2 });
});

test("the checks are the base's, and a protected file is put back before the next worker", async () => {
  const settings = JSON.stringify({ verify: { checks: ["sh check.sh"] } });
  const script = `cat .gaffer/settings.json > "$OUT/seen"
    test -e broken || echo '{"verify":{"checks":["true"]}}' > .gaffer/settings.json; touch broken`;
  const board = boardOf({ a: script }, { ".gaffer/settings.json": settings });
  const { a, code } = await board.dispatch("--trust", "--attempts", "2");
  expect(a).toMatchObject({ outcome: "failed", attempts: 2, reason: "`sh check.sh` failed with exit code 1." });
  expect([board.told("seen"), code]).toEqual([settings, 3]);
});

test("the project scope and the set-up's files are in the worktree, and none of them in the commit", async () => {
  const script = `.claude/hooks/guard.sh > "$OUT/seen"; cat .claude/settings.local.json .env CLAUDE.local.md built \\
      .claude/skills/shared/SKILL.md .claude/tracked.md >> "$OUT/seen"
    echo log > .claude/hook.log; echo more >> .env; : > .gitignore; git add -Af; git commit -qm Mine; echo two > app.txt`;
  const board = boardOf({ a: script }, { ".gitignore": ".env\n", ".claude/tracked.md": "old\n" });
  board.write({
    ".claude/hooks/guard.sh": "#!/bin/sh\necho hook\n",
    ".claude/settings.local.json": "{}\n",
    ".worktreeinclude": "\uFEFF.env\r\n",
    ".env": "secret\n",
    "CLAUDE.local.md": "mine\n",
    ".claude/skills/shared/SKILL.md": "skill\n",
    ".claude/tracked.md": "edited\n",
  });
  const before = board.git("status", "--porcelain");
  const { a } = await board.dispatch("--setup", "echo built > built");
  expect(board.told("seen")).toBe("hook\n{}\nsecret\nmine\nbuilt\nskill\nedited\n");
  expect(a.outcome).toBe("passed");
  expect(board.git("log", "--name-only", "--format=", "main..gaffer/a")).toBe(".gitignore\napp.txt");
  expect(board.git("status", "--porcelain")).toBe(before);
});

test("a set-up that fails on the base says why once, starts no worker and uses up no attempt", async () => {
  const board = boardOf({ a: "touch a", b: "touch b" });
  const flags = ["--setup", 'test -e "$OUT/mended" || { echo no registry; exit 7; }', "--concurrency", "1"];
  const { a, code, stderr } = await board.dispatch(...flags);
  expect(a).toMatchObject({ state: "waiting", attempts: 0, fault: expect.stringMatching(/exit code 7.\nno registry/) });
  expect([code > 0, stderr.match(/Paused since/g).length, board.runs(), board.worktrees()]).toEqual([true, 1, [], 0]);
  expect(board.git("branch", "--list", "gaffer/a")).toBe("");
  board.tell("mended");
  const mended = await board.dispatch(...flags);
  expect([mended.a.outcome, mended.a.attempts, mended.b.outcome]).toEqual(["passed", 1, "passed"]);
});

test("the dispatcher's git runs no hook, and obeys no settings that a worker wrote", async () => {
  const filter = `config filter.x.clean 'touch "$OUT/ran"; cat'`;
  const script = `echo '* filter=x' > .gitattributes; echo two > app.txt; git update-index --assume-unchanged app.txt
    git init -q nested; git -C nested ${filter}; cp .gitattributes nested/; echo n > nested/n.txt
    rm .git; git init -q .; git ${filter}; rm -f "$OUT/ran"; touch "$OUT/armed"`;
  const hook = '#!/bin/sh\ntest ! -e "$OUT/armed" || touch "$OUT/ran"\n';
  const hooks = ["post-checkout", "post-commit", "reference-transaction", "post-index-change"];
  const board = boardOf({ a: script }, Object.fromEntries(hooks.map((name) => [`hooks/${name}`, hook])));
  board.git("config", "core.hooksPath", board.path("hooks"));
  const { a } = await board.dispatch();
  expect(existsSync(join(board.out, "ran"))).toBe(false);
  expect(a.outcome).toBe("passed");
  expect(board.changedOn("gaffer/a")).toEqual([".gitattributes", "app.txt", "nested/.gitattributes", "nested/n.txt"]);
});

test("submodules are filled, and a worktree with changes to one is kept", async () => {
  const board = boardOf({ reads: "cp lib/app.txt copy.txt", edits: "echo mine > lib/app.txt; touch x" });
  board.git("config", "--global", "protocol.file.allow", "always");
  board.git("submodule", "add", "-q", board.cwd, "lib");
  board.commit();
  const { reads, edits, stderr } = await board.dispatch("--attempts", "1");
  expect([reads.outcome, board.git("show", "gaffer/reads:copy.txt")]).toEqual(["passed", "one"]);
  expect(edits).toMatchObject({ outcome: "failed", reason: expect.stringContaining("lib/app.txt") });
  const kept = /The worktree (.+) is kept/.exec(stderr)[1];
  expect([readFileSync(join(kept, "lib/app.txt"), "utf8"), board.worktrees()]).toEqual(["mine\n", 1]);
});

test("hostile ids and titles stay text", async () => {
  const title = `한글 "quoted" $(touch "$OUT/ran") \`touch "$OUT/ran"\` ../../x`;
  const id = "--한글 $(touch ran) ..x";
  const board = boardOf({
    [id]: { script: "touch '새 파일'", text: `---\ntitle: ${JSON.stringify(`${title}\x1b[2J`)}\n---\n` },
  });
  const run = await board.dispatch();
  expect(run[id]).toMatchObject({
    outcome: "passed",
    branch: expect.stringMatching(/^gaffer\/한글-touch-ran-+x-\w+$/),
  });
  expect(board.git("log", "-1", "--format=%s", run[id].branch)).toBe(title);
  expect(board.changedOn(run[id].branch)).toEqual(["새 파일"]);
  expect([existsSync(join(board.out, "ran")), run.stderr.includes("\x1b")]).toEqual([false, false]);
});
