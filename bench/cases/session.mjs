// Start-up, memory and the overhead of a turn, beside a bare Node script that makes one request.
import { fileURLToPath } from "node:url";
import { CLI, measure, median } from "../support/measure.mjs";

const ROUNDS = 15;
const TURNS = 200;
const FLOOR = [process.execPath, fileURLToPath(new URL("../support/floor.mjs", import.meta.url))];
const GAFFER = [process.execPath, CLI, "-p", "Go", "--allowedTools", "Bash"];

const repeated = (name, input) => () => [
  ...Array.from({ length: TURNS }, (_, at) => ({ calls: [{ name, input: input(at) }] })),
  "Done.",
];

export default async function session() {
  const floor = [];
  const gaffer = [];
  for (let round = 0; round < ROUNDS; round++) {
    floor.push(await measure(FLOOR));
    gaffer.push(await measure(GAFFER));
  }
  const typical = (runs, key) => median(runs.map((run) => run[key]));
  const files = Object.fromEntries(
    Array.from({ length: TURNS }, (_, at) => [`${at}.txt`, `line of file ${at}\n`.repeat(10)]),
  );
  const shell = await measure(GAFFER, { turns: repeated("Bash", (at) => ({ command: `true ${at}` })) });
  const read = await measure(GAFFER, { files, turns: repeated("Read", (at) => ({ file_path: `${at}.txt` })) });
  const flood = { calls: [{ name: "Bash", input: { command: "yes 'a line of output' | head -c 200000000" } }] };
  const flooded = await measure(GAFFER, { turns: () => [flood, "Done."] });
  return [
    { name: "Start to first request, bare Node", value: typical(floor, "startUpMs"), unit: "ms" },
    { name: "Start to first request, Gaffer", value: typical(gaffer, "startUpMs"), unit: "ms" },
    {
      name: "  as a multiple of bare Node",
      value: typical(gaffer, "startUpMs") / typical(floor, "startUpMs"),
      unit: "x",
      limit: 3,
    },
    { name: "Peak memory, bare Node", value: typical(floor, "peakMiB"), unit: "MiB" },
    { name: "Peak memory, one turn", value: typical(gaffer, "peakMiB"), unit: "MiB", limit: 60 },
    { name: "Peak memory, 200 MB of command output", value: flooded.peakMiB, unit: "MiB", limit: 100 },
    { name: "Overhead of a shell turn", value: shell.turnMs, unit: "ms" },
    { name: "Overhead of a read turn", value: read.turnMs, unit: "ms" },
  ];
}
