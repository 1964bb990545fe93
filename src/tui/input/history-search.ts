// Ctrl-R: an incremental search backwards through earlier input, as in a shell.
import { CURSOR_MARKER, decodeKittyPrintable, type KeyId, matchesKey } from "@earendil-works/pi-tui";
import { bold, cyan, dim, yellow } from "../render/style.ts";
import { clean, fit } from "../render/text.ts";
import { type FieldLines, pastedText } from "./field.ts";

/** How the search ended. `key` is the one that ended it, if the draft should get that too. */
export interface SearchEnd {
  chosen?: string;
  key?: string;
}

const MAX_LINES_SHOWN = 6;
const comparable = (text: string) => text.normalize().toLowerCase();

/** `history` is oldest first. */
export function searchHistory(history: readonly string[], done: (end: SearchEnd) => void) {
  const entries = [...new Set(history.toReversed())].map((text) => ({ text, folded: comparable(text) }));
  let query = "";
  /** The index of the match, or -1. */
  let at = -1;

  const matches = ({ folded }: (typeof entries)[number]) => folded.includes(comparable(query));
  const firstFrom = (start: number) => entries.findIndex((entry, index) => index >= start && matches(entry));

  function retype(text: string, start: number): void {
    query = text;
    const older = firstFrom(start);
    at = query === "" ? -1 : older >= 0 ? older : firstFrom(0);
  }

  /** At either end, the match stays. */
  function moveTo(index: number): void {
    if (index >= 0) at = index;
  }

  /** The lines around the first that matches. */
  function matchLines(width: number): string[] {
    const lines = clean(entries[at]?.text ?? "")
      .normalize()
      .split("\n");
    const wanted = comparable(query);
    const row = lines.findIndex((line) => line.toLowerCase().includes(wanted));
    const top = Math.max(0, Math.min(row, lines.length - MAX_LINES_SHOWN));
    const shown = lines.slice(top, top + MAX_LINES_SHOWN).map((line) => {
      const start = line.toLowerCase().indexOf(wanted);
      if (start < 0) return line;
      const end = start + wanted.length;
      const reach = Math.floor(width / 4);
      const before = end > width / 2 && start > reach ? `…${line.slice(start - reach, start)}` : line.slice(0, start);
      return before + bold(cyan(line.slice(start, end))) + line.slice(end);
    });
    const more = lines.length - shown.length;
    return more > 0 ? [...shown, dim(`… ${more} more`)] : shown;
  }

  return {
    key(key: string): void {
      const is = (name: KeyId) => matchesKey(key, name);
      const chosen = entries[at]?.text;
      const typed = pastedText(key) ?? decodeKittyPrintable(key) ?? (/\p{Cc}/u.test(key) ? undefined : key);
      if (is("ctrl+r")) moveTo(firstFrom(at + 1));
      else if (is("ctrl+s")) moveTo(entries.findLastIndex((entry, index) => index < at && matches(entry)));
      else if (is("backspace")) retype([...query].slice(0, -1).join(""), 0);
      else if (is("ctrl+u")) retype("", 0);
      else if (is("ctrl+c") || is("ctrl+g")) done({});
      else if (is("escape") || is("tab")) done({ chosen });
      else if (typed !== undefined) retype(query + clean(typed).replaceAll("\n", " "), at);
      // With no match, Enter must not send the draft that the search hides.
      else done(chosen === undefined ? {} : { chosen, key });
    },
    render(width: number): FieldLines {
      const label = query !== "" && at < 0 ? yellow("No match:") : dim("Search history:");
      const lines = at < 0 ? [] : matchLines(width).map((line, row) => `${row === 0 ? cyan("›") : " "} ${line}`);
      return {
        draft: [...lines.map((line) => fit(line, width)), `  ${label} ${query}${CURSOR_MARKER}`],
        suggestions: [dim("  Ctrl-R older · Enter sends · Esc edits · Ctrl-C cancels")],
      };
    },
  };
}
