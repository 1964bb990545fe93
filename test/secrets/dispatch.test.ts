import { join } from "node:path";
import { expect, test } from "vitest";
import { githubWithClone } from "../dispatch/trackers/forges.ts";
import { cast } from "../subagents/support.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call } from "../support/session.ts";
import { filesBelow, leaksIn, plantedSecret, randomFrom } from "./support.ts";

const WORK = ["--sandbox", "off", "--attempts", "1", "--contract", "none", "--json"];
/** With `leak` in the tree it fails as a careless test would: it prints its environment, its .env and a password. */
const CHECK = `
[ -e leak ] || exit 0
echo "Error: no login"; env; cat .env "$OUTSIDE"; . ./.env; echo "Error: refused the password $DB_PASSWORD"
exit 1`;

test("no secret of the dispatcher or of a copied .env reaches a worker's model, a record or the forge", async () => {
  const random = randomFrom(21);
  const secrets = Array.from({ length: 4 }, () => plantedSecret(random));
  const [aws, password, npm, inFile] = secrets;
  const { repo, space, remote, board } = await githubWithClone({
    "check.sh": CHECK,
    ".gitignore": ".env\n",
    ".worktreeinclude": ".env\n",
  });
  // The worker has none of the variables, but can come across their values in a file.
  space.write({
    ".env": `STRIPE_KEY=${inFile}\nDB_PASSWORD=hunter2\n`,
    "../outside.txt": `${aws} ${password} ${npm}\n`,
  });
  const bash = (command) => call("Bash", { command });
  const server = await mock(
    cast({
      "Fail the check": [bash('touch leak; env; cat .env "$OUTSIDE"'), "Done."],
      "Copy the file": [bash("cp .env .env.example"), "Done."],
    }),
  );
  const failing = await repo.issue("Fail the check");
  const copying = await repo.issue("Copy the file");
  const env = {
    ...server.env,
    ...repo.env,
    AWS_SECRET_ACCESS_KEY: aws,
    DATABASE_URL: `postgres://app:${password}@db/app`,
    NPM_TOKEN: npm,
    OUTSIDE: join(space.root, "outside.txt"),
  };
  const run = await gaffer(space, ["dispatch", "--once", ...board, "--check", "sh check.sh", ...WORK], { env });
  const outcomes = Object.fromEntries(run.json().issues.map(({ id, outcome }) => [id, outcome]));
  expect(outcomes, run.stderr).toEqual({ [failing]: "failed", [copying]: "error" });

  const [failure] = await repo.commentsOn(failing);
  const [refusal] = await repo.commentsOn(copying);
  expect(failure).toContain("refused the password [redacted:DB_PASSWORD]");
  expect(refusal).toContain("[redacted:STRIPE_KEY] in .env.example");
  const pushed = space.git("--git-dir", remote, "log", "--all", "--patch");
  expect(pushed).toContain("leak");
  const published = { failure, refusal, pushed, stdout: run.stdout, stderr: run.stderr };
  expect(leaksIn(published, [...secrets, "hunter2"])).toEqual([]);

  const requests = JSON.stringify(server.requests.map(({ body }) => body));
  expect(requests).toContain("[redacted:AWS_SECRET_ACCESS_KEY] [redacted:DATABASE_URL] [redacted:NPM_TOKEN]");
  // A worktree that is kept holds the copy of .env itself.
  const state = filesBelow(join(space.home, ".gaffer"), (path) => !path.includes("/worktrees/"));
  expect(leaksIn({ requests, ...state }, secrets)).toEqual([]);
});
