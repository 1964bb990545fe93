// Long sessions: what is sent, what a prefix cache would serve, and what the harness itself costs.
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as gaffer from "../../dist/lib/index.js";
import { simulate } from "../../test/context/simulation.mjs";

const round = (value) => Number(value.toFixed(2));

/** CPU time, without the simulated model's. A stretch of 200 turns spans a whole cycle of filling and compacting. */
const cpuPerTurn = ({ cpuAtTurn }, turn) => (cpuAtTurn[turn + 100] - cpuAtTurn[turn - 100]) / 200;

async function strategyRows(strategy, window, options) {
  const run = await simulate(gaffer, { strategy, behaviour: "cooperative", window, turns: 2_101, options });
  await run.session.close();
  const name = `context, ${strategy}, ${window / 1000}k window`;
  const early = cpuPerTurn(run, 200);
  const late = cpuPerTurn(run, 2_000);
  const floor = window === 200_000 && { atLeast: 90 };
  return [
    { name: `${name}: tokens sent`, value: round(run.sent / 1e6), unit: "million" },
    { name: `${name}: served by a prefix cache`, value: round((100 * run.cached) / run.sent), unit: "%", ...floor },
    { name: `${name}: harness CPU a turn, at turn 2,000`, value: round(late), unit: "ms" },
    { name: `${name}: turn 2,000 against turn 200`, value: round(late / early), unit: "x", limit: 2 },
  ];
}

/** A run that overflows or sends an invalid request throws. Under `summary` there is nothing to be lazy about. */
async function lostFactsRow(options) {
  const models = { summary: ["cooperative", "erratic"], archive: ["cooperative", "lazy", "erratic"] };
  let value = 0;
  for (const window of [16_000, 32_000, 200_000]) {
    for (const [strategy, behaviours] of Object.entries(models)) {
      for (const behaviour of behaviours) {
        const run = await simulate(gaffer, { strategy, behaviour, window, turns: 2_000, seed: window, options });
        value += (await run.forgotten()).lost.length + run.faults.length;
        await run.session.close();
      }
    }
  }
  return { name: "context: bad requests and lost facts in 15 runs of 2,000 turns", value, unit: "faults", limit: 0 };
}

/** From opening the log on disk to the first request. */
async function resumeRow(options) {
  const sessionId = randomUUID();
  const long = { strategy: "summary", behaviour: "cooperative", window: 200_000, turns: 10_000 };
  await (await simulate(gaffer, { ...long, options: { ...options, sessionId } })).session.close();
  let reached;
  const model = {
    id: "simulated/model",
    window: long.window,
    maxOutput: 8_000,
    async *stream() {
      reached ??= performance.now();
      yield { type: "text", text: "Here." };
      yield { type: "stop", reason: "end_turn" };
    },
  };
  const started = performance.now();
  const session = await gaffer.createSession({ ...options, model, resume: sessionId });
  for await (const _ of session.prompt("Go on."));
  await session.close();
  return {
    name: "context: resume a log of 10,000 turns",
    value: Math.round(reached - started),
    unit: "ms",
    limit: 1000,
  };
}

export default async () => {
  const [cwd, home] = ["work", "home"].map((name) => mkdtempSync(join(tmpdir(), `gaffer-bench-${name}-`)));
  const options = { cwd, env: { PATH: process.env.PATH, HOME: home } };
  try {
    // This goes first, or compiling the harness would make turn 200 look slow, and the ratio look good.
    const rows = [await lostFactsRow(options)];
    for (const strategy of ["summary", "archive"]) {
      for (const window of [32_000, 200_000]) rows.push(...(await strategyRows(strategy, window, options)));
    }
    return [...rows, await resumeRow(options)];
  } finally {
    for (const folder of [cwd, home]) rmSync(folder, { recursive: true, force: true });
  }
};
