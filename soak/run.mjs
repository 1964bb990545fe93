// Drives the built CLI through seeded faults, and fails if a promise of docs/architecture.md is broken.
import { spawnSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { describe, planFor } from "./plan.mjs";
import { play } from "./play.mjs";

const USAGE = "Usage: npm run soak -- [--runs <n>] [--seed <n>] [--jobs <n>] [--keep]";
const { runs, seed, jobs, keep, inside } = readFlags();
if (!inside) process.exit(inMountNamespace());

const startedAt = Date.now();
const tally = new Map();
const seeds = Array.from({ length: runs }, (_, at) => seed + at);
let done = 0;
let failed = 0;
await Promise.all(Array.from({ length: jobs }, work));

console.log(
  `\n${[...tally]
    .map(([what, times]) => `  ${what}: ${times}`)
    .sort()
    .join("\n")}\n`,
);
console.log(
  `${failed} of ${runs} runs failed, from seed ${seed}, in ${Math.round((Date.now() - startedAt) / 1000)} s.`,
);
process.exit(failed > 0 ? 1 : 0);

async function work() {
  while (seeds.length > 0) {
    const plan = planFor(seeds.shift());
    const note = (what) => tally.set(what, (tally.get(what) ?? 0) + 1);
    const { breaches, story } = await play(plan, { keep, note });
    if (breaches.length > 0) {
      failed++;
      console.log(`\nFAILED: ${describe(plan)}\n${breaches.map((breach) => `  ${breach}`).join("\n")}`);
    }
    if (runs === 1) console.log(`\n${story}`);
    if (breaches.length > 0) console.log(`  Repeat it with: npm run soak -- --runs 1 --seed ${plan.seed}`);
    if (++done % 50 === 0) console.log(`${done} runs, ${failed} failed`);
  }
}

function readFlags() {
  // Runs spend much of their time waiting out a fault.
  const defaults = { runs: 500, seed: 1, jobs: availableParallelism() * 2 };
  const numbers = Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: String(value) }]);
  try {
    const options = { ...Object.fromEntries(numbers), keep: { type: "boolean" }, inside: { type: "boolean" } };
    const { values } = parseArgs({ options });
    for (const name of Object.keys(defaults)) {
      if (!/^[1-9]\d{0,8}$/.test(values[name])) throw new Error(`--${name} takes a whole number above 0.`);
      values[name] = Number(values[name]);
    }
    return values;
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

/** File modes do not stop root, so a full or read-only folder is a real mount, which no one else sees. */
function inMountNamespace() {
  const namespace = ["--mount", ...(process.getuid() === 0 ? [] : ["--map-root-user"])];
  const trial = spawnSync("unshare", [...namespace, "true"], { encoding: "utf8" });
  if (trial.status !== 0) {
    const cause = trial.error?.message ?? trial.stderr.trim();
    console.error(`The soak needs Linux, and leave to run "unshare ${namespace.join(" ")}": ${cause}`);
    return 2;
  }
  const again = [process.execPath, fileURLToPath(import.meta.url), ...process.argv.slice(2), "--inside"];
  return spawnSync("unshare", [...namespace, ...again], { stdio: "inherit" }).status ?? 1;
}
