// What an attempt leaves behind, and what later work inherits from it.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isUnconfined, markConfinement } from "../../src/dispatch/steps/unconfined.ts";
import { gaffer } from "../support/cli.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { boardOf } from "./board.ts";

const IGNORED = { ".gitignore": ".env\nreports/\nnode_modules/\ndist/\n", ".worktreeinclude": ".env\n" };

test("ignored output and edited copies are kept and named, whether or not the checks ran", async () => {
  const script = "mkdir reports; echo found > reports/audit.md; echo NEW=1 >> .env; touch a";
  const board = boardOf({ judged: script, blocked: `${script}; echo 'BLOCKED: no'` }, IGNORED);
  board.write({ ".env": "OLD=1\n" });
  const run = await board.dispatch();
  expect([run.judged.outcome, run.blocked.outcome]).toEqual(["passed", "blocked"]);
  for (const id of ["judged", "blocked"]) {
    const [, kept, named] = new RegExp(`Issue ${id}: Not in the commit, and kept in (.*): (.*)\\.`).exec(run.stderr);
    expect(named).toBe(".env, reports");
    expect(readFileSync(join(kept, "reports/audit.md"), "utf8")).toBe("found\n");
    expect(readFileSync(join(kept, ".env"), "utf8")).toBe("OLD=1\nNEW=1\n");
  }
});

test("a retry keeps the files of work that committed a secret, and leaves that commit out of its history", async () => {
  const board = boardOf({ a: "if [ -e good ]; then rm copy; else cp .env copy; touch good; fi" }, IGNORED);
  board.write({ ".env": "API_TOKEN=dummyPlanted12345XYZ\n" });
  expect((await board.dispatch("--attempts", "1")).a.reason).toContain("commits a secret");
  await gaffer(board, ["retry", "a"]);
  expect((await board.dispatch("--attempts", "1")).a.outcome).toBe("passed");
  expect(board.changedOn("gaffer/a")).toEqual(["good"]);
  expect(board.git("log", "--patch", "gaffer/a")).not.toContain("dummyPlanted");
});

test("a set-up has registry credentials on the base's files alone, and one that needs them again ends the issue", async () => {
  const blocked = { script: "test -e first && touch second", text: "---\nblocked_by: [first]\n---\n# Second\n" };
  const board = boardOf({ first: "touch first; rm app.txt", second: blocked, builds: "touch b" }, IGNORED);
  board.env.NPM_TOKEN = "dummyPlanted12345XYZ";
  const setup = `test -n "$NPM_TOKEN" || exit 1; ls >> "$OUT/seen"; mkdir node_modules; touch node_modules/a
    case $PWD in */builds) mkdir dist; touch dist/a;; esac`;
  const run = await board.dispatch("--setup", setup, "--check", "test -e node_modules/a");
  expect([run.first.outcome, run.second.outcome]).toEqual(["passed", "passed"]);
  expect(board.changedOn("gaffer/second")).toEqual(["app.txt", "first", "second"]);
  expect(board.told("seen")).toBe("app.txt\ncheck.sh\n".repeat(3));
  expect(run.builds).toMatchObject({ outcome: "error", attempts: 1, reason: expect.stringContaining("only install") });
  expect(board.changedOn("gaffer/builds")).toEqual(["b"]);
});

test("sandboxed work is marked unconfined just when it builds on unconfined work", () => {
  const folder = workspace({}, { git: false }).cwd;
  const marked = (sandbox, head, earlier = []) => {
    const issueWorkspace = { folder, context: { sandbox } };
    markConfinement(issueWorkspace, { attempts: [{}], earlier }, { base: "base", head });
    return isUnconfined(issueWorkspace);
  };
  const unjudged = [{ result: { end: "error", commit: "work", unconfined: true } }];
  expect(marked("off", "base")).toBe(true);
  expect(marked("on", "work"), "after an attempt that left no result").toBe(true);
  expect(marked("on", "base", unjudged), "with the earlier work deleted").toBe(false);
  expect(marked("on", "work")).toBe(false);
  expect(marked("on", "work", unjudged), "on another machine").toBe(true);
});

test("work that only the clean-up could save stays on the branch", async () => {
  const script = 'if [ -e broken ]; then touch second "$OUT/full.1" "$OUT/full.2"; else touch broken; fi';
  const board = boardOf({ a: script });
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  // It fails to commit once for each marker, as it would on a full disk.
  const failing = `#!/bin/sh
    case " $* " in *" commit-tree "*) for marker in '${board.out}'/full.*; do rm "$marker" 2>/dev/null && exit 128; done;; esac
    exec '${git}' "$@"\n`;
  writeFiles(board.root, { "bin/git": failing });
  board.env.PATH = `${join(board.root, "bin")}:${board.env.PATH}`;
  expect((await board.dispatch("--attempts", "2")).a.outcome).toBe("error");
  expect(board.changedOn("gaffer/a")).toEqual(["broken", "second"]);
});
