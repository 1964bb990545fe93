import { hostname } from "node:os";
import { expect, it, onTestFinished } from "vitest";
import { openDispatchClient } from "../../src/dispatch/client.ts";
import { tracesIn } from "../../src/dispatch/traces/index.ts";
import { durableState } from "../../src/platform/state/state.ts";
import { attest } from "../../src/verification/attestation/store.ts";
import { gaffer } from "../support/cli.ts";
import { workspace } from "../support/workspace.ts";
import { jobOf, judged, POLICY } from "./jobs.mjs";
import { work } from "./support.ts";

const LINES = "one\ntwo\nthree\nfour\nfive\n";

/** A verified job that began just now on main, and a way to ask what has become of its branch. */
async function finished(before = (_space) => {}) {
  const space = workspace({ "a.txt": LINES });
  before(space);
  const client = await openDispatchClient({ cwd: space.cwd, env: space.env });
  onTestFinished(client.close);
  const traces = tracesIn(client, []);
  const at = Date.now() + 300_000;
  const result = judged("verified", { ...work(space, { "a.txt": LINES.replace("two", "2") }), machine: hostname() });
  const job = jobOf("1", [result], { at });
  space.git("switch", "-q", "main");
  // A reflog counts whole seconds, so all that follows is dated later.
  space.env.GIT_COMMITTER_DATE = new Date(at).toISOString();
  return { space, client, job, result, traces, state: async () => (await traces.branches([job])).get("1") };
}

const MERGED = { state: "merged", into: "main" };

function commit(space, files) {
  space.write(files);
  space.commit();
}

it.each([
  ["a fast-forward", ["merge", "gaffer/1"]],
  ["a merge commit", ["merge", "--no-ff", "--no-edit", "gaffer/1"]],
])("takes %s for a merge, whichever branch is checked out, also once the branch is deleted", async (_, args) => {
  const { space, state } = await finished();
  expect(await state()).toBeUndefined();
  space.git(...args);
  space.git("branch", "-D", "gaffer/1");
  space.git("switch", "-q", "-c", "older", "HEAD~1");
  expect(await state()).toEqual(MERGED);
});

it("finds a squash, although the base changed the same file before and after", async () => {
  const { space, state } = await finished();
  commit(space, { "a.txt": LINES.replace("four", "4") });
  expect(await state()).toBeUndefined();
  space.git("merge", "--squash", "gaffer/1");
  space.commit();
  commit(space, { "a.txt": "rewritten\n" });
  expect(await state()).toEqual(MERGED);
});

it("takes no trial for a merge: the branch checked out, or merged into a new one", async () => {
  const { space, state } = await finished();
  space.git("switch", "-q", "gaffer/1");
  expect(await state()).toBeUndefined();
  space.git("switch", "-q", "-c", "trial", "main");
  space.git("merge", "gaffer/1");
  expect(await state()).toBeUndefined();
});

it("is not misled by the same change, made and undone before the work began", async () => {
  const { state } = await finished((space) => {
    space.env.GIT_COMMITTER_DATE = new Date(Date.now() + 60_000).toISOString();
    commit(space, { "a.txt": LINES.replace("two", "2") });
    commit(space, { "a.txt": LINES });
  });
  expect(await state()).toBeUndefined();
});

it("shows as merged what gaffer gc has pruned as merged, with its diff", async () => {
  const { space, client, job, traces, state } = await finished();
  await client.engine.enqueue(job, POLICY);
  space.git("merge", "--squash", "gaffer/1");
  commit(space, { "more.txt": "in the same commit\n" });
  expect((await gaffer(space, ["gc"])).code).toBe(0);
  expect(space.git("branch", "--list", "gaffer/1")).toBe("");
  expect(await state()).toMatchObject({ state: "merged" });
  expect((await traces.changes(job)).files).toMatchObject([{ path: "a.txt" }]);
});

it("says that a branch is deleted", async () => {
  const { space, state } = await finished();
  space.git("branch", "-D", "gaffer/1");
  expect(await state()).toEqual({ state: "deleted" });
});

it("says that a branch is past its attested commit, until that is attested too", async () => {
  const { space, job, result, traces, state } = await finished();
  const sign = async () => {
    const verification = { ...result.verification, tree: space.git("rev-parse", "HEAD^{tree}") };
    const { envelope } = await attest(verification, durableState(space.env, space.cwd, "test"), space.cwd);
    space.git("notes", "--ref", "gaffer", "add", "-m", envelope);
  };
  space.git("switch", "-q", "gaffer/1");
  await sign();
  commit(space, { "a.txt": "broken\n" });
  const tip = space.git("rev-parse", "HEAD");
  expect(await state()).toEqual({ state: "stale", tip });
  expect(await traces.attestation(job)).toMatchObject({ commit: result.commit, stale: { tip, files: ["a.txt"] } });
  expect(await traces.changes(job)).toMatchObject({ commit: result.commit, movedTo: tip });

  await sign();
  expect(await state()).toBeUndefined();
  expect(await traces.attestation(job)).toMatchObject({ commit: tip, stale: undefined });
});
