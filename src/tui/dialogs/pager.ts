// A whole transcript on the alternate screen. It opens at the end, and lays out only as much as is scrolled to.
import { matchesKey } from "@earendil-works/pi-tui";
import { bold, dim, yellow } from "../render/style.ts";
import { type Block, clean } from "../render/text.ts";
import type { Ui } from "../ui.ts";

export function openPager({ screen, dialogs }: Ui, title: string, blocks: readonly Block[]): void {
  let layout = { width: 0, from: blocks.length, lines: [] as string[] };
  /** Lines under the window. */
  let below = 0;
  let rows = 1;

  screen.openFullScreen({
    render(width, height) {
      rows = Math.max(1, height - 2);
      if (layout.width !== width) layout = { width, from: blocks.length, lines: [] };
      while (layout.from > 0 && layout.lines.length < below + rows) {
        layout.lines = (blocks[--layout.from] as Block)(width).concat(layout.lines);
      }
      const { length } = layout.lines;
      below = Math.max(0, Math.min(below, length - rows));
      const shown = layout.lines.slice(Math.max(0, length - below - rows), length - below);
      const keys =
        dialogs.waiting > 0 ? yellow("A question is waiting: Esc") : dim("Esc to close · ↑↓ PgUp PgDn Home End");
      const blank = Array<string>(rows - shown.length).fill("");
      return [...shown, ...blank, dim("─".repeat(width)), `  ${bold(clean(title))}  ${keys}`];
    },
    key(key) {
      const is = (...names: Parameters<typeof matchesKey>[1][]) => names.some((name) => matchesKey(key, name));
      if (is("escape", "q", "ctrl+o", "ctrl+c")) screen.closeFullScreen();
      else if (is("up", "k")) below++;
      else if (is("down", "j")) below--;
      else if (is("pageUp", "b")) below += rows - 1;
      else if (is("pageDown", "space")) below -= rows - 1;
      else if (is("home", "g")) below = Number.POSITIVE_INFINITY;
      else if (is("end", "shift+g")) below = 0;
    },
  });
}
