// The client's own stdio transport would start the server out of the watchdog's sight.
import { StringDecoder } from "node:string_decoder";
import { deserializeMessage, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { unlessAborted } from "../../core/util/abort.ts";
import { oneLine, tail } from "../../core/util/text.ts";
import type { Child, Processes, Program } from "../../platform/process/spawn.ts";

const MAX_MESSAGE_CHARS = 32 * 2 ** 20;
const KEPT_NOISE_CHARS = 400;
/** How long a server gets to leave by itself once its input is closed. */
const GOODBYE_MS = 200;

export interface StdioTransport extends Transport {
  /** Why the server is gone, with the last things that it printed. Undefined while it runs. */
  obituary(): string | undefined;
}

export function stdioTransport(processes: Processes, program: Program): StdioTransport {
  let child: Child | undefined;
  let closing: Promise<void> | undefined;
  let cause: string | undefined;
  let noise = "";
  let partial = "";
  const keepNoise = (text: string) => {
    noise = tail(noise + text, KEPT_NOISE_CHARS);
  };

  function receive(chunk: string): void {
    if (cause && closing) return;
    const lines = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) {
      const message = parse(line);
      if (message) transport.onmessage?.(message);
      else keepNoise(`${processes.redactor.redact(line)}\n`);
    }
    if (partial.length <= MAX_MESSAGE_CHARS) return;
    cause = `It sent a message of more than ${MAX_MESSAGE_CHARS / 2 ** 20} MiB.`;
    void transport.close();
  }

  async function shutDown(): Promise<void> {
    if (child) {
      const { process: server } = child;
      server.stdin?.end();
      await unlessAborted(child.exited, AbortSignal.timeout(GOODBYE_MS)).catch(() => {});
      await child.stop();
      for (const stream of server.stdio) stream?.destroy();
    }
    transport.onclose?.();
  }

  const transport: StdioTransport = {
    async start() {
      child = processes.spawn({ ...program, stdio: "pipe" });
      const { process: server, exited } = child;
      server.stdout?.setEncoding("utf8").on("data", receive);
      const decoder = new StringDecoder();
      const errors = processes.redactor.stream((chunk) => keepNoise(decoder.write(chunk)));
      server.stderr?.on("data", errors.write).on("close", errors.end);
      // A write to a dead server fails, and its exit tells the story better.
      server.stdin?.on("error", () => {});
      const drained = new Promise((resolve) => server.once("close", resolve));
      void exited
        .then((code) => `It exited with code ${code}.`, String)
        .then(async (why) => {
          if (!closing) cause = why;
          // Its last words may still be in the pipes, which a grandchild may hold open.
          await unlessAborted(drained, AbortSignal.timeout(GOODBYE_MS)).catch(() => {});
          await transport.close();
        });
    },
    async send(message) {
      child?.process.stdin?.write(serializeMessage(message));
    },
    close: () => (closing ??= shutDown()),
    obituary: () => cause && `${cause} ${oneLine(noise, KEPT_NOISE_CHARS)}`.trim(),
  };
  return transport;
}

/** Servers print banners and logs on stdout, which are no reason to hang up. */
function parse(line: string) {
  try {
    return deserializeMessage(line.trim());
  } catch {
    return undefined;
  }
}
