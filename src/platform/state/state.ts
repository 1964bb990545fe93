import { mkdirSync, mkdtempSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";
import { hashOf } from "../../core/util/hash.ts";
import { removeTree } from "../files/files.ts";
import { realPath } from "../files/real-path.ts";
import { gitTopOf, mainCheckoutAt } from "../git/layout.ts";
import type { Environment } from "../process/spawn.ts";

/** Who a piece of state belongs to. The `project` has the user's standing choices: see `projectHome`. */
export type Owner = "user" | "project" | "workspace" | "session";

/** In a main checkout's state: the folder of the worktrees that `gaffer --worktree` makes. */
export const SESSION_WORKTREES = "worktrees";

/** Where one session keeps things. Folders are made on first use, readable by their owner only. */
export interface State {
  /** False when the folders are temporary and go away on `close`. */
  readonly durable: boolean;
  /** Makes the folder and returns it. Throws after `close`. */
  dir(owner: Owner, ...inside: string[]): string;
  /** The same path, without making it. */
  path(owner: Owner, ...inside: string[]): string;
  close(): void;
}

export function userHome(env: Environment): string {
  return env.HOME || homedir();
}

/** With the home folder in place of a leading `~`. */
export function expandHome(path: string, env: Environment): string {
  return path.replace(/^~(?=\/|$)/, () => userHome(env));
}

export function gafferHome(env: Environment): string {
  return resolve(env.GAFFER_HOME || join(userHome(env), ".gaffer"));
}

/** `cwd` must be a real path. The folder's name is only there for people who look inside. */
export function workspaceHome(env: Environment, cwd: string): string {
  const name = basename(cwd)
    .replace(/[^\w.-]+/g, "_")
    .slice(0, 32);
  return join(gafferHome(env), "workspaces", `${name}-${hashOf(cwd)}`);
}

/** The workspace's own home, except that a session's worktree shares that of the same folder in the main checkout. */
export function projectHome(env: Environment, cwd: string): string {
  const top = cwd.includes(`/${SESSION_WORKTREES}/`) ? gitTopOf(cwd) : undefined;
  const main = top && mainCheckoutAt(top);
  const isOfSession = main && dirname(top) === realPath(join(workspaceHome(env, main), SESSION_WORKTREES));
  return workspaceHome(env, isOfSession ? main + cwd.slice(top.length) : cwd);
}

export function makePrivateDir(path: string): string {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    return path;
  } catch (error) {
    throw new UsageError(`Cannot keep state in ${path} (${messageOf(error)}). Set GAFFER_HOME to a writable folder.`);
  }
}

export function durableState(env: Environment, cwd: string, sessionId: string): State {
  const workspace = workspaceHome(env, cwd);
  const session = join(workspace, "sessions", sessionId);
  const roots = { user: gafferHome(env), project: projectHome(env, cwd), workspace, session };
  return stateAt((owner, ...inside) => join(roots[owner], ...inside), true);
}

export function temporaryState(env: Environment): State {
  let root: string | undefined;
  const path: State["path"] = (owner, ...inside) => {
    root ??= mkdtempSync(join(env.TMPDIR || tmpdir(), "gaffer-"));
    return join(root, owner, ...inside);
  };
  return stateAt(path, false, () => {
    if (root) removeTree(root);
  });
}

export function stateAt(path: State["path"], durable: boolean, cleanUp?: () => void): State {
  let closed = false;
  return {
    durable,
    path,
    dir(owner, ...inside) {
      if (closed) throw new Error("The session is closed, so nothing can be stored.");
      return makePrivateDir(path(owner, ...inside));
    },
    close() {
      closed = true;
      cleanUp?.();
    },
  };
}
