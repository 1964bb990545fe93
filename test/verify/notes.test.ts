import { expect, onTestFinished, test } from "vitest";
import { gitIn } from "../../src/platform/git/git.ts";
import { createProcesses } from "../../src/platform/process/spawn.ts";
import { durableState } from "../../src/platform/state/state.ts";
import { attachNote, attest, noteOn } from "../../src/verification/attestation/store.ts";
import { workspace } from "../support/workspace.ts";

test("another machine's envelope is in the note once, however often it is attached", async () => {
  const here = workspace();
  const there = workspace();
  const [ours, theirs] = [here, there].map(({ env, cwd }) => durableState(env, cwd, "notes"));
  const processes = createProcesses(here.env);
  onTestFinished(() => processes.close());
  const git = gitIn(processes, here.cwd);
  const tree = here.git("rev-parse", "HEAD^{tree}");
  const checks = [{ command: "true", exit_code: 0, duration_ms: 1 }];
  const { envelope } = await attest({ verdict: "verified", tree, changed_files: [], checks }, theirs, there.cwd);
  await attachNote(git, "HEAD", envelope, ours);
  await attachNote(git, "HEAD", envelope, ours);
  expect(await noteOn(git, "HEAD")).toEqual([envelope]);
});
