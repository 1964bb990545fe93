// One start of the CLI, with its faults.
import { setTimeout as sleep } from "node:timers/promises";
import { startMockServer } from "../dist/lib/testing.js";
import { startGaffer } from "./cli.mjs";
import { modelFor } from "./model.mjs";
import { descendantsOf, isAlive, kill, workingIn } from "./processes.mjs";
import { scriptsFor } from "./script.mjs";
import { claimsOf, commandFor, withModel } from "./ways.mjs";
import { WINDOW } from "./world.mjs";

/** How long the watchdog gets. It needs a second or two. */
const GRACE_MS = 20_000;

export async function live({ plan, world, disk, note }, life) {
  const { blow } = life;
  const args = await commandFor(plan, world, life);
  const [firstSave, ...saves] = life.saves;
  world.colleague.save(firstSave);
  const recorded = new Map();
  const record = () => {
    const family = descendantsOf(child.pid);
    for (const one of family) recorded.set(one.pid, one);
    return family;
  };
  let isOver = false;
  let struck = false;
  let striking;
  const strike = async () => {
    await sleep(blow.afterMs);
    if (!isOver) struck = await land(blow, { child, disk, family: record() });
    if (struck) note(`fault, ${blow.kind}`);
  };
  const onRequest = (count, isCallRunning) => {
    record();
    // What changes while a command runs cannot be told from that command's own work.
    while (!isCallRunning && saves[0]?.request < count) {
      world.colleague.save(saves.shift());
      note("colleague, saved during a request");
    }
    if (count === blow?.requests) striking = strike();
  };
  const model = modelFor(scriptsFor(plan, life, world), life, { onRequest, note });
  const server = await startMockServer(model.respond, { window: WINDOW, record: false });
  const { child, ended } = startGaffer(withModel(world, server, plan), args);
  onRequest(0);
  const exit = await ended;
  isOver = true;
  await striking;
  const survivors = await outliving(() => [...[...recorded.values()].filter(isAlive), ...workingIn(world.root)]);
  for (const one of survivors) kill(one);
  await Promise.all([server.close(), disk?.heal()]);
  const { requests, results } = model;
  return {
    ...life,
    struck,
    exit,
    claims: claimsOf(plan, exit),
    requests,
    results,
    survivors,
    undos: [],
    rejected: server.rejected,
  };
}

/** Says whether the blow found its target. */
async function land({ kind, which, freePages }, { child, disk, family }) {
  if (kind === "SIGKILL") return child.kill("SIGKILL");
  if (kind === "full disk") await disk.fill(freePages);
  else if (kind === "read-only disk") await disk.freeze();
  else {
    // Workers and MCP servers. The watchdog is a shell, and a promise that rests on it cannot outlast it.
    const targets = family.filter(({ command }) => command.startsWith(process.execPath) && !command.includes("reaper"));
    if (targets.length === 0) return false;
    kill(targets[which % targets.length]);
  }
  return true;
}

async function outliving(find) {
  const deadline = Date.now() + GRACE_MS;
  for (; ; await sleep(50)) {
    const alive = find();
    if (alive.length === 0 || Date.now() > deadline) return alive;
  }
}
