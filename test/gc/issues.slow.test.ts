import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openDispatchClient } from "../../src/dispatch/client.ts";
import { store } from "../../src/dispatch/folders.ts";
import { safeName } from "../../src/dispatch/pick.ts";
import { tracesIn } from "../../src/dispatch/traces/index.ts";
import { workspaceHome } from "../../src/platform/state/state.ts";
import { boardOf, pause, withIssues } from "../dispatch/board.ts";
import { gaffer } from "../support/cli.ts";
import { eventually } from "../support/processes.ts";
import { writeFiles } from "../support/workspace.ts";
import { age, gc } from "./support.ts";

const WORK = 'echo work > "$GAFFER_ISSUE_ID.txt"; echo 1,2 > results.out';
const IGNORE = { ".gitignore": "*.out\n" };

const homeOf = (board) => join(workspaceHome(board.env, board.cwd), "dispatch");
const branches = (board) => board.git("branch", "--list", "--format=%(refname:short)", "gaffer/*").split("\n");

async function withClient(board, use) {
  const client = await openDispatchClient({ cwd: board.cwd, env: board.env });
  return use(client).finally(client.close);
}

test("a squashed issue loses its branch, and still has its diff, attestation and transcript, and its dependants", async () => {
  const board = boardOf({ a: WORK, b: WORK }, IGNORE);
  const { a } = await board.dispatch();
  board.git("merge", "--squash", "gaffer/a");
  board.commit("Squash");
  const text = (await gaffer(board, ["gc", "--dry-run"])).stdout;
  expect(text).toMatch(
    /Would remove.*gaffer\/a +main has a commit with the same changes.*Kept:.*gaffer\/b +it is not merged/s,
  );
  expect(text).toMatch(/left-out +4 B .*b\/left-out +no commit holds it/);
  expect((await gc(board)).gone("branch")).toEqual(["gaffer/a"]);
  board.git("reflog", "expire", "--expire=now", "--all");
  board.git("gc", "-q", "--prune=now");

  await withClient(board, async (client) => {
    const [traces, job] = [tracesIn(client, []), await client.job("a")];
    expect((await traces.patch(job, "a.txt")).patch).toContain("+work");
    expect(await traces.attestation(job)).toMatchObject({ commit: a.commit });
    expect(await traces.transcript(job, job.attempts[0])).not.toHaveProperty("absent");
  });
  expect((await gaffer(board, ["verify", a.commit, "--json"])).json().status).toBe("fresh");
  board.put({ c: { script: WORK, text: "---\nblocked_by: [a]\n---\n# After\n" } });
  expect((await board.dispatch()).c.outcome).toBe("passed");
  expect(board.runs().sort()).toEqual(["a", "b", "c"]);
});

test("left-out files stay for 30 days after the merge is seen, and after the last write to them", async () => {
  const board = boardOf({ a: WORK }, IGNORE);
  await board.dispatch();
  const folder = join(homeOf(board), "issues", "a");
  age(folder, 100);
  board.git("merge", "-q", "gaffer/a");
  expect((await gc(board)).why("left-out")).toMatch(/stays until/);

  const record = join(folder, "merged.json");
  store(record, { ...JSON.parse(readFileSync(record, "utf8")).value, seenAt: Date.now() - 31 * 86_400_000 });
  writeFiles(folder, { "left-out/results.out": "edited by hand" });
  expect((await gc(board)).why("left-out")).toMatch(/stays until/);
  age(folder, 31);
  expect((await gc(board)).removed).toMatchObject([{ kind: "left-out", bytes: 14 }]);
  expect([existsSync(join(folder, "left-out")), (await gc(board)).removed]).toEqual([false, []]);
});

test("trying a task's branch is no merge, and a merge into a branch that is then deleted loses nothing", async () => {
  const board = boardOf({});
  const flags = ["--worker", "echo work > new.txt", "--no-check", "--sandbox", "off", "--json"];
  const { branch, commit } = (await gaffer(board, ["run", "Add a file", ...flags])).json();
  board.git("checkout", "-q", branch);
  expect((await gc(board)).why(branch)).toBe("it is not merged");
  board.git("checkout", "-q", "-b", "try");
  expect((await gc(board)).why(branch)).toBe("it is not merged");

  board.git("checkout", "-q", "-b", "feature", "main");
  board.git("merge", "-q", branch);
  expect((await gc(board)).gone("branch")).toEqual([branch]);
  board.git("checkout", "-q", "main");
  board.git("branch", "-D", "try", "feature");
  expect((await gc(board)).removed).toEqual([]);
  expect(board.git("for-each-ref", "--contains", commit)).toContain("refs/gaffer/merged/");
  board.git("merge", "-q", commit);
  expect((await gc(board)).gone("ref")).toHaveLength(1);
});

test("a dispatcher prunes once a day, and gc leaves a running issue alone", async () => {
  const board = boardOf({ a: WORK }, IGNORE);
  await board.dispatch();
  board.git("merge", "-q", "gaffer/a");
  await board.dispatch();
  expect(branches(board)).toEqual(["gaffer/a"]);
  age(join(homeOf(board), "pruned"), 1.1, { recursive: false });
  await board.dispatch();
  expect(branches(board)).toEqual([""]);

  // Its branch is at the base, which therefore contains it.
  board.put({ b: `${WORK}; ${pause("b")}` });
  const running = board.start(["--once"]);
  await eventually(() => board.told("b.reached"));
  expect((await gc(board, "--keep-days", "0")).why("gaffer/b")).toBe("its issue is being worked on");
  board.tell("b");
  expect(withIssues(await running.done).b.outcome).toBe("passed");
  expect(board.changedOn("gaffer/b")).toEqual(["b.txt"]);
});

test("what a killed recheck left goes, unless a person has committed to its branch", async () => {
  const board = boardOf({ a: WORK, b: WORK }, IGNORE);
  await board.dispatch();
  for (const id of ["a", "b"]) {
    await withClient(board, async ({ engine, job, policy }) => {
      const old = await job(id);
      await engine.enqueue({ ...old, pullUrl: "http://127.0.0.1/pulls/1" }, policy, old);
    });
    const branch = `gaffer/${id}+recheck`;
    board.git("update-ref", "--create-reflog", "-m", "gaffer: prepare", `refs/heads/${branch}`, `gaffer/${id}`);
    board.git("worktree", "add", "-q", join(homeOf(board), "worktrees", safeName(`${id}+recheck`)), branch);
    writeFiles(join(homeOf(board), "issues", safeName(`${id}+recheck`)), { index: "", "trees-v1/objects/x": "" });
  }
  board.git(
    "-C",
    join(homeOf(board), "worktrees", safeName("b+recheck")),
    "commit",
    "-q",
    "--allow-empty",
    "-m",
    "Mine",
  );
  expect((await gc(board, "--dry-run")).gone("branch")).toEqual(["gaffer/a+recheck"]);
  expect((await gc(board)).why("gaffer/b+recheck")).toBe("someone else has moved it");
  expect([branches(board), board.worktrees()]).toEqual([["gaffer/a", "gaffer/b", "gaffer/b+recheck"], 0]);
});
