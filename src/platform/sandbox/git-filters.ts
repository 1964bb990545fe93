// The harness's own git runs outside the sandbox, but starts the user's filters in the worktree. There a filter such as
// `python -m nbstripout` would load a worker's nbstripout.py, so each is started in the sandbox instead.
import { fields, gitIn } from "../git.ts";
import type { Processes, Program } from "../process/spawn.ts";
import { realPath } from "../real-path.ts";
import { type Limits, zonesFor } from "./limits.ts";
import { probeSandbox } from "./probe.ts";
import type { Repository } from "./repository.ts";
import { quoted, unsetCommands } from "./script.ts";
import { temporaryFolders } from "./usual-places.ts";
import { withoutSecretVariables } from "./variables.ts";
import { withoutStandIns, type Zone } from "./zones.ts";

/** These load nothing from the worktree, and must reach their stores and keys. */
const SELF_CONTAINED = /^"?(\/[^"]*\/)?git[- ](lfs|crypt|annex)\b/;

/** Returns a function that makes the same of any Processes. With `confined` false, filters only lose their secrets. */
export async function filterGuard(
  processes: Processes,
  repository: Repository,
  limits: Omit<Limits, "warn">,
  confined: boolean,
): Promise<(outer: Processes) => Processes> {
  const filters = await filtersOf(processes, repository);
  if (filters.length === 0) return (outer) => outer;
  const withheld = withoutSecretVariables(processes.env, limits.config);
  const unset = unsetCommands(Object.keys(withheld).filter((name) => withheld[name] === undefined));
  const prefixFor = confined ? await sandboxFor(processes, repository, { ...limits, warn() {} }) : () => [];

  function settingsFor(program: Program, inherited: string | undefined) {
    const env: Record<string, string> = {};
    const prefix = prefixFor(program.cwd).map(quoted).join(" ");
    const settings = filters.map(({ key, command }, at) => {
      // git puts a quoted path in place of %f, which must not end up inside other quotes.
      const script = quoted(command.replace(/%[f%]/g, (mark) => (mark === "%f" ? '"$1"' : "%")));
      env[`GAFFER_FILTER_${at}`] = [...unset, `exec ${prefix} /bin/sh -c ${script} sh "$@"`].join("\n");
      return quoted(`${key}=/bin/sh -c "$GAFFER_FILTER_${at}" sh${key.endsWith(".process") ? "" : " %f"}`);
    });
    return { ...env, GIT_CONFIG_PARAMETERS: [inherited, ...settings].filter(Boolean).join(" ") };
  }

  return (outer) => ({
    ...outer,
    spawn(program) {
      if (program.command[0] !== "git") return outer.spawn(program);
      const inherited = program.env?.GIT_CONFIG_PARAMETERS ?? outer.env.GIT_CONFIG_PARAMETERS;
      return outer.spawn({ ...program, env: { ...program.env, ...settingsFor(program, inherited) } });
    },
  });
}

async function filtersOf(processes: Processes, { shared }: Repository): Promise<{ key: string; command: string }[]> {
  const listing = ["config", "-z", "--get-regexp", String.raw`^filter\..*\.(clean|smudge|process)$`];
  const { stdout } = await gitIn(processes, shared).attempt(listing);
  // Of two values for one key, the later holds.
  const commands = new Map<string, string>();
  for (const setting of fields(stdout)) {
    const [key = "", ...lines] = setting.split("\n");
    commands.set(key, lines.join("\n"));
  }
  const all = [...commands].map(([key, command]) => ({ key, command }));
  return all.filter(({ command }) => command && !SELF_CONTAINED.test(command));
}

/** A filter's output is its stdout, so it may write only to temporary folders. */
async function sandboxFor(processes: Processes, repository: Repository, limits: Limits) {
  const zonesNow = await zonesFor(limits, repository, processes);
  const temporary = temporaryFolders(processes.env).map((path) => realPath(path));
  const zonesIn = (cwd: string): Zone[] => {
    const all = zonesNow({ readable: [cwd], writable: [] });
    const zones = process.platform === "linux" ? all : withoutStandIns(all);
    return zones.map((zone) =>
      zone.access === "write" && !temporary.includes(zone.path) ? { ...zone, access: "read" } : zone,
    );
  };
  const found = await probeSandbox(processes, zonesNow(), limits.config.settings.sandbox?.network ?? true);
  // With no working sandbox the work is refused, and until then no filter runs.
  return (cwd: string) => ("wrap" in found ? found.wrap(zonesIn(cwd)) : ["false"]);
}
