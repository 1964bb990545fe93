// One command in one fresh bash.
import { closeSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { clampDelay } from "../../core/util/abort.ts";
import type { Child, Environment } from "../../platform/process/spawn.ts";
import type { ToolDependencies } from "../dependencies.ts";
import type { Pipes } from "./pipes.ts";
import { withoutShadowingFunctions } from "./user-shell/names.ts";

/** `asked` is the model's TaskStop, and `user` the user's `/bashes stop`. */
export type StopCause = "timeout" | "aborted" | "asked" | "user";

export interface Exit {
  code: number;
  stopped?: StopCause;
  /** The time limit that ended it, if one did. */
  limitMs?: number;
  /** The shell's last working directory. Absent if it was killed before it could report that. */
  folder?: string;
}

export interface Running {
  done: Promise<Exit>;
  /** Ends the command with all that it started, even if the shell itself has exited. */
  stop(cause: StopCause): Promise<void>;
}

interface CommandOptions {
  /** The path of bash. */
  shell: string;
  /** Runs first, in the same shell. */
  setup: string;
  command: string;
  cwd: string;
  timeoutMs: number | undefined;
  /** Once this has fired, `timeoutMs` no longer applies. */
  liftsTimeout?: AbortSignal;
  onData(chunk: Uint8Array): void;
}

/** Nothing may wait for a person, and no start-up file or search path may change what a command means. */
const UNATTENDED = {
  EDITOR: "false",
  VISUAL: "false",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  GH_PAGER: "cat",
  AWS_PAGER: "",
  SYSTEMD_PAGER: "",
  GIT_TERMINAL_PROMPT: "0",
  GCM_INTERACTIVE: "never",
  GH_PROMPT_DISABLED: "1",
  SSH_ASKPASS_REQUIRE: "never",
  GIT_ASKPASS: undefined,
  SSH_ASKPASS: undefined,
  PIP_NO_INPUT: "1",
  DEBIAN_FRONTEND: "noninteractive",
  TERM: "dumb",
  BASH_ENV: undefined,
  ENV: undefined,
  CDPATH: undefined,
};

/** What every command has laid over the session's environment. */
export function commandOverlay(env: Environment): Environment {
  return { ...UNATTENDED, ...withoutShadowingFunctions(env) };
}

/**
 * Descriptor 3 is an unlinked file that holds the set-up and the command, each ended by a
 * NUL, so that neither needs quoting or has a size limit. The shell appends its last folder: from a
 * trap, in case the command exits, and after the command, in case that sets a trap of its own.
 */
const REPORT = "{ builtin pwd -P >&193 && builtin printf '\\0' >&193; } 2>/dev/null";
const SCRIPT = [
  "exec 193>&3 3>&-",
  "IFS= read -rd '' __setup <&193",
  "IFS= read -rd '' __command <&193",
  `__report() { ${REPORT} || :; }`,
  "trap '{ __report; } 2>/dev/null' EXIT",
  'eval "$__setup"',
  'eval "$__command"',
  "{ __code=$?; set +x; __report; } 2>/dev/null",
  'exit "$__code"',
].join("; ");

const MAX_REPORT_BYTES = 16 * 1024;

export async function startCommand(
  dependencies: ToolDependencies,
  pipes: Pipes,
  options: CommandOptions,
): Promise<Running> {
  const { state, sandboxed } = dependencies;
  const { shell, setup, command, cwd, timeoutMs, liftsTimeout, onData } = options;
  const script = Buffer.from(`${setup}\0${command}\0`);
  const pipe = await pipes.open(onData);
  let scriptFd: number | undefined;
  let child: Child;
  try {
    scriptFd = openUnlinkedFile(state.path("session", "shell", crypto.randomUUID()), script);
    const env = { ...commandOverlay(sandboxed.env), PWD: cwd };
    child = sandboxed.spawn({
      command: SCRIPT,
      shell,
      cwd,
      env,
      stdio: ["ignore", pipe.writer, pipe.writer, scriptFd],
    });
  } catch (error) {
    if (scriptFd !== undefined) closeSync(scriptFd);
    throw error;
  } finally {
    closeSync(pipe.writer);
  }

  let stopped: StopCause | undefined;
  let stopping: Promise<void> | undefined;
  const stop = (cause: StopCause) => {
    stopped ??= cause;
    return (stopping ??= child.stop());
  };
  const onTimeout = () => liftsTimeout?.aborted || stop("timeout");
  const timer = timeoutMs === undefined ? undefined : setTimeout(onTimeout, clampDelay(timeoutMs));
  const finish = async (file: number): Promise<Exit> => {
    try {
      const code = await child.exited.finally(() => clearTimeout(timer));
      const exit = { code, stopped, limitMs: timeoutMs, folder: reportedFolder(file, script.length) };
      await stopping;
      await pipe.drain();
      return exit;
    } finally {
      closeSync(file);
    }
  };
  return { done: finish(scriptFd), stop };
}

function openUnlinkedFile(path: string, content: Buffer): number {
  try {
    writeFileSync(path, content, { mode: 0o600 });
    return openSync(path, "r+");
  } finally {
    rmSync(path, { force: true });
  }
}

function reportedFolder(file: number, position: number): string | undefined {
  const bytes = Buffer.allocUnsafe(MAX_REPORT_BYTES);
  const length = readSync(file, bytes, 0, bytes.length, position);
  const folder = bytes.toString("utf8", 0, length).split("\n\0").at(-2);
  return folder?.startsWith("/") ? folder : undefined;
}
