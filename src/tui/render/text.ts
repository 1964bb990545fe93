// Text measured in cells. All that comes from a model, a tool or a file passes `clean` before it is styled.
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { count, printable, withHiddenShown } from "../../core/util/text.ts";
import { dim, plain, type Style } from "./style.ts";

/** Something to show, laid out for a width. */
export type Block = (width: number) => string[];

/** Wrapping is slow for a very long line, and no one reads one. */
const MAX_LINE_CHARS = 4000;

// biome-ignore lint/suspicious/noControlCharactersInRegex: it matches a style's escape sequence
export const STYLES = /(\x1b\[[\d;:]*m)/g;

export function clean(text: string): string {
  return printable(text).replaceAll("\t", "    ");
}

/** Like `clean`, but colours stay. */
export function cleanStyled(text: string): string {
  const parts = text.split(STYLES);
  return parts.map((part, at) => (at % 2 === 1 ? part : clean(part))).join("");
}

/** For what the user is to approve: nothing is dropped, and what a terminal would obey or hide is spelt out. */
export function revealed(text: string): string {
  return clean(withHiddenShown(text));
}

/** A program's output as lines. Of a line that was redrawn, such as a progress bar, the last state stays. */
export function outputLines(text: string): string[] {
  const lines = text.trimEnd().split(/\r*\n/);
  return text.trim() === "" ? [] : lines.map((line) => clean(shortened(line.slice(line.lastIndexOf("\r") + 1))));
}

function shortened(line: string): string {
  return line.length > MAX_LINE_CHARS ? `${line.slice(0, MAX_LINE_CHARS).toWellFormed()}…` : line;
}

export function fit(line: string, width: number): string {
  return visibleWidth(line) <= width ? line : truncateToWidth(line, Math.max(0, width), dim("…"));
}

export function pad(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - visibleWidth(text)));
}

export function wrap(text: string, width: number, style: Style = plain): string[] {
  return wrapTextWithAnsi(text, Math.max(2, width)).map(style);
}

/** Wraps text with a hanging indent: `mark` starts the first line, and spaces start the others. */
export function hang(mark: string, text: string, width: number, style: Style = plain): string[] {
  const margin = visibleWidth(mark);
  return wrap(text, width - margin, style).map((line, at) => (at === 0 ? mark : " ".repeat(margin)) + line);
}

/** A row of a card. */
export function labelled(label: string, text: string, width: number, style: Style = plain): string[] {
  return hang(dim(label.padEnd(7)), clean(text), width, style);
}

export function indent(lines: readonly string[], margin = "  "): string[] {
  return lines.map((line) => margin + line);
}

export function folded(hidden: number): string {
  return dim(`… ${count(hidden, "more line")} (Ctrl-O)`);
}

export const SPIN_MS = 100;

export function spinner(): string {
  return "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏".charAt(Math.floor(Date.now() / SPIN_MS) % 10);
}
