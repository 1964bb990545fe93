// `gaffer --worktree [name]`: a conversation in a git worktree of its own.
import { existsSync, mkdirSync, utimesSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";
import { newId } from "../../core/log/log.ts";
import { isFile } from "../../platform/files/files.ts";
import { realPath } from "../../platform/files/real-path.ts";
import { gitIn } from "../../platform/git/git.ts";
import { gitTopOf, mainCheckoutAt } from "../../platform/git/layout.ts";
import {
  branchAt,
  branchFor,
  folderFor,
  removeSessionWorktree,
  tryWorktreeLock,
  workIn,
  worktreesOf,
} from "../../platform/git/session-worktree.ts";
import { createProcesses, type Processes } from "../../platform/process/spawn.ts";
import { guardedIfNeeded } from "../../platform/sandbox/sandboxed-folders.ts";
import { makePrivateDir } from "../../platform/state/state.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import { workspaceAt } from "../../sdk/resolve-options.ts";
import { earlierSessionFor } from "../../sdk/storage.ts";
import { inform, warn } from "../output.ts";
import { prepareWorktree } from "./prepare.ts";

export interface WorktreeRequest {
  /** `true` asks for a new name. */
  name: string | true;
  /** Where the session works, from the top of the worktree. By default, the folder that stands for the current one. */
  subfolder?: string;
}

const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*(\/[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*)*$/u;
/** Each of these is refused by git, or would be taken for the worktree's lock. */
const RESERVED = /\.\.|\.$|\.lock([./]|$)/;
const MAX_NAME_CHARS = 64;

/** Runs `converse` in the worktree, which is made if need be, and removed afterwards if it holds no work. */
export async function inWorktree(
  request: WorktreeRequest,
  options: SessionOptions,
  converse: (options: SessionOptions) => Promise<number>,
): Promise<number> {
  const name = nameFor(request, options);
  const from = workspaceAt(process.cwd());
  const top = gitTopOf(from);
  const main = top && mainCheckoutAt(top);
  if (!top || !main) throw new UsageError(`--worktree needs a git repository, and ${from} is in none.`);
  const path = join(worktreesOf(process.env, main), folderFor(name));
  const cwd = join(path, request.subfolder ?? relative(top, from));
  // A worktree can take many seconds to make, so a session that cannot be opened is refused first.
  earlierSessionFor(options, process.env, realPath(cwd));
  makePrivateDir(dirname(path));
  const lock = tryWorktreeLock(path);
  if ("heldBy" in lock) {
    throw new UsageError(`The worktree ${name} is in use by process ${lock.heldBy}. Choose another name.`);
  }
  const processes = createProcesses(process.env);
  // Asked anew after the session, which may have been the first here to use a sandbox.
  const guarded = () => guardedIfNeeded(processes, { cwd: top, working: [path], warn });
  try {
    const packages = await prepareWorktree(await guarded(), { top, path, name });
    try {
      mkdirSync(cwd, { recursive: true });
      const env = packages.moveEnv(process.env, cwd);
      const copyOf = top === path ? main : top;
      return await converse({ ...options, ...withAbsoluteFiles(options), cwd, env, copyOf });
    } finally {
      await leave(await guarded(), path, name, top);
    }
  } finally {
    lock.release();
    await processes.close();
  }
}

function nameFor({ name }: WorktreeRequest, { resume }: SessionOptions): string {
  if (name === true) {
    if (resume) throw new UsageError("To go on in a worktree, give its name: gaffer --worktree <name> --continue.");
    return newId().slice(0, 6);
  }
  const composed = name.normalize("NFC");
  if (NAME.test(composed) && !RESERVED.test(composed) && composed.length <= MAX_NAME_CHARS) return composed;
  const rule = `Use up to ${MAX_NAME_CHARS} letters, digits and "-_./", as in the name of a branch.`;
  const hint = /\s/.test(name) ? " If that is the prompt, put it before --worktree." : "";
  throw new UsageError(`${JSON.stringify(name)} cannot name a worktree. ${rule}${hint}`);
}

/** A file that a flag names is where the user typed it, and may be one that the worktree lacks. */
function withAbsoluteFiles({ settings, mcpConfig }: SessionOptions): SessionOptions {
  const located = <Given>(given: Given) => (typeof given === "string" && isFile(given) ? resolve(given) : given);
  return { settings: [settings ?? []].flat().map(located), ...(mcpConfig && { mcpConfig: mcpConfig.map(located) }) };
}

/** `top` is the checkout in which the user's shell is. */
async function leave(processes: Processes, path: string, name: string, top: string): Promise<void> {
  if (!existsSync(path)) return;
  const reasonToStay = top === path ? "you started in it" : await workIn(processes, path);
  const why = reasonToStay ?? (await removeSessionWorktree(processes, path).then(() => undefined, messageOf));
  if (!why) return inform(`The worktree ${name} holds no work, and is removed.`);
  // The clean-up reads from this when the worktree was last used.
  utimesSync(path, new Date(), new Date());
  const branch = await branchAt(gitIn(processes, path)).catch(() => branchFor(name));
  inform(`The worktree ${name} is kept, as ${why}.`);
  inform(`  Path:   ${path}\n  Branch: ${branch ?? "none"}\n  Go on:  gaffer --worktree ${name} --continue`);
}
