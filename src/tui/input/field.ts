// pi-tui's editor, drawn with a prompt mark and the terminal's own cursor in place of its frame and painted one.
import { CURSOR_MARKER, Editor, ProcessTerminal, TUI } from "@earendil-works/pi-tui";
import { printable } from "../../core/util/text.ts";
import { bold, cyan, dim } from "../render/style.ts";
import { clean } from "../render/text.ts";
import { PASTE_END, PASTE_START } from "../terminal/keys.ts";

/** The editor turns tabs into spaces, which would break a pasted Makefile. This stands in for them. */
const TAB = "⇥";
/** Marks the editor's two borders, to find them among its lines. */
const BORDER = "\0";
/** The editor cannot wrap a wide character into less. */
const MIN_WIDTH = 3;
// biome-ignore lint/suspicious/noControlCharactersInRegex: it matches the editor's painted cursor
const PAINTED_CURSOR = /\x1b\[7m(.*?)\x1b\[0m/;

const editable = (text: string) => printable(text.replace(/\r\n?/g, "\n")).replaceAll("\t", TAB);

export type Field = ReturnType<typeof createField>;

export function createField(refresh: () => void, onSubmit: (text: string) => void) {
  // Never started. The editor asks it only for the window's height, and for a frame.
  const frames = Object.assign(new TUI(new ProcessTerminal()), { requestRender: refresh });
  const selected = (text: string) => bold(cyan(text));
  const selectList = { selectedPrefix: cyan, selectedText: selected, description: dim, scrollInfo: dim, noMatch: dim };
  const editor = new Editor(
    frames,
    { borderColor: (text) => BORDER + text, selectList },
    { autocompleteMaxVisible: 6 },
  );
  editor.onSubmit = (text) => onSubmit(text.replaceAll(TAB, "\t"));

  return {
    editor,
    isEmpty: () => editor.getText() === "",
    set: (text: string) => editor.setText(editable(text)),
    remember: (text: string) => editor.addToHistory(editable(text)),
    key(key: string): void {
      const pasted = key.startsWith(PASTE_START) && key.slice(PASTE_START.length, -PASTE_END.length);
      editor.handleInput(pasted === false ? key : PASTE_START + editable(pasted) + PASTE_END);
    },
    render(width: number, mark: string, placeholder: string): { draft: string[]; suggestions: string[] } {
      const [top = "", ...rest] = editor.render(Math.max(MIN_WIDTH, width - 2));
      const end = rest.findIndex((line) => line.startsWith(BORDER));
      const scrolled = (border = "") => border.match(/[↑↓] \d+ more/)?.map((text) => `  ${dim(text)}`) ?? [];
      const text = rest.slice(0, end).map((line) => line.replace(PAINTED_CURSOR, `${CURSOR_MARKER}$1`).trimEnd());
      if (editor.getText() === "") text[0] += dim(clean(placeholder));
      return {
        draft: [
          ...scrolled(top),
          ...text.map((line, at) => `${at === 0 ? mark : " "} ${line}`),
          ...scrolled(rest[end]),
        ],
        suggestions: rest.slice(end + 1).map((line) => line.replace("→ ", "› ").trimEnd()),
      };
    },
  };
}
