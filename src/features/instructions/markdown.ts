// What an instruction file's Markdown means: comments are dropped, and `@path` outside code is an import.

const FENCE = /^[ \t]*(`{3,}|~{3,})(.*)$/;
const CODE_OR_COMMENT = /(?<!`)(`+)(?!`)[^\n]*?(?<!`)\1(?!`)|<!--/g;
const IMPORT = /(?<=^|\s)@((?:\\ |\S)+)/g;

export interface InstructionText {
  /** The text without its HTML comments. Code is left exactly as written. */
  text: string;
  /** The paths after each `@`, as written. */
  imports: string[];
}

export function readInstructionText(markdown: string): InstructionText {
  let text = "";
  let prose = "";
  let fence: string | undefined;
  const lastCommentEnd = markdown.lastIndexOf("-->");
  for (let at = 0, end = 0; at < markdown.length; ) {
    if (at >= end) end = markdown.indexOf("\n", at) + 1 || markdown.length;
    const line = markdown.slice(at, end);
    const [, mark, rest = ""] = FENCE.exec(line.trimEnd()) ?? [];
    if (fence || (mark && !rest.includes("`"))) {
      if (!fence) fence = mark;
      else if (mark?.startsWith(fence) && !rest) fence = undefined;
      text += line;
      at = end;
      continue;
    }
    const opening = commentIn(line);
    // A comment that never closes is kept, or it would take the rest of the file with it.
    const hasComment = opening !== undefined && at + opening + 4 <= lastCommentEnd;
    const kept = hasComment ? line.slice(0, opening) : line;
    text += kept;
    prose += kept.replace(CODE_OR_COMMENT, " ");
    at = hasComment ? markdown.indexOf("-->", at + opening + 4) + 3 : end;
  }
  const imports = [...prose.matchAll(IMPORT)].map(([, path = ""]) => path.replaceAll("\\ ", " "));
  return { text: text.trim(), imports };
}

function commentIn(line: string): number | undefined {
  for (const { 0: match, index } of line.matchAll(CODE_OR_COMMENT)) if (match === "<!--") return index;
  return undefined;
}

/** A rule's `paths`: a list, or a string with commas outside braces. */
export function readGlobs(paths: unknown): string[] {
  return [paths]
    .flat()
    .flatMap((entry) => (typeof entry === "string" ? (entry.match(/(?:\{[^{}]*\}|[^,])+/g) ?? []) : []))
    .map((glob) => glob.trim().replace(/^(["'])(.*)\1$/, "$2"))
    .filter(Boolean);
}
