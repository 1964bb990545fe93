import { nameFromBytes } from "../files/file-names.ts";
import { type ExecuteOptions, type ExecuteResult, execute } from "../process/execute.ts";
import type { Processes } from "../process/spawn.ts";
import type { Redactor } from "../secrets/index.ts";

export type GitOptions = Pick<ExecuteOptions, "env" | "input" | "signal" | "timeoutMs" | "onOutput">;

/** git in one folder. Ask for `-z` output wherever paths are listed. */
export interface Git {
  readonly cwd: string;
  /** It is applied to git's errors, but not to its stdout. */
  readonly redactor: Redactor;
  /** Returns stdout without its last newline. Throws with git's own message if it fails. */
  run(args: readonly string[], options?: GitOptions): Promise<string>;
  /** For commands whose exit code is the answer. */
  attempt(args: readonly string[], options?: GitOptions): Promise<ExecuteResult>;
}

const MAX_OUTPUT_BYTES = 256 * 2 ** 20;

/**
 * Optional locks would collide with the user's own git commands. The variables that are removed come from git when
 * Gaffer runs in one of its hooks, and would point at the wrong repository.
 */
export const GIT_ENV = {
  GIT_OPTIONAL_LOCKS: "0",
  GIT_TERMINAL_PROMPT: "0",
  LC_ALL: "C",
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_PREFIX: undefined,
};

const NAME = "Gaffer";
const EMAIL = "gaffer@localhost";
/** The environment for a commit on a machine that has no identity, as a CI machine seldom has. */
export const OWN_IDENTITY = {
  GIT_AUTHOR_NAME: NAME,
  GIT_AUTHOR_EMAIL: EMAIL,
  GIT_COMMITTER_NAME: NAME,
  GIT_COMMITTER_EMAIL: EMAIL,
};

export function gitIn(processes: Processes, cwd: string): Git {
  return gitFrom(cwd, processes.redactor, (args, options) =>
    execute(processes, {
      ...options,
      command: ["git", ...args],
      cwd,
      env: { ...GIT_ENV, ...options?.env },
      maxBytes: MAX_OUTPUT_BYTES,
      verbatim: true,
    }),
  );
}

/** Completes a Git from the function that starts its commands. */
export function gitFrom(cwd: string, redactor: Redactor, attempt: Git["attempt"]): Git {
  return {
    cwd,
    redactor,
    attempt,
    async run(args, options) {
      const { code, stdout, stderr, stopped, truncated } = await attempt(args, options);
      options?.signal?.throwIfAborted();
      if (code === 0 && !truncated) return stdout.replace(/\n$/, "");
      const cause = stopped ?? (truncated ? "too much output" : stderr.trim() || `exit code ${code}`);
      throw new Error(`git ${args.slice(0, 4).join(" ")} failed in ${cwd}: ${cause}`);
    },
  };
}

/** The commit or tree that a revision names. Undefined if the repository has none. */
export async function resolveAs(git: Git, rev: string, type: "commit" | "tree"): Promise<string | undefined> {
  const { code, stdout } = await git.attempt(["rev-parse", "-q", "--verify", "--end-of-options", `${rev}^{${type}}`]);
  return code === 0 ? stdout.trim() : undefined;
}

export const commitOf = (git: Git, rev: string) => resolveAs(git, rev, "commit");

/** From `-z` output to a list, and back. */
export const fields = (output: string): string[] => output.split("\0").slice(0, -1);

export const joined = (list: readonly string[]): string => list.map((field) => `${field}\0`).join("");

// git's output as bytes, for content and for file names that may not be UTF-8.

/** The fields of a git command's `-z` output. */
export async function namesFrom(git: Git, args: readonly string[]): Promise<string[]> {
  const output = await bytesFrom(git, args);
  return output.toString("latin1").split("\0").slice(0, -1).map(decodeField);
}

function decodeField(field: string): string {
  return /^[ -~\t]*$/.test(field) ? field : nameFromBytes(Buffer.from(field, "latin1"));
}

/** The blobs of these ids that the repository has. */
export async function blobsFrom(git: Git, ids: readonly string[]): Promise<Map<string, Buffer>> {
  const output = await bytesFrom(git, ["cat-file", "--batch"], `${ids.join("\n")}\n`);
  const blobs = new Map<string, Buffer>();
  for (let at = 0; at < output.length; ) {
    // Each is a line with its id, type and size, then its bytes and a newline. A missing one has no size.
    const start = output.indexOf("\n", at) + 1;
    const [id = "", , size] = output.toString("latin1", at, start - 1).split(" ");
    if (size !== undefined) blobs.set(id, output.subarray(start, start + Number(size)));
    at = size === undefined ? start : start + Number(size) + 1;
  }
  return blobs;
}

async function bytesFrom(git: Git, args: readonly string[], input?: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await git.run(args, {
    input,
    onOutput(chunk, stream) {
      if (stream === "stdout") chunks.push(chunk);
    },
  });
  return Buffer.concat(chunks);
}
