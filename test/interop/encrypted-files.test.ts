// Real git-crypt, in the sandbox.
import { expect, test } from "vitest";
import { boardOf } from "../dispatch/board.ts";

function encryptedBoard(issues) {
  const board = boardOf(issues, { ".gitattributes": "*.key filter=git-crypt diff=git-crypt\n" });
  const crypt = (...args) => board.git("crypt", ...args);
  crypt("init");
  board.write({ "db.key": "PLAIN text of the base\n" });
  board.commit();
  const history = () => board.git("log", "--branches", "--patch", "--text", "--no-textconv");
  return { ...board, crypt, history };
}

test("a worker reads and edits encrypted files, and no commit holds their plain text", async () => {
  const board = encryptedBoard({
    edits: 'grep -q PLAIN db.key && echo PLAIN more >> db.key && echo PLAIN new > new.key && git diff > "$OUT/diff"',
    unlists: ": > .gitattributes; echo PLAIN more >> db.key",
    moves: "mv db.key db.txt; echo more >> db.txt",
    crashes: "cp db.key copy.txt; touch other; exit 1",
  });
  const run = await board.dispatch("--sandbox", "on", "--attempts", "1");
  expect(run.edits.outcome).toBe("passed");
  expect(board.told("diff")).toContain("+PLAIN more");
  expect(board.git("cat-file", "--filters", "gaffer/edits:new.key")).toBe("PLAIN new");
  for (const id of ["unlists", "moves"]) expect(run[id].reason).toContain("plain text of an encrypted file");
  expect(board.changedOn("gaffer/crashes")).toEqual(["other"]);
  expect(board.history()).not.toContain("PLAIN");
});

test("in a locked clone, other work passes, and a file that would need the key is refused", async () => {
  const board = encryptedBoard({ other: "touch a; mv db.key old.key", adds: "echo PLAIN new > new.key" });
  board.crypt("lock");
  const { other, adds } = await board.dispatch("--sandbox", "on", "--attempts", "1");
  expect([other.outcome, adds.outcome]).toEqual(["passed", "failed"]);
  expect(board.history()).not.toContain("PLAIN");
});
