// Results go to stdout; progress and warnings to stderr. Escape sequences in any text are removed.

import { printable } from "../core/util/text.ts";
import type { Verification } from "../core/verification.ts";
import { describeVerification, VERDICTS, type VerdictTone } from "../verification/index.ts";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 } as const;
export type Style = keyof typeof STYLES;

export function print(text = "", style?: Style): void {
  write(process.stdout, text, style);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

/** A line of progress. */
export function inform(text = "", style?: Style): void {
  write(process.stderr, text, style);
}

export function warn(text: string): void {
  inform(`warning: ${text}`, "yellow");
}

export function complain(text: string): void {
  inform(`error: ${text}`, "red");
}

const TONE_STYLES: Record<VerdictTone, Style> = { good: "green", bad: "red", doubt: "yellow", quiet: "dim" };

/** States the verdict, the checks and the changed files. */
export function printVerdict(verification: Verification, say = print): void {
  const [headline, ...details] = describeVerification(verification).split("\n");
  say(headline, TONE_STYLES[VERDICTS[verification.verdict].tone]);
  for (const line of details) say(line);
}

/** Prints rows in aligned columns. */
export function table(rows: readonly (readonly (string | number)[])[]): void {
  for (const line of aligned(rows)) print(line);
}

export function aligned(rows: readonly (readonly (string | number)[])[]): string[] {
  const cells = rows.map((row) => row.map((cell) => printable(String(cell)).replace(/\s+/g, " ")));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, widthOf(cell));
  }
  return cells.map((row) => {
    const padded = row.map((cell, at) => cell + " ".repeat((widths[at] ?? 0) - widthOf(cell)));
    return padded.join("  ").trimEnd();
  });
}

/** Hangul, Han, kana and emoji take two cells. */
function widthOf(text: string): number {
  const wide = /[\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60\u{1f300}-\u{1faff}]/gu;
  return [...text.normalize("NFC").replace(wide, "..")].length;
}

function write(stream: NodeJS.WriteStream, text: string, style?: Style): void {
  const coloured = style && stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  stream.write(coloured ? `\x1b[${STYLES[style]}m${printable(text)}\x1b[0m\n` : `${printable(text)}\n`);
}
