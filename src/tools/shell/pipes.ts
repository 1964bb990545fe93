// Node gives a child sockets, on which `> /dev/stderr` fails, and reads them into a fresh buffer each
// time, which a flood of output turns into hundreds of megabytes. Named pipes have neither fault.

import { constants, openSync, readSync } from "node:fs";
import { type OnReadOpts, Socket, type SocketConstructorOpts } from "node:net";
import { join } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { removeTree } from "../../platform/files/files.ts";
import { execute } from "../../platform/process/execute.ts";
import type { ToolDependencies } from "../dependencies.ts";

interface Pipe {
  /** The writing end, for a child. The caller closes it. */
  writer: number;
  /** Resolves at the end of the output, or shortly after this call if a child still holds the pipe. */
  drain(): Promise<void>;
}

export type Pipes = ReturnType<typeof createPipes>;

const TRAILING_MS = 150;
/** Enough to empty a pipe. A child that goes on writing must not keep us reading. */
const MAX_LAST_READS = 32;

/** Making a pipe means running `mkfifo`, so a pipe is reused once all its writers have closed it. */
export function createPipes({ state, processes }: ToolDependencies) {
  const home = state.dir("session", "shell");
  const buffer = Buffer.allocUnsafe(64 * 1024);
  const idle: string[] = [];
  const readers = new Set<Socket>();

  const make = async () => {
    const name = `${crypto.randomUUID()}.pipe`;
    const { code, stderr } = await execute(processes, { command: `command -p mkfifo -m 600 ${name}`, cwd: home });
    if (code === 0) return join(home, name);
    throw new Error(`Cannot make a pipe in ${home}: ${stderr.trim()}. Set GAFFER_HOME to a folder on a local disk.`);
  };

  return {
    /** `onData` must copy what it keeps: the buffer is used again. */
    async open(onData: (chunk: Uint8Array) => void): Promise<Pipe> {
      const path = idle.pop() ?? (await make());
      const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      const writer = openSync(path, constants.O_WRONLY);
      let listening = true;
      const callback = (length: number) => {
        if (listening) onData(buffer.subarray(0, length));
        return true;
      };
      const options: SocketConstructorOpts & { onread: OnReadOpts } = {
        fd,
        writable: false,
        onread: { buffer, callback },
      };
      const reader = new Socket(options).on("error", () => {}).once("end", release);
      function release() {
        reader.off("end", release).destroy();
        idle.push(path);
      }
      /** On macOS, the last writer's leaving raises no event. Only a read that returns nothing shows it. */
      function readRest() {
        for (let reads = 0; reads < MAX_LAST_READS && !reader.destroyed; reads++) {
          const length = orUndefined(() => readSync(fd, buffer));
          if (length === undefined) return;
          if (length === 0) release();
          else callback(length);
        }
      }
      readers.add(reader.resume().unref());
      reader.once("close", () => readers.delete(reader));
      const closed = new Promise((resolve) => reader.once("close", resolve));
      return {
        writer,
        async drain() {
          readRest();
          let timer: NodeJS.Timeout | undefined;
          // The extra tick lets a busy event loop read what is already in the pipe.
          const waited = new Promise((resolve) => (timer = setTimeout(() => setImmediate(resolve), TRAILING_MS)));
          await Promise.race([closed, waited]);
          clearTimeout(timer);
          listening = false;
        },
      };
    },
    close() {
      for (const reader of readers) reader.destroy();
      removeTree(home);
    },
  };
}
