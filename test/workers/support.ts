import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { runWorker } from "../../src/dispatch/workers/index.ts";
import { createProcesses } from "../../src/platform/process/spawn.ts";

export const ISSUE = { id: "7", title: "Add a greeting", body: "Say hello.", createdAt: "2026-01-01", blockedBy: [] };
export const ALL_SOURCES = ["user", "project", "local"];

export const call = (name, input) => ({ calls: [{ name, input }] });
export const skill = (name) => call("Skill", { skill: name });
export const hook = (command, matcher) => [{ matcher, hooks: [{ type: "command", command }] }];
export const sent = (request) => JSON.stringify(request.messages);

/** A worktree and an attempt's folder, both below GAFFER_HOME as the dispatcher has them. */
export function withWorktree(space) {
  const [worktree, folder] = ["worktree", "attempt"].map((name) => join(space.home, ".gaffer", "work", name));
  mkdirSync(folder, { recursive: true });
  space.git("worktree", "add", "-q", "-b", "gaffer/7", worktree);
  return { ...space, worktree: realpathSync(worktree), folder };
}

/** One attempt by a worker of this kind, without a sandbox unless the options ask for one. */
export async function attempt(kind, space, { env = {}, options = {}, ...more } = {}) {
  const folder = space.folder ?? join(space.root, "attempt");
  mkdirSync(folder, { recursive: true });
  const processes = createProcesses({ ...space.env, ...env });
  onTestFinished(() => processes.close());
  const activity = [];
  const progress = {};
  let transcriptPath = "";
  const report = await runWorker(kind, {
    issue: ISSUE,
    checks: [],
    contract: [],
    cwd: space.worktree ?? space.cwd,
    folder,
    processes,
    overflowEnds: false,
    timeLimitMs: 200_000,
    silenceLimitMs: 200_000,
    signal: new AbortController().signal,
    options: { settingSources: ALL_SOURCES, trust: true, sandbox: "off", ...options },
    onTranscript: (path) => (transcriptPath = path),
    onProgress: (changes) => Object.assign(progress, changes),
    onActivity: (text) => activity.push(text),
    warn: (text) => activity.push(text),
    ...more,
  });
  await processes.close();
  return { ...report, activity, transcriptPath, progress };
}
