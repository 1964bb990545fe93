// Asks git or ripgrep which files a command would read, since only they know their ignore rules and history.
import { fields, gitIn } from "../../../platform/git/git.ts";
import { execute } from "../../../platform/process/execute.ts";
import type { Processes } from "../../../platform/process/spawn.ts";
import type { ListCommand } from "../../../platform/shell/recursive/tree-use.ts";

const TIME_LIMIT_MS = 10_000;
const MAX_BYTES = 32 * 2 ** 20;

/** The names as the program prints them. `failed` if it gave an error, and `too many` past the limits. */
export async function listFiles(
  { program, args }: ListCommand,
  roots: string[],
  cwd: string,
  processes: Processes,
): Promise<string[] | "failed" | "too many"> {
  const job = { timeoutMs: TIME_LIMIT_MS, maxBytes: MAX_BYTES };
  const ripgrep = async () => {
    const { rgPath } = await import("@vscode/ripgrep");
    return execute(processes, {
      ...job,
      cwd,
      command: [rgPath, "--no-messages", ...args, "--", ...roots],
    });
  };
  const git = () =>
    gitIn(processes, cwd).attempt(["-c", "core.fsmonitor=false", "-c", "diff.relative=false", ...args], job);
  const { code, stdout, stderr, stopped, truncated } = await (program === "rg" ? ripgrep() : git());
  if (stopped || truncated) return "too many";
  // Without a message, the code only says that nothing was found, or that something differs.
  if (code !== 0 && stderr.trim()) return "failed";
  return [...new Set(fields(stdout).map((name) => name.replace(/^\n+/, "")))].filter(Boolean);
}
