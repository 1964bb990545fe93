// Computes the output that turns one frame into the next. Finished lines are printed once and belong to the terminal's
// scrollback from then on; only the live lines under them are ever drawn again. pi-tui's own renderer keeps the
// whole conversation, and clears the scrollback to draw it anew.
import { CURSOR_MARKER, visibleWidth } from "@earendil-works/pi-tui";
import { cleanStyled, fit, STYLES } from "../render/text.ts";

export interface Size {
  columns: number;
  rows: number;
}

/** One frame, with the cursor hidden while it is drawn. */
const BEGIN = "\x1b[?2026h\x1b[?25l";
const END = "\x1b[?2026l";
const RESET = "\x1b[0m";

const up = (rows: number) => (rows > 0 ? `\x1b[${rows}A` : "");
const down = (rows: number) => (rows > 0 ? `\x1b[${rows}B` : up(-rows));

export function createPainter(colour: boolean) {
  let shown: string[] = [];
  let cursor = { row: 0, column: 0 };

  /** Whatever a line holds, only text and styles reach the terminal. */
  const safe = (line: string) => {
    const text = cleanStyled(line).replaceAll("\n", " ");
    return colour ? text : text.replace(STYLES, (style) => (/^.\[([0-49]|2[2-49])?m$/.test(style) ? style : ""));
  };

  /** Removes the live lines. A terminal that became narrower has wrapped them, so they take more rows. */
  function erase(size: Size): string {
    const rowsOf = (line: string) => Math.max(1, Math.ceil(visibleWidth(line) / size.columns));
    const above = shown.slice(0, cursor.row).reduce((rows, line) => rows + rowsOf(line), 0);
    const within = Math.min(Math.floor(cursor.column / size.columns), rowsOf(shown[cursor.row] ?? "") - 1);
    // Erasing down from the top left corner makes tmux copy the screen into its history, so start one cell in.
    const text = shown.length > 0 ? `${up(above + within)}\r\x1b[2K\x1b[C\x1b[J\r` : "";
    shown = [];
    cursor = { row: 0, column: 0 };
    return text;
  }

  function paint(finished: readonly string[], live: readonly string[], size: Size, resized = false): string {
    const visible = live.length > 0 ? live.slice(-size.rows) : [""];
    const lines = visible.map((line) => fit(safe(line.replace(CURSOR_MARKER, "")), size.columns));
    const redrawAll = finished.length > 0 || resized || lines.length !== shown.length;
    let text = redrawAll ? erase(size) : "";
    for (const line of finished) text += `${safe(line)}${RESET}\r\n`;

    // With wrapping off, a character that the terminal draws wider than we measured cannot shift the rows.
    text += "\x1b[?7l";
    let row = cursor.row;
    for (const [at, line] of lines.entries()) {
      if (line === shown[at]) continue;
      text += `${redrawAll ? "\n".repeat(at - row) : down(at - row)}\r\x1b[2K${line}${RESET}`;
      row = at;
    }
    // An input method draws the syllable that is being composed at the real cursor.
    const caretRow = visible.findIndex((line) => line.includes(CURSOR_MARKER));
    const beforeCaret = visible[caretRow]?.split(CURSOR_MARKER)[0] ?? "";
    cursor = { row: Math.max(0, caretRow), column: Math.min(visibleWidth(beforeCaret), size.columns - 1) };
    shown = lines;
    const caret = `${down(cursor.row - row)}\x1b[${cursor.column + 1}G${caretRow < 0 ? "" : "\x1b[?25h"}`;
    return `${BEGIN}${text}\x1b[?7h${caret}${END}`;
  }

  return { paint, erase };
}
