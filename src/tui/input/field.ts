// pi-tui's editor, drawn with a prompt mark and the terminal's own cursor in place of its frame and painted one.
import { CURSOR_MARKER, Editor, matchesKey, ProcessTerminal, TUI } from "@earendil-works/pi-tui";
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

/** A file's mention, and the space that completion puts after it. */
const COMPLETED_FILE = /(^|\s)@("[^"]*"|\S*[^\s/]) $/;
const LINE_RANGE = /^(#L|:)\d[\dLC:-]*$/i;
const BACKSPACE = "\x7f";

const editable = (text: string) => printable(text.replace(/\r\n?/g, "\n")).replaceAll("\t", TAB);

/** Undefined for a key that is no paste. */
export function pastedText(key: string): string | undefined {
  return key.startsWith(PASTE_START) ? key.slice(PASTE_START.length, -PASTE_END.length) : undefined;
}

/** The lines above the rule, and those that replace the status line. */
export interface FieldLines {
  draft: string[];
  suggestions: string[];
}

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
  const history: string[] = [];
  let cover: ((width: number) => FieldLines) | undefined;

  let mayHaveCompleted = false;
  /** The line up to the cursor, as the last completion of a file left it. */
  let completed: string | undefined;

  function beforeCursor(): string {
    const { line, col } = editor.getCursor();
    return editor.getLines()[line]?.slice(0, col) ?? "";
  }

  /** A range belongs to the name before it. Left after completion's space, it would attach the whole file. */
  function joinRange(): void {
    if (completed === undefined) return;
    const line = beforeCursor();
    const range = line.slice(completed.length);
    if (!line.startsWith(completed)) completed = undefined;
    else if (LINE_RANGE.test(range)) {
      completed = undefined;
      for (const _ of ` ${range}`) editor.handleInput(BACKSPACE);
      editor.insertTextAtCursor(range);
    }
  }

  /** Enter takes the suggestion. If that adds nothing to what was typed, the user meant to send. */
  function completeOrSend(enter: string): void {
    const typed = editor.getText().trimEnd();
    editor.handleInput(enter);
    if (editor.getText().trimEnd() === typed) editor.handleInput(enter);
  }

  return {
    editor,
    /** All that was remembered, oldest first. */
    history: history as readonly string[],
    /** The draft as it would be sent, with long pastes unfolded. */
    text: () => editor.getExpandedText().replaceAll(TAB, "\t"),
    beforeCursor,
    isEmpty: () => editor.getText() === "",
    set: (text: string) => editor.setText(editable(text)),
    remember(text: string): void {
      if (text.trim() === "") return;
      history.push(text);
      editor.addToHistory(editable(text));
    },
    key(key: string): void {
      // Completion can end after its key has been handled, so its result is read at the next one.
      if (mayHaveCompleted && COMPLETED_FILE.test(beforeCursor())) completed = beforeCursor();
      mayHaveCompleted = matchesKey(key, "tab") || matchesKey(key, "enter");
      const pasted = pastedText(key);
      if (pasted !== undefined) editor.handleInput(PASTE_START + editable(pasted) + PASTE_END);
      else if (editor.isShowingAutocomplete() && matchesKey(key, "enter")) completeOrSend(key);
      else editor.handleInput(key);
      joinRange();
    },
    /** Shows something else in the draft's place, until it is called with nothing. */
    coverWith(render?: typeof cover): void {
      cover = render;
    },
    render(width: number, mark: string, placeholder: string): FieldLines {
      if (cover) return cover(width);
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
