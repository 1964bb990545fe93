// A director with eight workers: what they hold while idle, and how soon all is gone after a SIGKILL.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { startMockServer } from "../../dist/lib/testing.js";
import { CLI, inScratch } from "../support/measure.mjs";

const WORKERS = 8;
const IDS = Array.from({ length: WORKERS }, (_, at) => `w${at + 1}`);
const calls = (list) => ({ calls: list.map(([name, input]) => ({ name, input })) });
const SPAWN = IDS.map((id) => ["vibe_spawn", { brief: `Task ${id}` }]);
const NEVER = { text: "Done.", delayMs: 600_000 };

export default async function workers() {
  if (process.platform !== "linux") return [];
  const idle = await withDirector("true", async ({ director, allIdle }) => {
    const startMs = await allIdle;
    const tree = descendantsOf(director.pid);
    const own = tree.filter((pid) => read(pid, "cmdline").includes("/child."));
    if (own.length !== WORKERS) throw new Error(`${own.length} workers are running, not ${WORKERS}.`);
    const sum = (field) => tree.reduce((total, pid) => total + kibOf(pid, field), 0) / 1024;
    return { startMs, rss: sum("Rss"), pss: sum("Pss") };
  });
  const goneMs = await withDirector("setsid sleep 600 & sleep 600", async ({ director }) => {
    const sleepers = () => descendantsOf(director.pid).filter((pid) => read(pid, "cmdline").startsWith("sleep"));
    while (sleepers().length < 2 * WORKERS) await sleep(20);
    const tree = descendantsOf(director.pid);
    const killedAt = performance.now();
    director.kill("SIGKILL");
    while (tree.some((pid) => read(pid, "cmdline")) && performance.now() - killedAt < 10_000) await sleep(10);
    return performance.now() - killedAt;
  });
  return [
    { name: "Eight workers, from spawn to all done with one command", value: idle.startMs, unit: "ms" },
    { name: "Eight idle workers, resident memory summed", value: idle.rss, unit: "MiB", limit: 500 },
    { name: "  with shared pages counted once", value: idle.pss, unit: "MiB" },
    { name: "SIGKILL of the director, until no process is left", value: goneMs, unit: "ms", limit: 1000 },
  ];
}

/** Each worker runs `command` and then reports. `allIdle` gives the time that all of that took. */
function withDirector(command, work) {
  return inScratch({}, async ({ cwd, env }) => {
    let spawnedAt = 0;
    let finish = () => {};
    const allIdle = new Promise((resolve) => (finish = resolve));
    const server = await startMockServer(({ system, messages }) => {
      const isFirst = messages.length === 1;
      if (!system.includes("Director mode")) return isFirst ? calls([["Bash", { command }]]) : "Done.";
      if (!isFirst) return finish(performance.now() - spawnedAt) ?? NEVER;
      spawnedAt = performance.now();
      return calls([...SPAWN, ...IDS.map((worker_id) => ["vibe_wait", { worker_id }])]);
    });
    const args = [CLI, "-p", "/vibe Go", "--dangerously-skip-permissions"];
    const director = spawn(process.execPath, args, { cwd, env: { ...env, ...server.env }, stdio: "ignore" });
    const exited = once(director, "exit");
    try {
      return await work({ director, allIdle });
    } finally {
      director.kill();
      await exited;
      await server.close();
    }
  });
}

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

const kibOf = (pid, field) => Number(new RegExp(`^${field}: +(\\d+)`, "m").exec(read(pid, "smaps_rollup"))?.[1] ?? 0);

function descendantsOf(root) {
  const parents = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => [Number(pid), Number(/\) \S (\d+)/.exec(read(pid, "stat"))?.[1])]);
  const found = [root];
  for (const known of found) found.push(...parents.flatMap(([pid, parent]) => (parent === known ? pid : [])));
  return found.slice(1);
}
