// A terminal pastes only text, so an image is fetched with the system's own clipboard program.
import { oneLine } from "../../core/util/text.ts";
import { execute } from "../../platform/process/execute.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import { imageTypeOf } from "../../tools/files/image-type.ts";

const TIMEOUT_MS = 10_000;
const NOT_FOUND = 127;

/** AppleScript prints `«data PNGf89504E47…»`. */
const fromAppleScript = (output: Buffer) => Buffer.from(/PNGf([\dA-F]*)/i.exec(output.toString())?.[1] ?? "", "hex");

const PROGRAMS = [
  { command: ["wl-paste", "--no-newline", "--type", "image/png"] },
  { command: ["xclip", "-selection", "clipboard", "-target", "image/png", "-out"] },
  { command: ["osascript", "-e", "the clipboard as «class PNGf»"], decode: fromAppleScript },
];

/** Tries each program, as one can be installed where its display is not in use. */
export async function readClipboardImage(processes: Processes, cwd: string): Promise<{ bytes: Buffer; type: string }> {
  const failures: string[] = [];
  for (const { command, decode } of PROGRAMS) {
    const chunks: Buffer[] = [];
    const onOutput = (chunk: Buffer, stream: string) => stream === "stdout" && chunks.push(Buffer.from(chunk));
    const job = { command, cwd, onOutput, verbatim: true, timeoutMs: TIMEOUT_MS };
    const { code, stderr, stopped } = await execute(processes, job);
    if (code === NOT_FOUND) continue;
    const output = Buffer.concat(chunks);
    const bytes = decode?.(output) ?? output;
    const type = code === 0 ? imageTypeOf(bytes) : undefined;
    if (type) return { bytes, type };
    const complaint = stopped ? "no answer" : oneLine(stderr, 200);
    failures.push(complaint && ` ${command[0]}: ${complaint}`);
  }
  if (failures.length > 0) throw new Error(`No image was found on the clipboard.${failures.join("")}`);
  throw new Error("Pasting an image needs wl-paste, xclip or osascript. Install one, or drag the image's file here.");
}
