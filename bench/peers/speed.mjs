// Start-up, memory and the overhead of a turn. Agents take turns, so that a busy moment hits all of them.
import { join } from "node:path";
import { measure, median } from "../support/measure.mjs";
import { AGENTS } from "./agents.mjs";

const ROUNDS = { start: 15, turns: 5 };
const TURNS = 200;
const NAMES = Array.from({ length: TURNS }, (_, at) => `${at}.txt`);
const files = Object.fromEntries(NAMES.map((name) => [name, `a line of ${name}\n`.repeat(10)]));

async function interleaved(rounds, once) {
  const runs = AGENTS.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [at, agent] of AGENTS.entries()) runs[at].push(await once(agent));
  }
  return (key) => runs.map((own) => own[0] && median(own.map((run) => run[key])));
}

const repeating = (agent, turn) =>
  measure(agent.withTools, { files, turns: (cwd) => [...NAMES.map((name, at) => turn(join(cwd, name), at)), "Done."] });

/** Each row has a cell for each agent, and says whether Gaffer met its target. */
export async function speed() {
  const start = await interleaved(ROUNDS.start, (agent) => measure(agent.plain));
  // Each command differs, since an agent may stop a model that repeats itself.
  const shell = await interleaved(ROUNDS.turns, (agent) => repeating(agent, (_, at) => agent.shell(`true ${at}`)));
  const read = await interleaved(ROUNDS.turns, (agent) => agent.read && repeating(agent, agent.read));
  const requestKb = start("firstRequestBytes").map((bytes) => bytes / 1000);
  return [
    against("Start to first request, ms", start("startUpMs"), 0.5, "Claude Code"),
    against("Peak memory, one turn, MiB", start("peakMiB"), 0.45, "Claude Code"),
    against("Overhead of a shell turn, ms", shell("turnMs"), 0.6, "pi"),
    against("Overhead of a read turn, ms", read("turnMs"), 0.4, "pi"),
    row("First request, kB", requestKb, "at most 12", requestKb[0] <= 12),
  ];
}

function against(name, values, limit, rival) {
  const ratio = values[0] / values[AGENTS.findIndex((agent) => agent.name === rival)];
  return row(name, values, `at most ${limit}× ${rival}: ${ratio.toFixed(2)}×`, ratio <= limit);
}

function row(name, values, target, met) {
  const cells = values.map((value) => (value === undefined ? "–" : value.toFixed(value < 100 ? 1 : 0)));
  return { cells: [name, ...cells, met ? target : `${target}, missed`], met };
}
