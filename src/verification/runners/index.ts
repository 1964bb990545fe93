// Gets each test's result out of a check, whichever runner the check starts.
import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { removeTree } from "../../platform/files/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import type { Adapter, Probe, Report } from "./adapter.ts";
import { GO_AND_CARGO_ADAPTERS } from "./go-and-cargo.ts";
import { gradle } from "./gradle.ts";
import { JAVASCRIPT_ADAPTERS } from "./javascript.ts";
import { maven } from "./maven.ts";
import { PYTHON_ADAPTERS } from "./python.ts";

/** JavaScript's come last, or their launches would take the others' variables for the check's own. */
const ADAPTERS: Adapter[] = [...PYTHON_ADAPTERS, ...GO_AND_CARGO_ADAPTERS, maven, gradle, ...JAVASCRIPT_ADAPTERS];

/** `run` runs the check with the variables that it is given. */
export async function withReports<Outcome extends { printed: string }>(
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
    const output = stripVTControlCharacters(outcome.printed);
    const reports = await Promise.all(probes.map(({ adapter, probe }) => adapter.read(probe, output)));
    const tests = reports.flatMap((report) => report.tests);
    return { outcome, tests, launches: reports.flatMap((report) => report.launches) };
  } finally {
    removeTree(folder);
  }
}
