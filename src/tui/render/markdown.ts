import { Markdown, type MarkdownTheme } from "@earendil-works/pi-tui";
import { blue, bold, cyan, dim, italic, plain, struck, underline } from "./style.ts";
import { clean, indent, wrap } from "./text.ts";

/** Lays Markdown out, two cells in from the edge. */
export type Prose = (text: string, width: number) => string[];

/** Longer lines are hard to read, however wide the window is. */
const MAX_WIDTH = 120;

/**
 * CommonMark sees no emphasis in `**(a)**은`, where punctuation is on one side of the marks and a letter on the other.
 * Korean, Chinese and Japanese put no space there, so a joiner stands between marks and punctuation while it parses.
 */
const CJK = String.raw`[\p{sc=Hangul}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]`;
const PUNCTUATION = String.raw`(?!\*)[\p{P}\p{S}]`;
const TIGHT = `(?=\\*\\*${CJK})(?<=${PUNCTUATION})|(?<=${CJK}\\*\\*)(?=${PUNCTUATION})`;
const JOINER = "\u2060";

const THEME: MarkdownTheme = {
  bold,
  italic,
  underline,
  strikethrough: struck,
  heading: plain,
  code: cyan,
  link: blue,
  linkUrl: dim,
  codeBlock: plain,
  codeBlockBorder: dim,
  codeBlockIndent: "",
  quote: plain,
  quoteBorder: dim,
  hr: dim,
  listBullet: dim,
};

export function createProse(): { prose: Prose; loadHighlighter(): Promise<void> } {
  const theme = { ...THEME };
  return {
    prose(text, width) {
      const room = Math.max(4, Math.min(width, MAX_WIDTH) - 2);
      try {
        const source = text.includes("**") ? clean(text).replace(new RegExp(TIGHT, "gu"), JOINER) : clean(text);
        const lines = new Markdown(source, 0, 0, theme).render(room);
        return indent(lines.map((line) => line.replaceAll(JOINER, "").trimEnd()));
      } catch {
        // Nesting thousands deep overflows the parser's stack. The words still matter.
        return indent(wrap(clean(text), room));
      }
    },
    async loadHighlighter() {
      theme.highlightCode = (await import("./highlight.ts")).highlight;
    },
  };
}
