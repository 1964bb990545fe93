import { statSync } from "node:fs";
import { rgPath } from "@vscode/ripgrep";
import { createExcerpt } from "../../platform/process/excerpt.ts";
import type { ToolDependencies } from "../dependencies.ts";

export interface Search {
  args: readonly string[];
  /** What ends a record of the output. */
  separator: "\n" | "\0";
  signal: AbortSignal;
  /** Returns false once it has seen enough. */
  onRecord(record: Buffer): boolean;
}

const TIME_LIMIT_MS = 60_000;
const MAX_RECORD_BYTES = 16 * 2 ** 20;
const MAX_FILES = 200_000;
const ALWAYS = ["--no-config", "--no-messages", "--no-ignore-messages", "--hidden", "--no-require-git", "--null"];
const VERSION_CONTROL = "--glob=!{.git,.hg,.svn,.jj}";

/** Streams ripgrep's output, so that memory does not grow with it. */
export async function ripgrep({ processes, cwd }: ToolDependencies, search: Search): Promise<void> {
  const { args, separator, signal, onRecord } = search;
  signal.throwIfAborted();
  const child = processes.spawn({ command: [rgPath, ...ALWAYS, VERSION_CONTROL, ...args], cwd });
  const errors = createExcerpt(4000);
  child.process.stderr?.on("data", errors.add);
  const closed = new Promise((resolve) => child.process.once("close", resolve));
  let timedOut = false;
  const stop = () => void child.process.kill("SIGKILL");
  const timer = setTimeout(() => {
    timedOut = true;
    stop();
  }, TIME_LIMIT_MS);
  signal.addEventListener("abort", stop);
  try {
    for await (const record of records(child.process.stdout ?? [], separator)) if (!onRecord(record)) return;
    const [code] = await Promise.all([child.exited, closed]);
    signal.throwIfAborted();
    if (timedOut) throw new Error(`The search took more than ${TIME_LIMIT_MS / 1000} s. Give a narrower path.`);
    // 1 means no match, and 2 without a message means that some file could not be opened.
    if (code > 2 || (code === 2 && errors.text()))
      throw new Error(errors.text().trim() || `ripgrep exited with ${code}.`);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
    stop();
  }
}

/** The absolute paths under `root` that ripgrep lists, given `args`, and that `wanted` accepts. */
export async function listFiles(
  dependencies: ToolDependencies,
  { root, args = ["--files"], signal }: { root: string; args?: readonly string[]; signal: AbortSignal },
  wanted: (path: string) => boolean,
): Promise<string[]> {
  const stat = statSync(root, { throwIfNoEntry: false });
  if (!stat) throw new Error(`${root} does not exist.`);
  if (!stat.isFile() && !stat.isDirectory())
    throw new Error(`${root} is a pipe, socket or device, not a regular file.`);
  const files: string[] = [];
  const onRecord = (record: Buffer) => {
    const path = record.toString();
    if (wanted(path) && files.push(path) > MAX_FILES) {
      throw new Error(`More than ${MAX_FILES} files match under ${root}. Give a narrower path or pattern.`);
    }
    return true;
  };
  await ripgrep(dependencies, { args: [...args, "--", root], separator: "\0", signal, onRecord });
  return files;
}

async function* records(chunks: AsyncIterable<Buffer> | Buffer[], separator: string): AsyncGenerator<Buffer> {
  let parts: Buffer[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(separator); end >= 0; end = chunk.indexOf(separator, start)) {
      const last = chunk.subarray(start, end);
      yield parts.length === 0 ? last : Buffer.concat([...parts, last]);
      parts = [];
      length = 0;
      start = end + 1;
    }
    if (start < chunk.length && length < MAX_RECORD_BYTES) parts.push(chunk.subarray(start));
    length += chunk.length - start;
  }
}
