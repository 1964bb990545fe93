import { expect, test } from "vitest";
import { workspace } from "../support/workspace.ts";
import { all, decisions, judgeIn, rules } from "./support.ts";

test("a subcommand, target or message is not taken for the denied file of that name", async () => {
  const space = workspace({ "build/a": "", "log/a": "", "secrets/a": "", ".claude/hooks/stop.py": "" });
  const deny = ["Read(./build)", "Read(log/**)", "Read(secrets/**)", "Read(.env*)"];
  const { bash } = await judgeIn(space, rules({ allow: ["Bash"], deny }));
  const expected = {
    ...all("allow", [
      "npm run build",
      "pnpm --filter web build",
      "timeout 60 cargo build --release",
      "env A=1 make -j4 clean build",
      "docker compose build",
      "kubectl get secrets",
      "python3 -m build",
      "uv run python -m build",
      "uv run .claude/hooks/stop.py",
      "git log --oneline --grep=secrets",
      "git checkout -b build",
      "git commit -am '.env is ignored now'",
      "git stash push --message 'secrets/ moved'",
    ]),
    ...all("deny", [
      "docker build secrets",
      "npm run build secrets",
      "npm pack build",
      "make -C build",
      "make --file=secrets/a build",
      "kubectl --kubeconfig secrets get pods",
      "python3 -m zipfile -c out.zip secrets",
      "uv run cat secrets",
      "git log -m secrets",
      "git commit -F .env",
      "git commit -m text -- .env",
      'git commit -m "$(cat .env)"',
      "M='text .env'; git commit -m $M",
    ]),
    "uv run ruff format .claude/hooks/stop.py": "ask",
  };
  expect(await decisions(bash, expected)).toEqual(expected);
});

test("a command may look whether a denied file is there, but not pass it on", async () => {
  const space = workspace({ ".env": "", "secrets/a": "" });
  const { bash } = await judgeIn(space, rules({ allow: ["Bash"], deny: ["Read(.env*)", "Read(secrets/**)"] }));
  const expected = {
    ...all("allow", ["test -f .env && echo yes", "[ -f .env ]", "ls -la .env*", "git check-ignore -v .env"]),
    ...all("deny", ["ls secrets", "cd secrets && ls", "ls .env* | xargs cat", "cat $(ls .env)", "ls .env > .env"]),
  };
  expect(await decisions(bash, expected)).toEqual(expected);
});
