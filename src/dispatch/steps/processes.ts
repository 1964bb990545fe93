// The processes that run in a worktree: the set-up, the worker and the checks. None outlives its step.
import { appendFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { sleep } from "../../core/util/abort.ts";
import { isInside, readText } from "../../platform/files/files.ts";
import { markIsAlive, processMark } from "../../platform/files/lock.ts";
import { createProcesses, type Processes } from "../../platform/process/spawn.ts";
import { openSandbox } from "../../platform/sandbox/index.ts";
import { deniedByRules } from "../../sdk/permission-rules.ts";
import { type IssueWorkspace, workingDirOf } from "./worktree.ts";

const OLD_PROCESSES_WAIT_MS = 30_000;

const pidFile = (workspace: IssueWorkspace) => join(workspace.folder, "processes");

export async function withProcesses<Result>(workspace: IssueWorkspace, use: (processes: Processes) => Promise<Result>) {
  const { env, config } = workspace.context;
  const own = createProcesses(env, config.settings.processes?.keep, workspace.context.redactor);
  const spawn: Processes["spawn"] = (program) => {
    const child = own.spawn(program);
    if (child.process.pid) appendFileSync(pidFile(workspace), `${processMark(child.process.pid)}\n`);
    return child;
  };
  try {
    return await use({ ...own, spawn });
  } finally {
    await own.close();
    rmSync(pidFile(workspace), { force: true });
  }
}

/**
 * For the set-up and the checks, which get no secret-like variable even with the sandbox off. As commands fail, `hints`
 * gathers the settings that would give them what they lacked. `registries` is only for files that no worker has touched.
 * `privateGit` is for `withPrivateGit`.
 */
export function withSandbox<Result>(
  workspace: IssueWorkspace,
  use: (processes: Processes, hints: readonly string[]) => Promise<Result>,
  { registries = false, privateGit = false } = {},
): Promise<Result> {
  const { sandbox: mode, config, options, repository, env } = workspace.context;
  return withProcesses(workspace, async (outer) => {
    const own = config.projectDirs.filter((dir) => isInside(repository.root, dir));
    const mirrored = own.map((dir) => join(workspace.path, relative(repository.root, dir)));
    const hints: string[] = [];
    const { processes } = await openSandbox(outer, {
      mode,
      registries,
      privateGit,
      unattended: true,
      resetsIndex: true,
      cwd: workspace.path,
      writable: options.additionalDirectories,
      config: { ...config, projectDir: workspace.path, projectDirs: [...mirrored, ...config.projectDirs] },
      denied: mode === "off" ? undefined : await deniedByRules({ options, config, env, cwd: workingDirOf(workspace) }),
      warn: workspace.context.warn,
      onHint(hint) {
        hints.push(hint);
        workspace.context.warn(hint);
      },
    });
    return use(processes, hints).finally(processes.close);
  });
}

/** After a dispatcher is killed, its watchdog needs a moment to end the workers, which can still write until then. */
export async function waitForOldProcesses(workspace: IssueWorkspace, signal?: AbortSignal): Promise<void> {
  const marks = (readText(pidFile(workspace)) ?? "").split("\n").filter((mark) => /^\d+-\d+$/.test(mark));
  const deadline = Date.now() + OLD_PROCESSES_WAIT_MS;
  for (let alive = marks.find(markIsAlive); alive; alive = marks.find(markIsAlive)) {
    if (Date.now() > deadline)
      throw new Error(
        `Process ${Number.parseInt(alive, 10)} of an earlier attempt still runs in ${workspace.path}. End it.`,
      );
    await sleep(50, signal);
  }
  rmSync(pidFile(workspace), { force: true });
}
