// The parts of the Temporal engine that need no server. The rest is in test/interop.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { addToArchive, readArchive } from "../../src/dispatch/engines/temporal/archive.ts";
import { fleetNameOf } from "../../src/dispatch/engines/temporal/fleet.ts";
import { withGitSync } from "../../src/dispatch/engines/temporal/git-sync.ts";
import { fitJob, fitResult } from "../../src/dispatch/engines/temporal/history.ts";
import { FORMAT_VERSION } from "../../src/dispatch/engines/temporal/protocol.ts";
import { newJob } from "../../src/dispatch/pick.ts";
import { redactResult } from "../../src/dispatch/redacting.ts";
import { openRepository } from "../../src/dispatch/steps/repository.ts";
import { redactorFor } from "../../src/platform/secrets/index.ts";
import { workspace } from "../support/workspace.ts";
import { issue } from "./engine-contract.ts";

const jobOf = (more, text) => ({ ...newJob(issue("a", text), { kind: "folder", path: "/board" }, new Map()), ...more });
const made = (key, commit) => ({ key, result: { end: "judged", commit } });

test("every spelling of one remote names one fleet, and another repository names another", () => {
  const names = (...remotes) => new Set(remotes.map((remote) => fleetNameOf(remote, "/work/clone")));
  const spellings = [
    "git@host.test:Acme/app.git",
    "https://me:token@host.test/acme/app/",
    "ssh://git@host.test:22/acme/app",
  ];
  expect([...names(...spellings)]).toEqual([expect.stringMatching(/^gaffer-app-\w{8}$/)]);
  expect(names("/work/app.git", "../app.git", "file:///work/app.git").size).toBe(1);
  expect(names(spellings[0], "git@host.test:fork/app", "git@other.test:acme/app").size).toBe(3);
});

test("a fleet's name stays text in a query, whatever the remote", () => {
  fc.assert(fc.property(fc.string(), (remote) => /^[\p{L}\p{N}_.-]+$/u.test(fleetNameOf(remote, "/clone"))));
});

test("cutting a long text never leaves a part of a secret", () => {
  const redactor = redactorFor({ api_key: "S".repeat(16) });
  const stored = (claim) => fitResult(redactResult({ end: "judged", claim }, redactor)).claim;
  const around = (at) => `${"x".repeat(at)}${"S".repeat(16)}${"x".repeat(9000)}`;
  fc.assert(fc.property(fc.integer({ min: 3980, max: 4010 }), (at) => !stored(around(at)).includes("S")));
});

test("a large claim sheds the words of its oldest attempts, and an issue past the limit is refused", () => {
  const earlier = ["1", "2", "3"].map((key) => ({ key, result: { claim: "x".repeat(200_000) } }));
  expect(fitJob(jobOf({ earlier })).earlier.map(({ result }) => "claim" in result)).toEqual([false, true, true]);
  expect(() => fitJob(jobOf({}, { body: "한".repeat(200_000) }))).toThrow(/Issue a is 587 KiB.*512/);
});

test("the archive passes over a torn line, and refuses a newer format", () => {
  const path = workspace({}, { git: false }).path("fleet.jsonl");
  const record = { version: 1, revision: 3, startedAt: 1, job: jobOf() };
  appendFileSync(path, '{"version":1,"job":{"iss');
  addToArchive(path, [record], 7);
  expect(readArchive(path)).toEqual({ finished: [record], listedUpTo: 7 });
  appendFileSync(path, `\n{"version":${FORMAT_VERSION + 1}}`);
  expect(() => readArchive(path)).toThrow("newer Gaffer");
});

const TOKEN = "Zq8vXw31JjQz7xWv";

function machines() {
  const one = workspace({ "a.txt": "a" });
  const two = workspace({}, { git: false });
  const url = join(one.root, "remote.git");
  one.git("clone", "-q", "--bare", ".", url);
  two.git("clone", "-q", url, ".");
  const signal = new AbortController().signal;
  const on = (space, attempt, { publication = {}, warn = expect.unreachable } = {}) => {
    const repository = openRepository(space.cwd, space.env);
    onTestFinished(() => repository.processes.close());
    const steps = { attempt: async (job) => attempt(job), publish: async () => publication };
    const redactor = redactorFor({ API_TOKEN: TOKEN });
    const wrapped = withGitSync(steps, { repository, remoteOf: async () => ({ url }), redactor, warn });
    return { attempt: (job) => wrapped.attempt(job, signal), publish: (job) => wrapped.publish(job, signal) };
  };
  const commit = (message) => one.git("commit-tree", "-p", "main", "-m", message, "main^{tree}");
  const refs = () => one.git("ls-remote", url, "refs/gaffer/*", "refs/heads/gaffer/*");
  return { one, two, url, on, commit, refs };
}

test("an attempt's commit reaches the next machine, and only the branch is left in the end", async () => {
  const { one, two, on, commit, refs } = machines();
  const first = made("k-1", commit("First"));
  await on(one, () => first.result).attempt(jobOf({ attempts: [{ key: "k-1" }] }));
  const next = on(two, () => ({ claim: two.git("log", "-1", "--format=%s", first.result.commit) }));
  expect(await next.attempt(jobOf({ attempts: [first, { key: "k-2" }] }))).toEqual({ claim: "First" });
  await next.publish(jobOf({ attempts: [first] }));
  expect(refs()).toBe(`${first.result.commit}\trefs/heads/gaffer/a`);
});

test("a result replaces an earlier claim's commit and keeps it, but never one that it does not know", async () => {
  const { one, url, on, commit, refs } = machines();
  const theirs = commit("Theirs");
  const ours = commit("Ours");
  one.git("push", "-q", url, `${theirs}:refs/heads/gaffer/a`);
  const job = jobOf({ attempts: [made("k-1", ours)] });
  await expect(on(one).publish(job)).rejects.toThrow("rejected");
  expect(refs()).toBe(`${theirs}\trefs/heads/gaffer/a`);
  await on(one).publish({ ...job, earlier: [made("old-1", theirs)] });
  expect(refs()).toMatch(new RegExp(`^${theirs}\trefs/gaffer/saved/.*\n${ours}\trefs/heads/gaffer/a$`));
});

test("cancelled work is pushed unless one of its commits adds a secret", async () => {
  const { one, on, refs } = machines();
  const warnings = [];
  const save = (text) => {
    one.git("checkout", "-q", "-B", "gaffer/a");
    one.write({ "notes.txt": text });
    one.commit();
    return one.git("rev-parse", "HEAD");
  };
  const publish = (saved, attempts) => {
    one.git("checkout", "-q", "main");
    const machine = on(one, undefined, { publication: { saved }, warn: (text) => warnings.push(text) });
    return machine.publish(jobOf({ outcome: "cancelled", attempts }));
  };
  const base = one.git("rev-parse", "HEAD");
  const clean = save("harmless");
  await publish(clean, [{ key: "k-1" }]);
  expect([refs(), warnings]).toEqual([`${clean}\trefs/heads/gaffer/a`, []]);

  save(TOKEN);
  const saved = save("removed again");
  await publish(saved, [{ key: "k-1" }]);
  await publish(saved, [{ key: "k-1", result: { end: "lost", base } }, { key: "k-2" }]);
  expect(refs()).toBe(`${clean}\trefs/heads/gaffer/a`);
  expect(warnings).toEqual(Array(2).fill(expect.stringContaining("[redacted:API_TOKEN] in notes.txt")));
});
