// A named check that cannot start fails for every issue, and no worker can mend that.
import { existsSync } from "node:fs";
import { basename, isAbsolute, resolve } from "node:path";
import type { Verification } from "../../core/verification.ts";
import { isInside } from "../../platform/files/files.ts";
import { execute } from "../../platform/process/execute.ts";
import { isExecutable, isOnPath } from "../../platform/program.ts";
import { parseScript } from "../../platform/shell/index.ts";
import { type CheckPlan, chooseChecks } from "../../verification/index.ts";
import { commitIn, type WorktreeContent } from "./content.ts";
import { BoardFault, type StepContext } from "./context.ts";
import { isManifest } from "./installers/index.ts";
import { withSandbox } from "./processes.ts";
import { type IssueWorkspace, type Worktree, workingDirOf } from "./worktree.ts";

/** What a shell says as it exits with 127 or 126. */
const DID_NOT_START = /([^\s:]+): (?:(?:command )?not found|No such file or directory|(Permission denied))\s*$/gm;
/** With any of these, the first command need not be the first word, or its failure need not fail the check. */
const COMPOUND = /[;|\n!({`]|PATH=/;

export function checksAsWritten({ options, config }: StepContext, { detected }: Worktree): CheckPlan {
  return chooseChecks({
    given: options.checks,
    configured: config.settings.verify?.checks,
    detect: () => (options.detectChecks ? detected : undefined),
  });
}

/** Looks at the first program of each named check, before a worker is paid. It runs no check. */
export async function throwIfCheckCannotStart(workspace: IssueWorkspace, worktree: Worktree, signal: AbortSignal) {
  const { checks, detected } = checksAsWritten(workspace.context, worktree);
  for (const { command } of detected ? [] : checks) {
    const cause = await whyNotStartable(workspace, worktree, command, signal);
    if (cause) throw faultOf(command, cause);
  }
}

async function whyNotStartable(workspace: IssueWorkspace, worktree: Worktree, check: string, signal: AbortSignal) {
  const { env } = workspace.context;
  const cwd = workingDirOf(workspace);
  const { commands, plain } = parseScript(check, { cwd, env });
  const { words: [first] = [], written = "" } = commands.find(({ indirect }) => !indirect) ?? {};
  if (!plain || !first?.known || first.glob || COMPOUND.test(check)) return undefined;
  const program = first.text;
  // A wrapper before it may know of other places to look.
  if (!written.replace(/["']/g, "").startsWith(program)) return undefined;
  if (program.includes("/")) {
    const path = resolve(cwd, program);
    const isInWork = isInside(workspace.path, path);
    // The task may be to create it, and earlier work may have changed it.
    if (isInWork && (!existsSync(path) || commitIn(worktree))) return undefined;
    return isExecutable(path) ? undefined : `${program} ${existsSync(path) ? "is not executable" : "does not exist"}`;
  }
  // The task may be to add it to the virtual environment.
  if (isOnPath(program, env) || worktree.virtualenv) return undefined;
  // It may be one of the shell's own commands.
  const command = ["/bin/sh", "-c", 'command -v "$1"', "sh", program];
  const { code } = await withSandbox(workspace, (processes) => execute(processes, { command, cwd, signal }));
  signal.throwIfAborted();
  return code === 0 ? undefined : `${program} is not on the PATH`;
}

/**
 * For a program further on in a check, or one that a script starts. If the work has no word of that program and
 * changes nothing that is installed, the base lacks it just as well.
 */
export async function throwIfCheckDidNotStart(
  workspace: IssueWorkspace,
  worktree: Worktree,
  content: WorktreeContent,
  { checks: results }: Verification,
): Promise<void> {
  const { checks, detected } = checksAsWritten(workspace.context, worktree);
  for (const [at, { exit_code, output = "", tests }] of results.entries()) {
    const command = checks[at]?.command;
    if (detected || !command || tests || (exit_code !== 126 && exit_code !== 127)) continue;
    const [said, program, isDenied] = [...output.matchAll(DID_NOT_START)].at(-1) ?? [];
    if (!said || !program) continue;
    const isOutside = isAbsolute(program) && !isInside(workspace.path, program);
    const isName = !program.includes("/") && said.includes("not found") && !command.includes("PATH=");
    if (!isDenied && !isOutside && !isName) continue;
    const work = await content.current();
    if ((await content.changes(worktree.base, work)).some(({ path }) => isManifest(path))) continue;
    if (!(await content.patch(worktree.base, work)).includes(basename(program))) throw faultOf(command, said.trim());
  }
}

function faultOf(check: string, cause: string): BoardFault {
  return new BoardFault(
    `The check \`${check}\` cannot start, with or without the work: ${cause}. ` +
      "Install or mend that program, or change the check in --check or verify.checks.",
  );
}
