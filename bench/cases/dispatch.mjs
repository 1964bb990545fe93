// 200 issues through the dispatcher at concurrency 8. The worker writes one file and the check is `true`,
// so all that is measured is overhead: the dispatcher, git and the sandbox.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, inScratch, median } from "../support/measure.mjs";

const ISSUES = 200;
const WORKER = 'echo done > "$GAFFER_ISSUE_ID.txt"';

export default function dispatch() {
  return inScratch({}, async ({ root, cwd, env }) => {
    const board = join(root, "board");
    mkdirSync(board);
    for (let id = 1; id <= ISSUES; id++) writeFileSync(join(board, `${id}.md`), `# Add file ${id}\n`);
    const flags = ["--board", board, "--once", "--json", "--concurrency", "8", "--worker", WORKER, "--check", "true"];
    // `times` gives the CPU time of the dispatcher with all that it waited for.
    const script = '"$@" & echo $! > ../pid; wait $!; times > ../times';
    const startedAt = performance.now();
    const child = spawn("sh", ["-c", script, "sh", process.execPath, CLI, "dispatch", ...flags], { cwd, env });
    let output = "";
    let log = "";
    let finished = 0;
    const memory = [];
    child.stdout.on("data", (chunk) => (output += chunk));
    child.stderr.on("data", (chunk) => {
      log += chunk;
      const now = log.match(/: passed \(/g)?.length ?? 0;
      if (now >= finished + 5 && now < ISSUES - 10) memory.push({ at: (finished = now), mib: residentMiB(root) });
    });
    await once(child, "close");
    const seconds = (performance.now() - startedAt) / 1000;
    if (!output) throw new Error(`The dispatcher failed: ${log}`);
    const passed = JSON.parse(output).issues.filter(({ outcome, attempts }) => outcome === "passed" && attempts === 1);
    const times = [...readFileSync(join(root, "times"), "utf8").matchAll(/(\d+)m([\d.]+)s/g)];
    const cpu = times.reduce((sum, [, minutes, rest]) => sum + minutes * 60 + Number(rest), 0);
    const around = (from, to) => median(memory.filter(({ at }) => at >= from && at <= to).map(({ mib }) => mib));
    return [
      { name: "Issues that passed at the first attempt", value: passed.length, unit: "", atLeast: ISSUES },
      { name: "CPU per issue, with git and the sandbox", value: cpu / ISSUES, unit: "s", limit: 1 },
      { name: "Wall time per issue", value: seconds / ISSUES, unit: "s" },
      { name: "The dispatcher's memory, issues 40 to 80", value: around(40, 80), unit: "MiB" },
      { name: "The dispatcher's memory, issues 150 to 190", value: around(150, 190), unit: "MiB" },
      { name: "  as a multiple", value: around(150, 190) / around(40, 80), unit: "x", limit: 1.25 },
    ];
  });
}

function residentMiB(root) {
  const pid = readFileSync(join(root, "pid"), "utf8").trim();
  return Number(execFileSync("ps", ["-o", "rss=", "-p", pid], { encoding: "utf8" })) / 1024;
}
