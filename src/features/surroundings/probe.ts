// Asks the shell for its version, and git for the state of the checkout. One process does both, as start-up waits for it.
import { fields, GIT_ENV, gitIn, joined } from "../../platform/git/git.ts";
import { execute } from "../../platform/process/execute.ts";
import type { Processes } from "../../platform/process/spawn.ts";

export interface Change {
  /** The two letters of `git status --short`. */
  code: string;
  /** From the top of the checkout. */
  path: string;
}

export interface Status {
  /** Such as `main...origin/main [ahead 1]`. */
  header: string;
  changes: Change[];
  /** False if git printed too much, and `changes` is only the start. */
  complete: boolean;
  hasFilters: boolean;
}

export interface Probe {
  shellVersion?: string;
  /** Absent outside a repository, and if git failed or took too long. */
  status?: Status;
}

const TIME_LIMIT_MS = 1500;

/**
 * No one has approved this command, so git must start no program that a repository can name. That rules out monitors,
 * hooks, filters, the settings of submodules, and the fetches of a partial clone.
 */
const SCRIPT = `printf '%s\\0' "$BASH_VERSION"
[ -n "$CHECKOUT" ] || exit
git config -z --name-only --get-regexp '^filter\\.' | {
  set --
  while IFS= read -rd '' key; do set -- "$@" "--config-env=$key=NOTHING"; done
  printf '%s\\0' "$#"
  exec git "$@" -c core.fsmonitor=false -c core.hooksPath=/dev/null --work-tree="$CHECKOUT" status \\
    --porcelain -z --branch --no-renames --untracked-files=normal --ignore-submodules=dirty -- .
}`;
const SCRIPT_ENV = {
  ...GIT_ENV,
  GIT_ALLOW_PROTOCOL: "",
  GIT_NO_LAZY_FETCH: "1",
  // It would make `git config` read another file than `git status` does.
  GIT_CONFIG: undefined,
  BASH_ENV: undefined,
  SHELLOPTS: undefined,
  NOTHING: "",
};

/** `top` is that of the checkout, if `cwd` is in one. Only changes below `cwd` are listed. */
export async function probe(
  processes: Processes,
  { shell, cwd, top, signal }: { shell: string; cwd: string; top: string | undefined; signal: AbortSignal },
): Promise<Probe> {
  const { code, stdout, truncated } = await execute(processes, {
    command: SCRIPT,
    shell,
    cwd,
    env: { ...SCRIPT_ENV, CHECKOUT: top },
    signal,
    timeoutMs: TIME_LIMIT_MS,
    verbatim: true,
  });
  const [version = "", filters, header, ...entries] = fields(stdout);
  const shellVersion = /^\d[\d.]*/.exec(version)?.[0];
  if (code !== 0 || header === undefined) return { shellVersion };
  const changes = entries.map((entry) => ({ code: entry.slice(0, 2), path: entry.slice(3) }));
  const status = { header: header.slice("## ".length), changes, complete: !truncated, hasFilters: filters !== "0" };
  return { shellVersion, status };
}

/** Those of the paths that git passes through a filter, such as LFS. With filters off, they can seem modified. */
export async function filteredAmong(processes: Processes, top: string, paths: string[]): Promise<string[]> {
  const args = ["-c", "core.fsmonitor=false", "check-attr", "-z", "--stdin", "filter"];
  const options = { input: joined(paths), env: SCRIPT_ENV, timeoutMs: TIME_LIMIT_MS };
  // Each answer is a path, the attribute's name and its value.
  const answers = fields((await gitIn(processes, top).attempt(args, options)).stdout);
  return paths.filter((_, at) => !["unspecified", "unset"].includes(answers[at * 3 + 2] ?? ""));
}
