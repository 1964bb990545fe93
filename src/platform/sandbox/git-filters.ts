// The harness's own git runs outside the sandbox, but starts the user's filters in the worktree. There a filter such as
// `python -m nbstripout` would load a worker's nbstripout.py, so each is started in the sandbox instead.
// Merge drivers count as filters here.
import { join } from "node:path";
import { realPath } from "../files/real-path.ts";
import { fields, gitIn } from "../git/git.ts";
import type { GitLayout } from "../git/layout.ts";
import type { Processes, Program } from "../process/spawn.ts";
import { quoted, unsetCommands } from "../shell/quote.ts";
import { probeSandbox } from "./backend/probe.ts";
import { withoutSecretVariables } from "./credentials/variables.ts";
import { type AccessRule, byPrecedence, rulesOf, withoutStandIns } from "./policy/access-rules.ts";
import { rulesFor } from "./policy/limits.ts";
import { temporaryFolders } from "./policy/writable-folders.ts";
import type { SandboxLimits } from "./request.ts";

/** These load nothing from the worktree, and must reach their stores and keys. */
const SELF_CONTAINED = /^"?(\/[^"]*\/)?git[- ](lfs|crypt|annex)\b/;
/** So does transcrypt, whose script lies in the git folder, and whose password is hidden in the sandbox. */
const TRANSCRYPT = /^"\$\(git (config transcrypt\.crypt-dir |rev-parse --git-(common-)?dir\)"\/crypt\/)/;
const DRIVER_MARKS = ["%O", "%A", "%B", "%L", "%P", "%S", "%X", "%Y"];

/**
 * Returns a wrapper for Processes, under which git starts its filters in the sandbox. With `confined` false, filters
 * only lose their secret variables.
 */
export async function filterGuard(
  processes: Processes,
  repository: GitLayout,
  limits: Omit<SandboxLimits, "warn">,
  confined: boolean,
): Promise<(outer: Processes) => Processes> {
  const filters = await filtersOf(processes, repository);
  if (filters.length === 0) return (outer) => outer;
  const withheld = withoutSecretVariables(processes.env, limits.config);
  const unset = unsetCommands(Object.keys(withheld).filter((name) => withheld[name] === undefined));
  const prefixFor = confined ? await sandboxFor(processes, repository, { ...limits, warn() {} }) : () => [];

  function settingsFor(program: Program, inherited: string | undefined) {
    const env: Record<string, string> = {};
    const settings = filters.map(({ key, command }, at) => {
      const isDriver = key.endsWith(".driver");
      const prefix = prefixFor(program.cwd, isDriver).map(quoted).join(" ");
      const marks = isDriver ? DRIVER_MARKS : key.endsWith(".process") ? [] : ["%f"];
      // git puts a quoted path in place of each mark, which must not end up inside other quotes.
      const script = command.replace(/%./g, (mark) => {
        if (marks.includes(mark)) return `"$${marks.indexOf(mark) + 1}"`;
        return mark === "%%" ? "%" : mark;
      });
      env[`GAFFER_FILTER_${at}`] = [...unset, `exec ${prefix} /bin/sh -c ${quoted(script)} sh "$@"`].join("\n");
      return quoted(`${key}=/bin/sh -c "$GAFFER_FILTER_${at}" sh ${marks.join(" ")}`);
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

async function filtersOf(processes: Processes, { shared }: GitLayout): Promise<{ key: string; command: string }[]> {
  const listing = [
    "config",
    "-z",
    "--get-regexp",
    String.raw`^filter\..*\.(clean|smudge|process)$|^merge\..*\.driver$`,
  ];
  const { stdout } = await gitIn(processes, shared).attempt(listing);
  // Of two values for one key, the later holds.
  const commands = new Map<string, string>();
  for (const setting of fields(stdout)) {
    const [key = "", ...lines] = setting.split("\n");
    commands.set(key, lines.join("\n"));
  }
  const all = [...commands].map(([key, command]) => ({ key, command }));
  if (all.length === 0) return [];
  const moved = await gitIn(processes, shared).attempt(["config", "transcrypt.crypt-dir"]);
  // A relative folder would be looked for in the worktree.
  const trusted = /^[^/]/.test(moved.stdout) ? [SELF_CONTAINED] : [SELF_CONTAINED, TRANSCRYPT];
  return all.filter(({ command }) => command && !trusted.some((pattern) => pattern.test(command)));
}

/** A filter's output is its stdout, so it may write only to temporary folders. A merge driver writes to a file. */
async function sandboxFor(processes: Processes, repository: GitLayout, limits: SandboxLimits) {
  const rulesNow = await rulesFor(limits, repository, processes);
  const temporary = temporaryFolders(processes.env).map(realPath);
  const rulesIn = (cwd: string): AccessRule[] => {
    const all = rulesNow({ readable: [cwd], writable: [] });
    const rules = process.platform === "linux" ? all : withoutStandIns(all);
    return rules.map((rule) =>
      rule.access === "write" && !temporary.includes(rule.path) ? { ...rule, access: "read" } : rule,
    );
  };
  const found = await probeSandbox(processes, rulesNow(), limits.config.settings.sandbox?.network ?? true);
  // If the sandbox does not work, every filter fails instead of running unconfined.
  return (cwd: string, writes: boolean) => {
    if (!("wrap" in found)) return ["false"];
    if (!writes) return found.wrap(rulesIn(cwd));
    const others = rulesIn(cwd).filter(({ path }) => path !== realPath(cwd));
    return found.wrap(byPrecedence([...others, ...rulesOf("write", [cwd]), ...rulesOf("read", [join(cwd, ".git")])]));
  };
}
