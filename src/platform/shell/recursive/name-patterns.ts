import type { Word } from "../parse/words.ts";

/**
 * Whether a pattern given to a program such as grep or find matches a text, as in fnmatch(3): `*` also matches a slash
 * and a leading dot, and braces are plain text. Undefined if that cannot be told, as for a variable. The model writes
 * the pattern, so it is not compiled to a regular expression, which could backtrack for minutes.
 */
export function fitsPattern({ text: pattern, computed }: Word, text: string): boolean | undefined {
  if (computed || /\\|\[[:.=]|\[[!^]?\]/.test(pattern)) return undefined;
  const tokens = pattern.match(/\[[^\]]+\]|./gsu) ?? [];
  const letters = [...text];
  let token = 0;
  let letter = 0;
  let lastStar: { token: number; letter: number } | undefined;
  while (letter < letters.length) {
    if (tokens[token] === "*") {
      lastStar = { token: ++token, letter };
    } else if (fitsLetter(tokens[token], letters[letter] ?? "")) {
      token++;
      letter++;
    } else if (lastStar) {
      token = lastStar.token;
      letter = ++lastStar.letter;
    } else {
      return false;
    }
  }
  return tokens.slice(token).every((rest) => rest === "*");
}

function fitsLetter(token: string | undefined, letter: string): boolean {
  const [, negation, set] = /^\[([!^]?)(.+)\]$/su.exec(token ?? "") ?? [];
  if (set === undefined) return token === "?" || token === letter;
  const ranges = [...set.matchAll(/(.)(?:-(.))?/gsu)];
  return ranges.some(([, from = "", to = from]) => from <= letter && letter <= to) !== Boolean(negation);
}
