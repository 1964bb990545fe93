import { chmodSync, existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startGaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { eventually, isRunning } from "../support/processes.ts";
import { workspace } from "../support/workspace.ts";

test("a git that hangs at the start does not outlive a killed session", async () => {
  const space = workspace({
    "bin/git": '#!/bin/sh\necho $$ > "$HOME/new"; mv "$HOME/new" "$HOME/pid"; exec sleep 600\n',
  });
  chmodSync(space.path("bin/git"), 0o755);
  const model = await mock([{ text: "Never sent.", delayMs: 600_000 }]);
  const env = { ...model.env, PATH: `${space.path("bin")}:${space.env.PATH}` };
  const { child, done } = startGaffer(space, ["-p", "Go"], { env });
  await eventually(() => existsSync(`${space.home}/pid`));
  child.kill("SIGKILL");
  await done;
  const git = Number(readFileSync(`${space.home}/pid`, "utf8"));
  await expect.poll(() => isRunning(git), { timeout: 30_000 }).toBe(false);
});
