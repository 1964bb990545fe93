// The oldest and the newest major that each JavaScript adapter supports. Running this file installs them.
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { installProgram } from "../../bench/support/peers.mjs";

export const RUNNERS = [
  ["mocha", "8.4.0"],
  ["mocha", "12.0.3"],
  ["jest", "26.6.3"],
  ["jest", "30.5.2"],
  ["vitest", "1.6.1"],
  ["vitest", "4.1.12"],
];

/** The `node_modules` folder that holds a runner. */
export async function modulesOf(name, version) {
  return dirname(dirname(await installProgram(name, { package: name, version })));
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  await Promise.all(RUNNERS.map((runner) => modulesOf(...runner)));
