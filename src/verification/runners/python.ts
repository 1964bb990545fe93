// The adapters of pytest and unittest. Every Python that the check starts finds injected/python/ on its PYTHONPATH.
import { delimiter, join } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { entriesOf, readText } from "../../platform/files/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { quoted } from "../../platform/shell/quote.ts";
import type { Adapter, Probe } from "./adapter.ts";
import { inject } from "./injected.ts";
import { readRecords, writeRequest } from "./records.ts";
import { standIn } from "./stand-in.ts";

const SCRIPTS = "python";
const STARTERS = ["python", "python3", "pytest", "coverage", "uv", "poetry", "pipenv", "pdm", "hatch"];
const HOLDS_COMMANDS = /^((GNU)?makefile|justfile|package\.json|.*\.sh)$/i;

export const PYTHON_ADAPTERS = ["pytest", "unittest"].map(
  (name): Adapter => ({
    name,
    prepare(probe) {
      const scripts = join(probe.folder, SCRIPTS);
      // The two adapters share the scripts, so only the first installs them.
      const added = probe.env.PYTHONPATH?.includes(scripts) ? {} : install(probe);
      return { ...added, ...writeRequest(probe, scripts, name) };
    },
    read: (probe) => readRecords(probe, join(probe.folder, SCRIPTS), name),
  }),
);

function install(probe: Probe): Environment {
  const scripts = inject(probe, SCRIPTS);
  const putBack = `case :$PYTHONPATH: in *:${quoted(scripts)}:*) ;;
  *) export PYTHONPATH=${quoted(scripts)}"\${PYTHONPATH:+:$PYTHONPATH}"
esac`;
  return {
    PYTHONPATH: [scripts, probe.env.PYTHONPATH].filter(Boolean).join(delimiter),
    ...(mayReplacePath(probe) && standIn(probe, STARTERS, putBack)),
  };
}

/** As `PYTHONPATH=src pytest` does. */
function mayReplacePath({ command, cwd }: Probe): boolean {
  const files = entriesOf(cwd).filter(({ name }) => HOLDS_COMMANDS.test(name));
  const texts = files.map(({ name }) => orUndefined(() => readText(join(cwd, name))));
  return [command, ...texts].some((text) => text?.includes("PYTHONPATH"));
}
