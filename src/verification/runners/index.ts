// Gets each test's result out of a check, whichever runner the check starts.
import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { removeTree } from "../../platform/files/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import type { Adapter, Probe, Report } from "./adapter.ts";
import { JAVASCRIPT_ADAPTERS } from "./javascript.ts";

const ADAPTERS: Adapter[] = [...JAVASCRIPT_ADAPTERS];

/** `run` runs the check with the variables that it is given. */
export async function withReports<Outcome>(
  check: Pick<Probe, "command" | "root" | "cwd" | "env" | "only">,
  run: (added: Environment) => Promise<Outcome>,
): Promise<Report & { outcome: Outcome }> {
  const folder = realpathSync(mkdtempSync(join(check.env.TMPDIR || tmpdir(), "gaffer-reports-")));
  try {
    const added: Environment = {};
    const probes = ADAPTERS.map((adapter) => {
      const only = check.only?.filter(({ runner }) => runner === adapter.name);
      const probe = { ...check, folder, only, env: { ...check.env, ...added }, startedAt: Date.now() };
      Object.assign(added, adapter.prepare(probe));
      return { adapter, probe };
    });
    const outcome = await run(added);
    const reports = await Promise.all(probes.map(({ adapter, probe }) => adapter.read(probe)));
    const tests = reports.flatMap((report) => report.tests);
    return { outcome, tests, launches: reports.flatMap((report) => report.launches) };
  } finally {
    removeTree(folder);
  }
}
