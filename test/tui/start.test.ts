import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { redactorFor } from "../../src/platform/secrets/index.ts";
import { workspaceHome } from "../../src/platform/state/state.ts";
import { openUserState } from "../../src/sdk/workspace/user-state.ts";
import { gaffer } from "../support/cli.ts";
import { workspace } from "../support/workspace.ts";

test("without a terminal, Gaffer says to use -p", async () => {
  const { code, stdout, stderr } = await gaffer(workspace({}, { git: false }), ["Fix it"]);
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toContain("Add -p");
});

test("history survives a damaged file, and leaves one from a later version alone", () => {
  const { env, cwd } = workspace({}, { git: false });
  const userState = openUserState(env, cwd, true, redactorFor(env));
  const path = join(workspaceHome(env, cwd), "terminal.json");
  for (const input of ["one", "둘\nlines", "one"]) userState.remember(input);
  expect(userState.history()).toEqual(["둘\nlines", "one"]);
  writeFileSync(path, "{ torn");
  userState.remember("three");
  expect(userState.history()).toEqual(["three"]);
  writeFileSync(path, '{"version":2}');
  userState.remember("four");
  expect(readFileSync(path, "utf8")).toBe('{"version":2}');
});
