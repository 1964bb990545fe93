// `gaffer acp`.
import { Readable } from "node:stream";
import { serveEditor } from "../../acp/index.ts";
import { EXIT } from "../exit-code.ts";
import { inform } from "../output.ts";
import { type SessionFlags, sessionOptions } from "../session-flags.ts";
import { watchSignals } from "../signals.ts";

export async function acpCommand(flags: SessionFlags): Promise<number> {
  const options = sessionOptions(flags);
  const { stdin, stdout, stderr } = process;
  if (stdin.isTTY) inform("This command is for an editor to start. It waits for protocol messages; Ctrl-D ends it.");
  const interruption = watchSignals();

  // Whatever else is printed, as by a library's console.log, would break the protocol.
  const write = stdout.write.bind(stdout);
  stdout.write = stderr.write.bind(stderr);
  const output = new WritableStream<Uint8Array>({
    write: (bytes) => new Promise((resolve) => write(bytes, () => resolve())),
  });
  const input = Readable.toWeb(stdin) as ReadableStream<Uint8Array>;
  await serveEditor({ options, input, output, signal: interruption.signal });
  return interruption.exitCode ?? EXIT.ok;
}
