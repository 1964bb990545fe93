// The only place where Gaffer starts a process, apart from the watchdog that guards them.
import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { type Redactor, redactorFor } from "../secrets/index.ts";
import { anyIsAlive, groupIsAlive, sweep } from "./sweep.ts";
import { newPrefix, setTag, tagFor } from "./tag.ts";
import { startWatchdog, type Watchdog } from "./watchdog.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Program {
  /** A list is a program and its arguments, which no shell interprets. A string is a script. */
  command: string | readonly string[];
  /** Runs a script; `/bin/sh` by default. It is neither a login nor an interactive shell. */
  shell?: string;
  cwd: string;
  /** Laid over the session's environment. `undefined` removes a variable. */
  env?: Environment;
  /** By default there is no input, and output and errors are pipes. */
  stdio?: StdioOptions;
}

export interface Child {
  process: ChildProcess;
  /** The exit code, which is 128 plus the signal's number after a signal. Rejects if it could not start. */
  exited: Promise<number>;
  /** Ends it with all its descendants, and returns when they are gone. */
  stop(graceMs?: number): Promise<void>;
  /** Whether it, or any of its descendants, still runs. */
  isAlive(): boolean;
}

/** The processes of one owner. None outlives `close`, or the death of this process. */
export interface Processes {
  readonly env: Environment;
  /** For what these processes print. It can know more secrets than `env` holds. */
  readonly redactor: Redactor;
  spawn(program: Program): Child;
  /** Only a sandbox has this. It extends the limits on the folder `original` to a copy of that folder. */
  forCopy?(original: string, copy: string): CopyLimits;
  close(): Promise<void>;
}

export interface CopyLimits {
  /** The file whose bytes the processes get when they read a path of the original. Undefined if it is hidden. */
  sourceOf(path: string): string | undefined;
  /** Starts a program that can do no more in the copy than in the original. */
  spawn(program: Program): Child;
}

const GRACE_MS = 500;
const PRUNE_MS = 500;

export function createProcesses(
  env: Environment,
  keep: readonly string[] = [],
  redactor = redactorFor(env),
): Processes {
  const prefix = newPrefix();
  const groups = new Set<number>();
  let serial = 0;
  let watchdog: Watchdog | undefined;
  let closed = false;

  // The number of a group that has emptied can be reused by a stranger, so it must be forgotten.
  const forgetOnceEmpty = (group: number) => {
    if (closed) return;
    if (groupIsAlive(group)) return void setTimeout(forgetOnceEmpty, PRUNE_MS, group).unref();
    groups.delete(group);
    watchdog?.watch(groups);
  };

  return {
    env,
    redactor,
    spawn(program) {
      if (closed) throw new Error("The session is closed, so no process can be started.");
      watchdog ??= startWatchdog(prefix, keep);
      const tag = tagFor(prefix, serial++);
      const { cwd, stdio = ["ignore", "pipe", "pipe"] } = program;
      const [file, ...args] = tagged(program, tag);
      const child = spawn(file, args, { cwd, stdio, env: { ...env, ...program.env }, detached: true });
      const { pid } = child;
      if (pid !== undefined) {
        watchdog.watch(groups.add(pid));
        child.once("exit", () => forgetOnceEmpty(pid));
      }
      const owned = () => ({ tag, keep, groups: pid && groups.has(pid) ? [pid] : [] });
      return {
        process: child,
        exited: exitOf(child, cwd),
        stop: (graceMs = GRACE_MS) => sweep(owned(), graceMs),
        isAlive: () => anyIsAlive(owned()),
      };
    },
    async close() {
      if (closed) return;
      closed = true;
      if (!watchdog) return;
      await sweep({ tag: prefix, groups: [...groups], keep }, GRACE_MS);
      watchdog.dismiss();
    },
  };
}

function tagged({ command, shell = "/bin/sh" }: Program, tag: string): [string, ...string[]] {
  const prelude = setTag(tag);
  if (typeof command !== "string") return ["/bin/sh", "-c", `${prelude}exec "$@"`, "sh", ...command];
  // A script with a syntax error on its first line runs nothing, so sharing that line is safe.
  if (/(^|\/)(ba|da)?sh$/.test(shell)) return [shell, "-c", prelude + command];
  return tagged({ command: [shell, "-c", command], cwd: "" }, tag);
}

function exitOf(child: ChildProcess, cwd: string): Promise<number> {
  const exited = new Promise<number>((resolve, reject) => {
    child.once("exit", (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
    child.on("error", (error) => reject(existsSync(cwd) ? error : new Error(`The folder ${cwd} does not exist.`)));
  });
  // A caller that only reads the pipes must not bring the process down.
  exited.catch(() => {});
  return exited;
}
