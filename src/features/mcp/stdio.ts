// Replaces the MCP library's stdio transport, whose server the watchdog would not know of and so could not end.

import { StringDecoder } from "node:string_decoder";
import { deserializeMessage, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { orUndefined } from "../../core/errors.ts";
import { waitAtMost } from "../../core/util/abort.ts";
import { oneLine, tail } from "../../core/util/text.ts";
import type { Child, Processes, Program } from "../../platform/process/spawn.ts";

const MAX_MESSAGE_CHARS = 32 * 2 ** 20;
const KEPT_OUTPUT_CHARS = 400;
/** How long a server gets to exit by itself once its input is closed. */
const EXIT_GRACE_MS = 200;

export interface StdioTransport extends Transport {
  /** Why the server is gone, with the last things that it printed. Undefined while it runs. */
  exitReason(): string | undefined;
}

export function stdioTransport(processes: Processes, program: Program): StdioTransport {
  let child: Child | undefined;
  let closing: Promise<void> | undefined;
  let cause: string | undefined;
  let otherOutput = "";
  let partial = "";
  const keepOutput = (text: string) => {
    otherOutput = tail(otherOutput + text, KEPT_OUTPUT_CHARS);
  };

  function receive(chunk: string): void {
    if (cause && closing) return;
    const lines = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) {
      const message = orUndefined(() => deserializeMessage(line.trim()));
      if (message) transport.onmessage?.(message);
      else keepOutput(`${processes.redactor.redact(line)}\n`);
    }
    if (partial.length <= MAX_MESSAGE_CHARS) return;
    cause = `It sent a message of more than ${MAX_MESSAGE_CHARS / 2 ** 20} MiB.`;
    void transport.close();
  }

  async function shutDown(): Promise<void> {
    if (child) {
      const { process: server } = child;
      server.stdin?.end();
      await waitAtMost(child.exited, EXIT_GRACE_MS);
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
      const errors = processes.redactor.stream((chunk) => keepOutput(decoder.write(chunk)));
      server.stderr?.on("data", errors.write).on("close", errors.end);
      // A write to a dead server fails. Its exit code is reported instead.
      server.stdin?.on("error", () => {});
      const drained = new Promise((resolve) => server.once("close", resolve));
      void exited
        .then((code) => `It exited with code ${code}.`, String)
        .then(async (why) => {
          if (!closing) cause = why;
          // Wait for its last output, but briefly, since a grandchild may hold the pipes open.
          await waitAtMost(drained, EXIT_GRACE_MS);
          await transport.close();
        });
    },
    async send(message) {
      child?.process.stdin?.write(serializeMessage(message));
    },
    close: () => (closing ??= shutDown()),
    exitReason: () => cause && `${cause} ${oneLine(otherOutput, KEPT_OUTPUT_CHARS)}`.trim(),
  };
  return transport;
}
