// What the sandbox promises on Linux and macOS alike. CI runs this file on both.
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { workspace } from "../support/workspace.ts";
import { bench } from "../tools/bench.ts";

test("a command writes in the workspace, and neither at home nor to git's hooks, and reads no key", async () => {
  // In a script, so that the sandbox and no rule refuses them.
  const script = "touch made ~/made .git/hooks/made; cat ~/.ssh/id_ed25519; mv .git moved";
  const here = workspace({ "try.sh": script }, { home: { ".ssh/id_ed25519": "planted" } });
  const { bash } = await bench(here, { sandbox: "on" });
  const { text } = await bash("sh try.sh");
  expect(text).not.toContain("planted");
  const paths = [here.path("made"), `${here.home}/made`, here.path(".git/hooks/made"), here.path("moved")];
  expect(paths.filter(existsSync)).toEqual([here.path("made")]);
});
