// A question with numbered answers.
import { decodeKittyPrintable, type KeyId, matchesKey } from "@earendil-works/pi-tui";
import { createField } from "../input/field.ts";
import { bold, cyan, dim, plain } from "../render/style.ts";
import { type Block, clean, fit, hang, indent, revealed } from "../render/text.ts";
import type { Screen, View } from "../terminal/screen.ts";

export interface Option {
  label: string;
  detail?: string;
  /** Choosing it opens a text field, with this as its placeholder. */
  placeholder?: string;
  /** In a searchable list, it is offered for any search, and its reply has the search as `text`. */
  takesSearch?: boolean;
  /** A key that chooses it, besides its digit. */
  shortcut?: KeyId;
}

export interface Dialog {
  title: string;
  /** What is to be decided on. It is never cut: if it does not fit, it is printed above. */
  body?: Block;
  options: readonly Option[];
  /** The index of the option that the pointer starts at. */
  initial?: number;
  /** The dialog opens in that option's text field, which holds this. */
  text?: string;
  /** Several can be chosen. */
  multiple?: boolean;
  /** A long list: one line an option, and typing narrows it. */
  searchable?: boolean;
  /** What Esc does. */
  escape?: string;
}

export interface DialogReply {
  /** Indexes into the options. */
  chosen: number[];
  text: string;
}

const MAX_LISTED = 10;

export interface DialogView extends View {
  /** Chooses the option that has this key as its shortcut. Returns whether there was one. */
  shortcut(key: string): boolean;
}

/** `done` gets undefined after Esc. */
export function dialogView(screen: Screen, dialog: Dialog, done: (reply?: DialogReply) => void): DialogView {
  const { title, options, multiple, searchable } = dialog;
  const ticked = new Set<number>();
  let body = dialog.body && cached(dialog.body);
  let position = dialog.initial ?? 0;
  let writing = !!dialog.text || (!searchable && options.length === 1 && !!options[0]?.placeholder);
  const field = createField(screen.refresh, (text) => finish(text));
  if (dialog.text) field.set(dialog.text);

  const search = () => field.editor.getText().trim();

  function listed(): number[] {
    const query = searchable ? search().toLowerCase() : "";
    const fits = ({ label, takesSearch }: Option) => (takesSearch ? query !== "" : label.toLowerCase().includes(query));
    return options.flatMap((option, at) => (fits(option) ? [at] : []));
  }

  function finish(text = ""): void {
    const current = listed()[position];
    if (current !== undefined) done({ chosen: ticked.size > 0 ? [...ticked].sort() : [current], text });
  }

  function choose(tick: boolean): void {
    if (!searchable && options[position]?.placeholder) writing = true;
    else if (!tick) finish(searchable ? search() : "");
    else if (!ticked.delete(position)) ticked.add(position);
  }

  function optionLines(at: number, isCurrent: boolean, width: number): string[] {
    const { label, detail = "" } = options[at] as Option;
    const style = isCurrent ? (text: string) => bold(cyan(text)) : plain;
    const pointer = isCurrent ? cyan("› ") : "  ";
    if (searchable) return [fit(`${pointer}${dim(clean(detail))}  ${style(clean(label))}`, width)];
    const box = multiple ? `[${ticked.has(at) ? "x" : " "}] ` : "";
    const text = [style(revealed(label)), dim(revealed(detail))].join("  ").trimEnd();
    return hang(`${pointer}${dim(`${at + 1}.`)} ${box}`, text, width);
  }

  function hint(): string {
    if (writing) return "Enter to send · Esc to go back";
    const digits = options.length === 1 ? "1" : `1-${options.length}`;
    const keys = searchable ? "↑↓ and Enter" : multiple ? "Space to tick · Enter" : `Enter or ${digits}`;
    return `${keys} · Esc to ${dialog.escape ?? "cancel"}`;
  }

  return {
    render(width, height) {
      const all = listed();
      const rows = Math.max(1, Math.min(MAX_LISTED, height - 6));
      const first = searchable ? Math.max(0, position - rows + 1) : 0;
      const shown = searchable ? all.slice(first, first + rows) : all;
      const placeholder = options[position]?.placeholder ?? "Type to search";
      const menu = [
        "",
        ...hang("", revealed(title), width, bold),
        ...shown.flatMap((at) => optionLines(at, at === all[position], width)),
        ...(all.length === 0 ? ["  Nothing matches."] : []),
        ...(writing || searchable ? indent(field.render(width - 2, cyan(">"), placeholder).draft) : []),
        ...hang("  ", hint(), width, dim),
      ];
      const lines = body ? ["", ...body(width)] : [];
      if (lines.length + menu.length <= height) return [...lines, ...menu];
      screen.print(() => lines);
      body = undefined;
      return menu;
    },
    shortcut(key) {
      const at = writing ? -1 : options.findIndex(({ shortcut }) => shortcut && matchesKey(key, shortcut));
      if (at >= 0) done({ chosen: [at], text: "" });
      return at >= 0;
    },
    key(key) {
      const total = listed().length;
      const digit = Number(decodeKittyPrintable(key) ?? key);
      if (matchesKey(key, "ctrl+c")) done();
      else if (matchesKey(key, "escape") && writing) writing = false;
      else if (matchesKey(key, "escape")) done();
      else if (writing) field.key(key);
      else if (matchesKey(key, "up")) position = (position + total - 1) % (total || 1);
      else if (matchesKey(key, "down") || matchesKey(key, "tab")) position = (position + 1) % (total || 1);
      else if (matchesKey(key, "enter")) choose(false);
      else if (searchable) {
        field.key(key);
        position = 0;
      } else if (multiple && matchesKey(key, "space")) choose(true);
      else if (digit >= 1 && digit <= total) {
        position = digit - 1;
        choose(multiple === true);
      }
    },
  };
}

/** Lays a block out once for each width, not once a frame. */
function cached(block: Block): Block {
  let last: { width: number; lines: string[] } | undefined;
  return (width) => {
    if (last?.width !== width) last = { width, lines: block(width) };
    return last.lines;
  };
}
