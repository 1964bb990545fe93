// Runs the commands that make a worktree usable: the user's set-up, such as `npm ci`, and the installers.
import { clip, printable } from "../../core/util/text.ts";
import { execute } from "../../platform/process/execute.ts";
import type { Program } from "../../platform/process/spawn.ts";
import type { WorktreeContent } from "./content.ts";
import { withSandbox } from "./processes.ts";
import { type IssueWorkspace, type Stamps, stampsOf, workingDirOf } from "./worktree.ts";

const SETUP_MS = 1_800_000;
const MAX_OUTPUT_CHARS = 3000;

export interface Preparation extends Pick<Program, "command" | "cwd" | "env"> {
  /** What a message calls it. */
  name: string;
}

export function setUpOf(workspace: IssueWorkspace): Preparation | undefined {
  const command = workspace.context.config.settings.dispatch?.setup;
  return command ? { command, cwd: workingDirOf(workspace), name: `The set-up \`${command}\`` } : undefined;
}

/** Returns how it failed, if it did. Only a worktree that holds no worker's file may have the `registries`' credentials. */
export async function runPreparation(
  workspace: IssueWorkspace,
  { name, ...program }: Preparation,
  { signal, registries = false }: { signal: AbortSignal; registries?: boolean },
): Promise<string | undefined> {
  const failure = await withSandbox(
    workspace,
    async (processes, hints) => {
      const { code, stdout, stderr, stopped } = await execute(processes, { ...program, signal, timeoutMs: SETUP_MS });
      if (code === 0) return undefined;
      const how = stopped ? "ran for over 30 minutes" : `failed with exit code ${code}`;
      const output = clip(printable(stdout + stderr), MAX_OUTPUT_CHARS).trim();
      return [`${name} ${how}.`, output, ...hints].filter(Boolean).join("\n");
    },
    { registries },
  );
  signal.throwIfAborted();
  return failure;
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
