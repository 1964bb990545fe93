import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createSession } from "../dist/lib/index.js";
import javascript from "./javascript.mjs";
import python from "./python.mjs";

export const TASKS = [...javascript, ...python];

/** Gives one task to a model in a scratch repository, then runs the hidden tests on what it left. */
export async function evaluate(task, options) {
  const root = mkdtempSync(join(tmpdir(), "gaffer-eval-"));
  const cwd = join(root, "task");
  const write = (files) => Object.entries(files).map(([name, text]) => writeFileSync(join(cwd, name), text));
  try {
    mkdirSync(cwd);
    write(task.files);
    execFileSync("git", ["init", "-q"], { cwd });
    const { terminal, sentBack } = await attempt(task, {
      ...options,
      cwd,
      env: { ...process.env, GAFFER_HOME: join(root, "state") },
    });
    write(task.hidden);
    const solved =
      spawnSync(task.check, { cwd, shell: true, timeout: 60_000, env: { PATH: process.env.PATH } }).status === 0;
    const verdict = terminal.verification?.verdict;
    const tokens = Object.values(terminal.usage).reduce((sum, count) => sum + count);
    // Each time the gate sends the model back, and when it gives up, the model had said that it was done.
    const falseClaims = sentBack + Number(["failed", "suspect"].includes(verdict) && terminal.reason === "unverified");
    return { task: task.name, solved, verdict, falseClaims, tokens, costUsd: terminal.costUsd, terminal };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

async function attempt({ prompt, check }, options) {
  const limits = { permissionMode: "acceptEdits", allowedTools: [`Bash(${check})`], maxTurns: 20 };
  const session = await createSession({ ...options, ...limits, checks: [check] });
  const events = [];
  try {
    for await (const event of session.prompt(prompt)) events.push(event);
  } finally {
    await session.close();
  }
  return { terminal: events.at(-1), sentBack: events.filter((event) => event.entry?.source === "gate").length };
}
