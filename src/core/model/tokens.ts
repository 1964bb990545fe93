import { head } from "../util/text.ts";

/** In twenty-eighths of a token, so that the sum stays a whole number. */
const WEIGHT = { token: 28, ascii: 8, alphabet: 14, wide: 35, digitEdge: 22 };

/**
 * A cautious guess at a text's tokens. Hangul, Han and kana take more than a token a character, not
 * a quarter. Tokenizers also split wherever digits begin or end, so hashes and tables take many tokens.
 */
export function estimateTokens(text: string): number {
  let weight = 0;
  let inNumber = false;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const digit = code >= 0x30 && code <= 0x39;
    if (code >= 0x80) weight += code >= 0x800 ? WEIGHT.wide : WEIGHT.alphabet;
    else weight += digit === inNumber ? WEIGHT.ascii : WEIGHT.ascii + WEIGHT.digitEdge;
    inNumber = digit;
  }
  return Math.ceil(weight / WEIGHT.token);
}

/** The start of the text, cut to at most `tokens`. */
export function headWithin(text: string, tokens: number): string {
  let start = text;
  while (start && estimateTokens(start) > tokens) start = head(start, Math.floor(start.length * 0.9));
  return start;
}

/** The largest cap on each size that brings their sum within the budget. Small ones stay whole. */
export function fairCap(sizes: readonly number[], budget: number): number {
  let left = budget;
  for (const [at, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - at));
    if (size > share) return Math.max(0, share);
    left -= size;
  }
  return Infinity;
}
