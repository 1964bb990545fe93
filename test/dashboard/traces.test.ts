import { rmSync, symlinkSync, truncateSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { gitIn } from "../../src/platform/git/git.ts";
import { keyLineOf, signingKey } from "../../src/platform/secrets/signing-key.ts";
import { durableState } from "../../src/platform/state/state.ts";
import { attachNote, attest } from "../../src/verification/attestation/store.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { jobOf, judged, POLICY } from "./jobs.mjs";
import { assistant, child, logOf, served, user, work } from "./support.ts";

describe("the diff", () => {
  it("lists odd names and binary files, takes a path literally, and refuses a huge patch", async () => {
    const space = workspace({ "sum.js": "a - b\n" });
    const files = {
      "sum.js": "a + b\n",
      "내 *.js": "x\n",
      "내 1.js": "y\n",
      "a.png": Buffer.from([0, 1]),
      big: "line\n".repeat(70_000),
    };
    const { get } = await served(space, [jobOf("1", [judged("failed", work(space, files))])]);
    expect((await get("issues/1/changes")).files).toEqual([
      { path: "a.png", added: null, removed: null },
      { path: "big", added: 70_000, removed: 0 },
      { path: "sum.js", added: 1, removed: 1 },
      { path: "내 *.js", added: 1, removed: 0 },
      { path: "내 1.js", added: 1, removed: 0 },
    ]);
    const patch = (path) => get(`issues/1/patch?${new URLSearchParams({ path })}`);
    expect((await patch("sum.js")).patch).toMatch(/\n-a - b\n\+a \+ b$/);
    expect((await patch("내 *.js")).patch.match(/^\+\w$/gm)).toEqual(["+x"]);
    expect((await patch("big")).absent).toContain("too large");
  });

  it("counts a rename as git does, and shows each file's patch once when a file becomes a folder or a link", async () => {
    const long = Array.from({ length: 60 }, (_, line) => `line ${line}\n`).join("");
    const space = workspace({ "old.js": long, lib: "file\n", link: "text\n" });
    for (const name of ["old.js", "lib", "link"]) rmSync(space.path(name));
    symlinkSync("new.js", space.path("link"));
    const { get } = await served(space, [
      jobOf("1", [judged("failed", work(space, { "new.js": long, "lib/inner": "inner\n" }))]),
    ]);
    expect((await get("issues/1/changes")).files).toEqual([
      { path: "lib", added: 0, removed: 1 },
      { path: "lib/inner", added: 1, removed: 0 },
      { path: "link", added: 1, removed: 1 },
      { path: "new.js", from: "old.js", added: 0, removed: 0 },
    ]);
    const patch = async (query) => (await get(`issues/1/patch?${new URLSearchParams(query)}`)).patch;
    const lines = async (path) => (await patch({ path })).match(/^[+-]\w.*/gm);
    expect(await lines("lib")).toEqual(["-file"]);
    expect(await lines("lib/inner")).toEqual(["+inner"]);
    expect(await lines("link")).toEqual(["-text", "+new.js"]);
    expect(await patch({ path: "new.js", from: "old.js" })).toMatch(/rename from old.js\nrename to new.js$/);
  });

  it("is that of the saved work of a job whose attempt has no result, as version 0.1.0 stored it", async () => {
    const space = workspace();
    const { commit } = work(space, { "half.js": "begun\n" });
    space.git("switch", "-q", "main");
    space.git("branch", "gaffer/empty");
    const cancelled = jobOf("1", [undefined], { outcome: "cancelled", saved: commit });
    const { get, engine } = await served(space, [cancelled, jobOf("empty", [undefined], { state: "working" })]);
    const expected = { commit, files: [{ path: "half.js", added: 1, removed: 0 }] };
    expect(await get("issues/1/changes")).toMatchObject(expected);
    expect(await get("issues/empty/changes")).toEqual({ absent: "No work is saved yet." });
    const retried = jobOf("1", [], { state: "queued", claim: "d", earlier: cancelled.attempts });
    await engine.enqueue(retried, POLICY, cancelled);
    expect(await get("issues/1/changes")).toMatchObject(expected);
  });

  it("says that it is gone, if this machine made the commit and has it no more", async () => {
    const space = workspace();
    const result = { base: space.git("rev-parse", "HEAD"), commit: "1".repeat(40), machine: hostname() };
    const { get } = await served(space, [jobOf("1", [judged("verified", result)])]);
    expect((await get("issues/1/changes")).absent).toMatch(/^The diff is gone/);
  });

  it("says to fetch a commit that this clone lacks", async () => {
    const space = workspace();
    const range = { base: space.git("rev-parse", "HEAD"), commit: "1".repeat(40) };
    const { get } = await served(space, [jobOf("1", [judged("verified", range)])]);
    expect((await get("issues/1/changes")).absent).toMatch(/111111111111 is not in this clone.*git fetch origin 1{40}/);
  });
});

describe("the attestation", () => {
  it("is checked against the commit, whatever the job says", async () => {
    const space = workspace({ "sum.js": "a - b\n" });
    const { get, engine, processes } = await served(space);
    const result = judged("verified", work(space, { "sum.js": "a + b\n" }));
    result.verification.tree = space.git("rev-parse", "HEAD^{tree}");
    await engine.enqueue(jobOf("1", [result], { attested: true }), POLICY);
    expect((await get("issues/1/attestation")).absent).toContain("No attestation here");

    const state = durableState(space.env, space.cwd, "test");
    const { envelope } = await attest(result.verification, state, space.cwd);
    await attachNote(gitIn(processes, space.cwd), result.commit, envelope, state);
    expect(await get("issues/1/attestation")).toMatchObject({
      tree: result.verification.tree,
      commands: ["npm test"],
      envelope,
    });

    await engine.enqueue(
      jobOf("2", [judged("verified", work(space, { "sum.js": "a * b\n" }, "2"))], { attested: true }),
      POLICY,
    );
    expect((await get("issues/2/attestation")).absent).toContain("No attestation here");

    const altered = JSON.stringify({ ...JSON.parse(envelope), payload: btoa("{}") });
    space.git("notes", "--ref", "gaffer", "add", "-f", "-m", altered, result.commit);
    expect(await get("issues/1/attestation")).toEqual({ invalid: true, absent: expect.stringContaining("altered") });
  });
});

it("trusts another machine's attestation only when given its key, or when the base lists it", async () => {
  const space = workspace();
  const result = judged("verified", work(space, { "sum.js": "a + b\n" }));
  result.verification.tree = space.git("rev-parse", "HEAD^{tree}");
  const other = durableState({ GAFFER_HOME: join(space.root, "other") }, space.cwd, "test");
  space.git("notes", "--ref", "gaffer", "add", "-m", (await attest(result.verification, other, space.cwd)).envelope);
  const look = async (keys) => (await served(space, [jobOf("1", [result])], { keys })).get("issues/1/attestation");
  expect(await look([])).toEqual({ invalid: true, absent: expect.stringContaining("--key") });
  expect(await look([other.path("user", "keys", "attestation.pub")])).toMatchObject({ commit: result.commit });

  space.write({ ".gaffer/trusted-keys": keyLineOf(await signingKey(other)) });
  space.commit();
  expect(await look([])).toMatchObject({ invalid: true });
  space.git("update-ref", "refs/remotes/origin/HEAD", "HEAD");
  expect(await look([])).toMatchObject({ commit: result.commit });
});

describe("a transcript", () => {
  async function transcript(filesAt, path, machine = hostname()) {
    const space = workspace({ "secret.txt": "private" });
    const at = (name) => join(space.home, ".gaffer", name);
    writeFiles(at(""), { keep: "", ...filesAt(at) });
    const result = judged("failed", { transcriptPath: path(at, space), machine });
    return (await served(space, [jobOf("1", [result])])).get("issues/1/transcripts/c-1");
  }
  const call = { type: "tool_use", id: "t1", name: "Bash", input: { command: "npm test" } };

  it("pairs calls with results, and nests each child once, where it began", async () => {
    const result = {
      type: "tool_result",
      tool_use_id: "t1",
      is_error: true,
      content: [{ type: "text", text: "\x1b[31mnot ok" }],
    };
    const { steps } = await transcript(
      (at) => ({
        "a/log.jsonl": `${logOf(
          user("Fix it"),
          assistant(call),
          user(result),
          child("a1", "Review", at("b/log.jsonl")),
          child("a1", "Review", at("b/log.jsonl")),
          assistant("끝났습니다"),
        )}{"type":"assis`,
        "b/log.jsonl": logOf(child("a1", "Dig", at("c/log.jsonl")), child("a2", "Loop", at("a/log.jsonl"))),
      }),
      (at) => at("a/log.jsonl"),
    );
    const gone = { kind: "output", text: expect.stringContaining("no longer at") };
    expect(steps).toEqual([
      { kind: "told", from: "user", text: "Fix it" },
      { kind: "call", name: "Bash", summary: "npm test", input: "command: npm test", result: "not ok", failed: true },
      {
        kind: "child",
        title: "subagent a1: Review",
        steps: [{ kind: "child", title: "subagent a1: Dig", steps: [gone] }],
      },
      { kind: "said", text: "끝났습니다" },
    ]);
  });

  it("reads Claude Code's stream, with its subagents", async () => {
    const agent = { ...call, name: "Agent", input: { description: "Review" } };
    const stream = logOf(
      assistant(agent),
      { ...assistant("Looks right"), parent_tool_use_id: "t1" },
      user({ type: "tool_result", tool_use_id: "t1", content: "Fine" }),
    );
    const { steps } = await transcript(
      () => ({ "output.txt": stream }),
      (at) => at("output.txt"),
    );
    expect(steps).toMatchObject([
      { kind: "call", name: "Agent", result: "Fine" },
      { kind: "child", title: "subagent: Review", steps: [{ kind: "said", text: "Looks right" }] },
    ]);
  });

  it("shows any other worker's output as it is", async () => {
    const text = 'one\n{"type":"session","version":3}\nnull\n';
    const { steps } = await transcript(
      () => ({ "output.txt": text }),
      (at) => at("output.txt"),
    );
    expect(steps).toEqual([{ kind: "output", text: text }]);
  });

  it("names the other machine that has it", async () => {
    const answer = await transcript(
      () => ({}),
      (at) => at("far/log.jsonl"),
      "build-7",
    );
    expect(answer.absent).toMatch(/^The transcript is on another machine: build-7, at .*far\/log\.jsonl\.$/);
  });

  it("is never read from outside GAFFER_HOME, through a link or otherwise", async () => {
    const linked = (at, space) => {
      symlinkSync(space.path("secret.txt"), at("link"));
      return at("link");
    };
    for (const path of [(_, space) => space.path("secret.txt"), linked])
      expect(await transcript(() => ({}), path)).toEqual({
        absent: expect.stringContaining("outside this GAFFER_HOME"),
      });
  });

  it("is refused past 32 MiB", async () => {
    const huge = (at) => {
      truncateSync(at("keep"), 33 * 2 ** 20);
      return at("keep");
    };
    expect((await transcript(() => ({}), huge)).absent).toContain("over 32 MiB");
  });
});
