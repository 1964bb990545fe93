// The harness's notices, and the echo of what the user sent.
import { isPatch, patchLines } from "./diff.ts";
import { bold, cyan, dim, plain, red, type Style, yellow } from "./style.ts";
import { clean, folded, hang, indent, outputLines } from "./text.ts";

export type Tone = "plain" | "quiet" | "warning" | "error";

const MAX_ECHOED_LINES = 12;

const TONES: Record<Tone, [mark: string, Style]> = {
  plain: ["  ", plain],
  quiet: [dim("· "), dim],
  warning: [bold(yellow("! ")), plain],
  error: [bold(red("✗ ")), red],
};

export function toneLines(text: string, tone: Tone, width: number): string[] {
  const [mark, style] = TONES[tone];
  if (isPatch(text)) return ["", ...indent(patchLines(text, width - 2))];
  // A line wraps under its own indentation, so that a list keeps its shape.
  const wrapped = (line: string, at: number) => {
    const depth = Math.min(line.length - line.trimStart().length, Math.floor(width / 4));
    return hang((at === 0 ? mark : "  ") + " ".repeat(depth), line.slice(depth), width, style);
  };
  return ["", ...clean(text).split("\n").flatMap(wrapped)];
}

/** What the user sent. */
export function echoLines(text: string, width: number, expanded = false): string[] {
  const lines = outputLines(text);
  const kept = expanded || lines.length <= MAX_ECHOED_LINES + 1 ? lines : lines.slice(0, MAX_ECHOED_LINES);
  const fold = kept.length < lines.length ? [`  ${folded(lines.length - kept.length)}`] : [];
  return ["", ...hang(bold(cyan("› ")), kept.join("\n"), width, bold), ...fold];
}
