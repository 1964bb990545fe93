import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createSession } from "../dist/lib/index.js";
import javascript from "./javascript.mjs";
import python from "./python.mjs";

export const TASKS = [...javascript, ...python];

export const scratchFolder = () => mkdtempSync(join(tmpdir(), "gaffer-eval-"));

/**
 * Gives one task to a model in a scratch repository. What it left is then judged without the harness: by the test that
 * it could see, put back as it was, and by the hidden tests. Tasks that share a `scratch` folder get the same
 * system prompt, which names the path, so the server can use its cache.
 */
export async function evaluate(task, { scratch, ...options }) {
  const root = scratch ? join(scratch, "run") : scratchFolder();
  const cwd = join(root, "task");
  const write = (files) => Object.entries(files).map(([name, text]) => writeFileSync(join(cwd, name), text));
  try {
    mkdirSync(cwd, { recursive: true });
    write(task.files);
    execFileSync("git", ["init", "-q"], { cwd });
    const { terminal, sentBack, calls } = await attempt(task, {
      ...options,
      cwd,
      env: { ...process.env, GAFFER_HOME: join(root, "state") },
    });
    const passes = (tests) => {
      write(tests);
      return spawnSync(task.check, { cwd, shell: true, timeout: 60_000, env: { PATH: process.env.PATH } }).status === 0;
    };
    const visible = passes(Object.fromEntries(Object.entries(task.files).filter(([name]) => name in task.hidden)));
    const solved = passes(task.hidden);
    const verdict = terminal.verification?.verdict;
    const tokens = Object.values(terminal.usage).reduce((sum, count) => sum + count);
    // Each time the gate sends the model back, and when it gives up, the model had said that it was done.
    const falseClaims = sentBack + Number(["failed", "suspect"].includes(verdict) && terminal.reason === "unverified");
    const { costUsd } = terminal;
    // The command exits 0 on no other ending.
    const success = ["completed", "stopped"].includes(terminal.reason);
    return { task: task.name, visible, solved, verdict, success, falseClaims, calls, tokens, costUsd, terminal };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

async function attempt({ prompt, check }, { maxTurns = 20, ...options }) {
  const limits = { permissionMode: "acceptEdits", allowedTools: [`Bash(${check})`], maxTurns };
  const session = await createSession({ ...options, ...limits, checks: [check] });
  const events = [];
  try {
    for await (const event of session.prompt(prompt)) events.push(event);
  } finally {
    await session.close();
  }
  const entries = events.flatMap((event) => event.entry ?? []);
  const blocks = entries.flatMap((entry) => (entry.type === "assistant" ? entry.message.content : []));
  return {
    terminal: events.at(-1),
    sentBack: entries.filter((entry) => entry.source === "gate").length,
    calls: blocks.filter((block) => block.type === "tool_use").length,
  };
}
