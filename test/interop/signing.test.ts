// Real ssh-keygen and gpg sign, outside the sandbox.
import { execFileSync } from "node:child_process";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { boardOf } from "../dispatch/board.ts";
import { gaffer } from "../support/cli.ts";
import { writeFiles } from "../support/workspace.ts";

function signWithSsh(board) {
  const key = join(board.home, "signing key");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  writeFiles(board.home, { signers: `test@example.invalid ${readFileSync(`${key}.pub`)}` });
  board.git("config", "gpg.ssh.allowedSignersFile", join(board.home, "signers"));
  board.git("config", "gpg.format", "ssh");
  board.git("config", "user.signingKey", key);
  board.git("config", "commit.gpgSign", "true");
  return key;
}

const signatures = (board, branch) => board.git("log", "--format=%G?", `main..${branch}`).split("\n");

test("every commit is signed, also a merge of blockers, and no worker reads the key", async () => {
  const text = "---\nblocked_by: [a, b]\n---\n# Both\n";
  const board = boardOf({
    a: 'touch a; cat ~/"signing key" > "$OUT/key"; true',
    b: "touch b",
    c: { script: "touch c", text },
  });
  signWithSsh(board);
  const { c } = await board.dispatch("--sandbox", "on");
  expect(c.outcome).toBe("passed");
  expect(signatures(board, "gaffer/c")).toEqual(["G", "G", "G", "G"]);
  expect(board.told("key")).toBe("");
});

test("when signing fails the work is kept, and no unsigned commit is built on", async () => {
  const board = boardOf({});
  const key = signWithSsh(board);
  renameSync(key, `${key}.away`);
  const flags = [...board.work, "--check", "true", "--attempts", "1", "--worker", "echo more >> app.txt"];
  const { stdout, stderr } = await gaffer(board, ["run", "Task", ...flags]);
  expect(stdout + stderr).toContain("could not be signed");
  const kept = board.git("for-each-ref", "--format=%(refname:short)", "refs/heads/gaffer");
  expect(board.git("show", `${kept}:app.txt`)).toBe("one\nmore");

  renameSync(`${key}.away`, key);
  board.git("branch", "gaffer/a", kept);
  board.put({ a: "touch a" });
  await board.dispatch();
  expect([signatures(board, "gaffer/a"), board.changedOn("gaffer/a")]).toEqual([["G"], ["a", "app.txt"]]);
});

test("gpg signs", async () => {
  const board = boardOf({ a: "touch a" });
  const run = (...words) => execFileSync(words[0], words.slice(1), { env: board.env, stdio: "pipe" });
  onTestFinished(() => void run("gpgconf", "--kill", "gpg-agent"));
  run("gpg", "--batch", "--passphrase", "", "--quick-generate-key", "Test <test@example.invalid>", "ed25519");
  board.git("config", "--global", "commit.gpgSign", "true");
  await board.dispatch("--sandbox", "on");
  expect(signatures(board, "gaffer/a")).toEqual(["G"]);
});
