// What ordinary installs do besides filling the worktree.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { boardOf } from "../dispatch/board.ts";

test("an install may set up git hooks, and the repository stays as it was", async () => {
  const install = `git config core.hooksPath .githooks && git config --unset core.hooksPath &&
    git config a.b c && echo true > "$(git rev-parse --git-path hooks)/pre-commit"`;
  const others = `cd "$(git rev-parse --git-common-dir)"; git config -l > "$OUT/seen"
    for name in HEAD packed-refs info/exclude refs/heads/main new; do echo damaged > $name; done; true`;
  const board = boardOf({ a: `${install} && touch a && git add a && git commit -qm Work && (${others})` });
  board.git("config", "http.extraheader", "Authorization: dummy-secret");
  board.git("pack-refs", "--all");
  const state = () => [
    ...["config", "HEAD", "info/exclude"].map((name) => board.read(`.git/${name}`)),
    readdirSync(board.path(".git/hooks")),
    board.git("rev-parse", "main"),
    existsSync(board.path(".git/new")),
  ];
  const before = state();
  const { a } = await board.dispatch("--sandbox", "on", "--attempts", "1", "--setup", install, "--check", install);
  expect(a).toMatchObject({ outcome: "passed" });
  expect(state()).toEqual(before);
  expect(board.told("seen")).toContain("a.b=c");
  expect(board.told("seen")).not.toContain("dummy-secret");
});

test("a tool that has never run for this user can fill its cache, and nothing beside it", async () => {
  const script = `mkdir -p ~/go/pkg/mod ~/.cargo/registry/cache && ! mkdir ~/go/bin && ! mkdir ~/.cargo/bin && touch a`;
  const board = boardOf({ a: script });
  board.write({ "go.mod": "", "Cargo.toml": "" });
  board.commit();
  const { a } = await board.dispatch("--sandbox", "on", "--attempts", "1");
  expect(a).toMatchObject({ outcome: "passed" });
  expect(existsSync(join(board.home, ".m2"))).toBe(false);
});
