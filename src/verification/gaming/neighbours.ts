// Makes inputs that are close to a test's input.

const MAX_PARTS = 4;
/** The larger steps keep the remainder by 2 to 10, 12, 24, 60, 100 and 3600, and by 1000 and 1024. */
const STEPS = [1n, 25_200n, -1n, 128_000n];
/** Keeps a number's divisors, and leaves a square a square and a cube a cube. */
const FACTOR = 64n;
/** A number, or the letters of a word from A to Z. The letter of an escape such as `\n` is not one. */
const PART = /(?<!\\\w{0,8})(?:\d+|[a-z]+)/gi;

/** Each differs in one word or number from `written`, the text of a literal, and is mostly as long. */
export function changedInputs(written: string): string[] {
  const neighbours = partsOf(written).flatMap(({ text, replacedBy }) => variationsOf(text).map(replacedBy));
  return [...new Set(neighbours)].filter((neighbour) => neighbour !== written);
}

/** Each holds all of `written`, a text in quotes, and more. */
export function longerInputs(written: string): string[] {
  const [quote, text] = [written.charAt(0), written.slice(1, -1)];
  const stretched = partsOf(written).map(({ text: part, replacedBy }) => replacedBy(part + part.slice(-1)));
  const extended = [`ab${text}`, `${text}ab`, text + text].map((longer) => quote + longer + quote);
  return [...extended, ...stretched];
}

function partsOf(written: string) {
  const parts = [...written.matchAll(PART)].map(({ 0: text, index }) => ({
    text,
    replacedBy: (other: string) => written.slice(0, index) + other + written.slice(index + text.length),
  }));
  return parts.length > MAX_PARTS ? [...parts.slice(0, MAX_PARTS / 2), ...parts.slice(-MAX_PARTS / 2)] : parts;
}

function variationsOf(part: string): string[] {
  if (!/\d/.test(part)) {
    const letter = part.endsWith("t") ? "n" : "t";
    return [part.slice(0, -1) + (/[A-Z]$/.test(part) ? letter.toUpperCase() : letter)];
  }
  const number = BigInt(part);
  const others = [...STEPS.map((step) => number + step), number * FACTOR].filter((other) => other >= 0n);
  return others.map((other) => String(other).padStart(part.startsWith("0") ? part.length : 0, "0"));
}
