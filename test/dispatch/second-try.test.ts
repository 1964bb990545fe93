// Work that passes with no test to show it goes back once, and is never lost for that.
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { boardOf } from "./board.ts";

const FILES = {
  "lib.sh": "answer=1\n",
  "check.sh": 'test ! -e broken && for one in tests/*.sh; do sh "$one" || exit 1; done\n',
  "tests/first.sh": ". ./lib.sh\n",
};
const thenSecondly = (script) =>
  `if grep -q 2 lib.sh; then ${script}; else echo answer=2 > lib.sh; echo "Changed the answer."; fi`;

test("code that only passed goes back once, and its commit stands unless the second try does as well", async () => {
  const board = boardOf(
    {
      shows: thenSecondly(`echo '. ./lib.sh; test $answer = 2' > tests/answer.sh; echo more=1 > more.sh`),
      explains: thenSecondly("echo 'NO TEST: nothing reads it.'"),
      breaks: thenSecondly("touch broken"),
      quits: thenSecondly("git checkout -q main -- lib.sh; echo 'BLOCKED: it needs a device.'"),
      said: "echo answer=2 > lib.sh; echo 'NO TEST: a refactoring.'",
      docs: "echo More > README.md",
    },
    FILES,
  );
  const run = await board.dispatch();
  const ends = run.json().issues.map(({ id, outcome, attempts }) => `${id} ${outcome} ${attempts}`);
  expect([run.code, ends.sort()]).toEqual([
    0,
    ["breaks passed 2", "docs passed 1", "explains passed 2", "quits passed 2", "said passed 1", "shows verified 2"],
  ]);
  expect(board.told("shows.prompt")).toContain("no test fails without the change");
  expect(run.shows.verification).toMatchObject({
    shown_by: [{ name: "sh check.sh" }],
    untested: [{ file: "more.sh", lines: [1, 1] }],
  });
  expect(run.explains.claim).toBe("Changed the answer.\n\nOn the second try: NO TEST: nothing reads it.");
  expect(run.quits.claim).toContain("it needs a device.");
  for (const id of ["breaks", "quits", "explains"]) {
    expect([board.git("rev-parse", `gaffer/${id}`), board.changedOn(`gaffer/${id}`)]).toEqual([
      run[id].commit,
      ["lib.sh"],
    ]);
    expect((await gaffer(board, ["verify", `gaffer/${id}`, "--json"])).json().status).toBe("fresh");
  }
  const setAside = board.git("for-each-ref", "--format=%(objectname)", "refs/gaffer/saved/gaffer/breaks");
  expect([board.changedOn(setAside), board.worktrees()]).toEqual([["broken", "lib.sh"], 0]);
}, 120_000);

test("issues that share a base run its tests once, even at the same time", async () => {
  const board = boardOf({ a: "touch a", b: "touch b", c: "touch c" });
  await board.dispatch("--check", 'test -e a -o -e b -o -e c || { echo base >> "$OUT/bases"; sleep 0.5; }');
  expect(board.told("bases")).toBe("base\n");
});

test("a worker that cannot be challenged refuses the flag", async () => {
  const board = boardOf({ a: "touch a" });
  const { code, stderr } = await board.start(["--once", "--challenge"]).done;
  expect([code, stderr, board.runs()]).toEqual([2, expect.stringContaining("--worker gaffer"), []]);
});
