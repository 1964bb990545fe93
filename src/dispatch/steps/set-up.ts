// Runs the commands that make a worktree usable: the user's set-up, such as `npm ci`, or else the project's installers.
import { relative } from "node:path";
import { clip, printable } from "../../core/util/text.ts";
import { toolFolder } from "../../platform/files/tool-folders.ts";
import { execute } from "../../platform/process/execute.ts";
import { packageCaches } from "../../platform/sandbox/policy/writable-folders.ts";
import { changeFiles, type WorktreeContent } from "./content.ts";
import { detectInstallations, type Installation } from "./detect-set-up.ts";
import type { Command } from "./installers/ecosystem.ts";
import { discard } from "./inventory.ts";
import { type Confined, confinedWithPrivateGit } from "./private-git.ts";
import { type IssueWorkspace, type Stamps, stampsOf, type Worktree, workingDirOf } from "./worktree.ts";

const SETUP_MS = 1_800_000;
const MAX_OUTPUT_CHARS = 3000;

export interface SetUp {
  installations: Installation[];
  isDetected: boolean;
  /** The virtual environment that it makes for the working folder, as a path from there. */
  virtualenv?: string;
}

export interface Preparing {
  workspace: IssueWorkspace;
  worktree: Worktree;
  content: WorktreeContent;
  signal: AbortSignal;
}

interface SetUpOptions {
  /** Only a worktree that holds no worker's file may have the registries' credentials. */
  registries?: boolean;
  /** Is called while the git folder that the set-up could change is still there. */
  afterwards?(): Promise<void>;
}

/** Undefined if there is nothing to do. `again` is for a worktree that has been set up before. */
export async function setUpOf(workspace: IssueWorkspace, { again = false } = {}): Promise<SetUp | undefined> {
  const script = workspace.context.config.settings.dispatch?.setup;
  if (script === "none") return undefined;
  if (script) {
    const command = { words: ["/bin/sh", "-c", script], cwd: workingDirOf(workspace), name: script };
    return { installations: [{ commands: [command] }], isDetected: false };
  }
  const detected = await detectInstallations(workspace, { again });
  return detected.installations.length > 0 ? { ...detected, isDetected: true } : undefined;
}

/** Returns how it failed, if it did. */
export async function runSetUp(
  preparing: Preparing,
  { installations, isDetected, virtualenv }: SetUp,
  { registries, afterwards }: SetUpOptions = {},
): Promise<string | undefined> {
  const { workspace, worktree, content } = preparing;
  const { context } = workspace;
  const before = await content.current();
  const commands = installations.flatMap((installation) => installation.commands);
  // A cache that is missing cannot be made inside the sandbox.
  for (const { cwd } of commands) packageCaches(context.env, cwd);
  async function runAll(confined: Confined): Promise<string | undefined> {
    for (const command of commands) {
      const failure = await run(preparing, confined, command, "set-up");
      if (failure && !command.isOptional) return `The set-up ${failure}`;
      if (failure) context.warn(`Work goes on, though ${failure}`, worktree.id);
    }
    return undefined;
  }
  const failure = await confinedWithPrivateGit(workspace, worktree, { registries }, async (confined) => {
    const failed = await runAll(confined);
    await afterwards?.();
    return failed;
  });
  if (!isDetected) return failure;
  worktree.virtualenv = virtualenv;
  await undoEdits(preparing, before);
  if (installations.some(({ onlyFetches }) => onlyFetches)) await discardGradleCaches(preparing);
  return failure;
}

/** Returns how it failed, if it did. */
export function runInstaller(preparing: Preparing, command: Command): Promise<string | undefined> {
  const { workspace, worktree } = preparing;
  return confinedWithPrivateGit(workspace, worktree, {}, (confined) => run(preparing, confined, command, "installing"));
}

async function run(
  { workspace, worktree, signal }: Preparing,
  { processes, hints }: Confined,
  { words, cwd, env, name = words.join(" ") }: Command,
  activity: string,
): Promise<string | undefined> {
  const where = cwd === workingDirOf(workspace) ? "" : ` in ${relative(workspace.path, cwd) || "the top folder"}`;
  workspace.context.onActivity(worktree.id, `${activity}: ${name}${where}`);
  const earlierHints = hints.length;
  // Through the shell, a program that is missing is a failure and not an error.
  const command = words[0] === "/bin/sh" ? words : ["/bin/sh", "-c", 'exec "$@"', "sh", ...words];
  const { code, stdout, stderr, stopped } = await execute(processes, {
    command,
    cwd,
    env,
    signal,
    timeoutMs: SETUP_MS,
  });
  signal.throwIfAborted();
  if (code === 0) return undefined;
  const how = stopped ? "ran for over 30 minutes" : `failed with exit code ${code}`;
  const output = clip(printable(stdout + stderr), MAX_OUTPUT_CHARS).trim();
  return [`\`${name}\`${where} ${how}.`, output, ...hints.slice(earlierHints)].filter(Boolean).join("\n");
}

/** An installer may bring a lock file up to date, or rebuild a tracked file. Nobody asked for that change. */
async function undoEdits({ workspace, content }: Preparing, before: string): Promise<void> {
  const after = await content.snapshot();
  const edited = (await content.changes(before, after)).flatMap((change) => change.before ?? []);
  if (edited.length > 0) await changeFiles(workspace, content, after, await content.edit(after, edited));
}

/** Left there, they would count as something that the set-up builds, and the base could not be tried with them. */
async function discardGradleCaches({ workspace, content }: Preparing): Promise<void> {
  const folders = (await content.extras()).map((path) => path.replace(/\/$/, ""));
  const isCache = (path: string) =>
    /(^|\/)(\.gradle|build)$/.test(path) && toolFolder(workspace.path, path) === "cache";
  discard(workspace, folders.filter(isCache));
}

/** The files that git would see and that have been written since the snapshot `before`. */
export async function writtenSince(
  workspace: IssueWorkspace,
  content: WorktreeContent,
  before: string,
): Promise<Stamps> {
  const written = await content.changes(before, await content.snapshot());
  return stampsOf(
    workspace.path,
    written.map((change) => change.path),
  );
}
