import { expect, onTestFinished } from "vitest";
import { startDashboard } from "../../src/dashboard/server.ts";
import { openDispatchClient } from "../../src/dispatch/client.ts";
import { startGaffer } from "../support/cli.ts";
import { POLICY } from "./jobs.mjs";

/** Serves, from this process, a real queue that holds these jobs. */
export async function served(space, jobs = [], { keys = [], ...dispatch } = {}) {
  const client = await openDispatchClient({ cwd: space.cwd, env: space.env, settings: [{ dispatch }] });
  const { engine, processes, home } = client;
  for (const job of jobs) await engine.enqueue(job, POLICY);
  const dashboard = await startDashboard(client, { port: 0, keys, warnings: [] });
  let closing: Promise<void>;
  const close = () => (closing ??= dashboard.close());
  onTestFinished(() => close().then(client.close));
  return { ...clientOf(dashboard.url), engine, processes, home, close };
}

/** Starts the built `gaffer dashboard`. */
export async function started(space, args = [], options = {}) {
  const run = startGaffer(space, ["dashboard", ...args], options);
  await expect.poll(() => run.output.stdout.includes("\n") || run.output.stderr, { timeout: 50_000 }).toBe(true);
  return { ...clientOf(run.output.stdout.trim()), ...run };
}

/** A folder board that holds an issue of each id. */
export function boardOf(space, ...ids) {
  space.write(Object.fromEntries(ids.map((id) => [`issues/${id}.md`, `# Issue ${id}`])));
  return { kind: "folder", path: space.path("issues") };
}

function clientOf(url) {
  const { origin, searchParams } = new URL(url);
  const token = searchParams.get("token");
  const ask = (path, init = {}) =>
    fetch(`${origin}/api/${path}`, { ...init, headers: { Authorization: `Bearer ${token}`, ...init.headers } });
  return { url, origin, token, ask, get: async (path) => (await ask(path)).json() };
}

/** Commits these files to an issue's branch, which begins at HEAD and stays checked out. Returns the two commits. */
export function work(space, files, id = "1") {
  const base = space.git("rev-parse", "HEAD");
  space.git("switch", "-q", "-C", `gaffer/${id}`);
  space.write(files);
  space.commit();
  return { base, commit: space.git("rev-parse", "HEAD") };
}

/** The text of a session log with these entries. */
export const logOf = (...entries) =>
  [{ type: "session", version: 1, cwd: "/" }, ...entries].map((entry) => `${JSON.stringify(entry)}\n`).join("");
export const user = (...content) => ({ type: "user", source: "user", message: { content: content.map(block) } });
export const assistant = (...content) => ({ type: "assistant", message: { content: content.map(block) } });
export const child = (id, label, logPath) => ({
  type: "note",
  topic: "worker",
  data: { id, kind: "subagent", label, logPath },
});
const block = (value) => (typeof value === "string" ? { type: "text", text: value } : value);
