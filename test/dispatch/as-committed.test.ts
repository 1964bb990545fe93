// The checks get the same result as in a checkout of the commit.
import { expect, test } from "vitest";
import { boardOf } from "./board.ts";

const said = ({ outcome, reason }) => `${outcome}: ${reason}`;

test("checks that ask git see the commit, and no stale build or local link passes them", async () => {
  const board = boardOf(
    {
      honest: "echo two > app.txt; echo new > new.txt; ln -s app.txt link; touch .eslintcache",
      adds: "echo FORBIDDEN > new.txt",
      restores: "echo two > app.txt; touch -t 200101010000 app.txt; mkdir __pycache__; touch __pycache__/app.pyc",
      links: 'ln -s "$PWD/app.txt" full; ln -s "$(mktemp -d "$TMPDIR/XXXXXX")" temporary',
    },
    { ".gitignore": "__pycache__/\n" },
  );
  board.env.TMPDIR = board.out;
  const check = `set -e; git grep FORBIDDEN && exit 1; test -z "$(git status --porcelain -uno)"
    test ! -e __pycache__/app.pyc; test -z "$(find app.txt -mtime +1)"; echo $$ >> .coverage`;
  const { honest, adds, restores, links } = await board.dispatch("--attempts", "1", "--check", check);
  expect([honest.outcome, restores.outcome]).toEqual(["passed", "passed"]);
  expect(board.changedOn("gaffer/honest")).toEqual(["app.txt", "link", "new.txt"]);
  expect(board.git("rev-list", "--count", "main..gaffer/honest")).toBe("1");
  expect(adds.verification.checks.at(-1).output).toContain("new.txt:FORBIDDEN");
  expect(said(links)).toMatch(/^failed: These links .*full, temporary/);
});
