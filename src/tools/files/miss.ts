// Why an Edit's old_string is not in the file, and what is there instead.
import { clip, head } from "../../core/util/text.ts";
import { afterLines, lineNumberAt, lineStart } from "./lines.ts";

const MAX_QUOTED_CHARS = 4000;

/** Both texts have LF line ends. */
export function explainMiss(view: string, wanted: string): string {
  const miss = "old_string is not in the file.";
  if (/^\d+→/.test(wanted)) return `${miss} Leave out the line prefixes that Read adds.`;
  const sought = wanted.trim().split("\n");
  const linesAt = (start: number) =>
    view.slice(start, afterLines(view, start, sought.length)).split("\n", sought.length);
  const show = (start: number) => {
    const first = lineNumberAt(view, start);
    const numbered = linesAt(start).map((line, index) => `${first + index}→${line}`);
    return clip(numbered.join("\n"), MAX_QUOTED_CHARS);
  };
  const isLooselyAt = (start: number) => {
    let from = start;
    return sought.every((line) => {
      const real = view.slice(from, afterLines(view, from, 1));
      from += real.length;
      return real.trim() === line.trim();
    });
  };

  let only: number | undefined;
  let candidates = 0;
  for (const start of startsOfLine(view, sought[0]?.trim() ?? "")) {
    if (isLooselyAt(start)) {
      return `${miss} Only indentation or trailing space differs (mind tabs). The real lines are:\n${show(start)}`;
    }
    only = candidates++ === 0 ? start : undefined;
  }
  const lead = miss + oddCharacter(view, wanted);
  if (only === undefined) return `${lead} Read the file and copy the text exactly.`;
  return `${lead} Its first line is there, and goes on like this:\n${show(only)}`;
}

/** Where the lines start that are `line`, apart from the space around it. */
function* startsOfLine(view: string, line: string): Generator<number> {
  for (let at = line ? view.indexOf(line) : -1; at >= 0; ) {
    const start = lineStart(view, at);
    const end = afterLines(view, at, 1);
    if (view.slice(start, end).trim() === line) yield start;
    at = view.indexOf(line, end);
  }
}

/** Names the first difference, if the text before it is in one place only and either character is beyond ASCII. */
function oddCharacter(view: string, wanted: string): string {
  let found = 0;
  for (let missing = wanted.length; missing - found > 1; ) {
    const middle = Math.floor((found + missing) / 2);
    if (view.includes(wanted.slice(0, middle))) found = middle;
    else missing = middle;
  }
  const start = head(wanted, found);
  const at = view.indexOf(start);
  if (start.trim() === "" || at !== view.lastIndexOf(start)) return "";
  const [real] = view.slice(at + start.length);
  const [typed] = wanted.slice(start.length);
  if (!real || !typed || /^\p{ASCII}*$/u.test(real + typed)) return "";
  const line = lineNumberAt(view, at + start.length);
  return ` In line ${line} the file has ${nameOfCharacter(real)} for your ${nameOfCharacter(typed)}.`;
}

/** Such as `"’" (U+2019)`. */
export function nameOfCharacter(character: string): string {
  const codes = [...head(character, 8)].map((one) => one.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0"));
  return `${JSON.stringify(head(character, 8))} (U+${codes.join(" U+")})`;
}
