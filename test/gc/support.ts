import { lutimesSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { gaffer } from "../support/cli.ts";

/** Makes a file, or all that is in a folder, look this many days old. */
export function age(path, days, { recursive = true } = {}) {
  const time = new Date(Date.now() - days * 86_400_000);
  for (const name of recursive ? readdirSync(path, { recursive }) : [""]) lutimesSync(join(path, name), time, time);
}

/** Runs `gaffer gc`. `gone(kind)` lists the names that it removed, and `why(name)` says why one stays. */
export async function gc(space, ...flags) {
  const run = await gaffer(space, ["gc", "--json", ...flags]);
  if (run.code !== 0) throw new Error(`gc exited with ${run.code}: ${run.stdout}${run.stderr}`);
  const report = run.json();
  return {
    ...report,
    gone: (kind) => report.removed.flatMap((row) => (row.kind === kind ? row.name : [])).sort(),
    why: (name) => report.kept.find((row) => row.name.endsWith(name))?.reason,
  };
}
