// Quotes untrusted Markdown. It is parsed, and written anew with only paragraphs, lists, quotes, tables, emphasis and
// code. All else becomes plain text, so safety does not depend on a forge parsing the original as we do.
import { runInNewContext } from "node:vm";
import { Marked, type MarkedToken, type Token, type Tokens } from "marked";
import { wordList } from "../../../core/util/text.ts";
import { codeBlock, codeSpan, GAP, prose, visible } from "./literal.ts";

/** Forges draw some other languages, such as `mermaid` and `math`, in place of showing them. */
const LANGUAGES = wordList(`
  bash c console cpp csharp css dart diff go html java javascript js json jsx kotlin php py python rb ruby rust sh shell
  sql swift toml ts tsx typescript xml yaml yml`);

/** Parsers give up on deep nesting, each in its own way. */
const MAX_DEPTH = 6;
const MAX_PARSE_MS = 2000;
const MAX_LIST_START = 1_000_000;
const STARTS_BLOCK = /^(?:[-+=:>#[]|\d+[.)](?:\s|$)|~~~|\*+(?:\s|$))/;
const EMPHASIS = { em: "*", strong: "**", del: "~~" };
const ALIGNMENT = { left: ":--", center: ":-:", right: "--:" };

const asText = () => undefined;
const parser = new Marked({ tokenizer: { html: asText, tag: asText, def: asText } });

/** One block quote, which starts with `caption`. */
export function quoted(caption: string, markdown: string): string {
  return inQuote(`${caption}\n\n${rewritten(visible(markdown))}`);
}

/** A text can be made to keep the parser busy for minutes, or to overflow its stack. Such a text is shown as code. */
function rewritten(text: string): string {
  try {
    return runInNewContext("rewrite()", { rewrite: () => blocks(parser.lexer(text), 0) }, { timeout: MAX_PARSE_MS });
  } catch {
    return codeBlock(text);
  }
}

const inQuote = (text: string) => `> ${text.replaceAll("\n", "\n> ")}`;

function blocks(tokens: Token[], depth: number): string {
  const written = (tokens as MarkedToken[]).map((token) => block(token, depth));
  return written.filter(Boolean).join("\n\n") || GAP;
}

function block(token: MarkedToken, depth: number): string {
  if (token.type === "space") return "";
  if (depth > MAX_DEPTH) return codeBlock(token.raw);
  switch (token.type) {
    case "paragraph":
    case "text":
      return paragraph(inline(token.tokens ?? [token]));
    // Headings are Gaffer's alone.
    case "heading":
      return token.text && paragraph(`**${inline(token.tokens)}**`);
    case "code":
      return codeBlock(
        token.text,
        LANGUAGES.find((name) => name === token.lang?.toLowerCase()),
      );
    case "blockquote":
      return inQuote(blocks(token.tokens, depth + 1));
    case "list":
      return list(token, depth + 1);
    case "table":
      return hasSurplusCells(token) ? codeBlock(token.raw.trim()) : table(token);
    case "hr":
      return "___";
    default:
      return codeBlock(token.raw);
  }
}

function paragraph(text: string): string {
  const lines = text.split("\n").flatMap((line) => line.trim() || []);
  return lines.map((line) => (STARTS_BLOCK.test(line) ? GAP + line : line)).join("\n");
}

function list({ items, ordered, start }: Tokens.List, depth: number): string {
  const first = Math.min(Number(start), MAX_LIST_START);
  const written = items.map(({ tokens, task, checked }, index) => {
    const marker = ordered ? `${first + index}. ` : "- ";
    const content = blocks(tokens, depth);
    // A click on a real check box would edit the description.
    const box = task ? `${checked ? "☑" : "☐"}${tokens[0]?.type === "text" ? " " : "\n\n"}` : "";
    return marker + (box + content).replaceAll("\n", `\n${" ".repeat(marker.length)}`);
  });
  return written.join("\n");
}

/** A table drops the cells that have no column. */
function hasSurplusCells({ raw, header }: Tokens.Table): boolean {
  const rows = raw.replace(/\\./g, "x").split("\n");
  return rows.some((row) => row.replace(/^\s*\||\|\s*$/g, "").split("|").length > header.length);
}

function table({ header, align, rows }: Tokens.Table): string {
  const line = (cells: string[]) => `| ${cells.join(" | ")} |`;
  const row = (cells: Tokens.TableCell[]) => line(cells.map(({ tokens }) => inline(tokens, codeInCell)));
  return [row(header), line(align.map((side) => (side ? ALIGNMENT[side] : "---"))), ...rows.map(row)].join("\n");
}

/** A bar ends a cell even inside code. Parsers disagree on a bar that follows two backslashes. */
function codeInCell(text: string): string {
  return codeSpan(text).replaceAll("\\|", `\\${GAP}|`).replaceAll("|", "\\|");
}

function inline(tokens: Token[], code = codeSpan): string {
  let written = "";
  // Neighbouring texts are escaped together, since a pattern can span them.
  let text = "";
  for (const token of tokens as MarkedToken[]) {
    const markup = span(token, code);
    if (markup === undefined) {
      text += token.type === "escape" ? token.text : token.raw;
      continue;
    }
    written += prose(text);
    // Two runs of backticks that touch would be read as one.
    written += written.endsWith("`") && markup.startsWith("`") ? GAP + markup : markup;
    text = "";
  }
  return written + prose(text);
}

/** Undefined for plain text. */
function span(token: MarkedToken, code: typeof codeSpan): string | undefined {
  switch (token.type) {
    case "em":
    case "strong":
    case "del":
      return EMPHASIS[token.type] + inline(token.tokens, code) + EMPHASIS[token.type];
    case "codespan":
      return code(token.text);
    case "br":
      return "\n";
    // A link could lead to an issue by any number of spellings, so its address is only shown.
    case "link":
      if (!token.raw.startsWith("[")) return code(token.text);
      return `${GAP}${inline(token.tokens, code)} (${code([token.href, token.title ?? ""].join(" "))})`;
    case "image":
      return code(token.raw);
    default:
      return undefined;
  }
}
