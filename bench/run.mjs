// Runs every case in bench/cases, or those named as arguments, and fails if a figure misses its target.
// The cases replay and fakes take arguments of their own, and run only when they are named first.
// With --peers [speed|stress], it measures other agents beside Gaffer instead.
import { readdirSync } from "node:fs";
import { availableParallelism, cpus, loadavg } from "node:os";
import { Misuse } from "./support/misuse.mjs";

const WITH_ARGUMENTS = ["replay", "fakes"];

const folder = new URL("cases/", import.meta.url);
const known = readdirSync(folder).map((file) => file.replace(/\.mjs$/, ""));
const asked = process.argv.slice(2);
if (asked[0] === "--peers") process.exit(await (await import("./peers/run.mjs")).compare(asked.slice(1)));
const args = WITH_ARGUMENTS.includes(asked[0]) ? asked.splice(1) : [];
const unknown = asked.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no case named ${unknown}. There are: ${known.join(", ")}.`);
  process.exit(2);
}

const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, load ${loadavg()[0].toFixed(1)}`;
console.log(`Node ${process.version} on ${process.platform}, ${machine}`);
for (const name of asked.length > 0 ? asked : known.filter((one) => !WITH_ARGUMENTS.includes(one))) {
  console.log(`\n${name}`);
  const { default: measure } = await import(new URL(`${name}.mjs`, folder));
  for (const row of await Promise.resolve(measure(args)).catch(stopOnMisuse)) report(row);
}

function stopOnMisuse(error) {
  if (!(error instanceof Misuse) && !error.code?.startsWith?.("ERR_PARSE_ARGS")) throw error;
  console.error(error.message);
  process.exit(2);
}

function report({ name, value, unit, limit, atLeast }) {
  const missed = !Number.isFinite(value) || value > limit || value < atLeast;
  const target = (limit !== undefined && `at most ${limit}`) || (atLeast !== undefined && `at least ${atLeast}`) || "";
  const figure = Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3));
  console.log(
    `  ${name.padEnd(62)}${String(figure).padStart(9)} ${unit.padEnd(7)}${target}${missed ? "  MISSED" : ""}`,
  );
  if (missed) process.exitCode = 1;
}
