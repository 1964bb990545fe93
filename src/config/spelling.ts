/** Whether one key is probably a misspelling of the other. */
export function isMisspelling(written: string, meant: string): boolean {
  return isOneTypoApart(stem(written), stem(meant));
}

/** Without case, separators, doubled letters and a plural's s, which are what people get wrong most. */
function stem(key: string): string {
  return key.toLowerCase().replace(/[-_\s]|(.)(?=\1)|s$/g, "");
}

/** Whether the words are at most one added, missing or wrong letter, or one swap, apart. */
function isOneTypoApart(one: string, other: string): boolean {
  const shortened = (word: string) => [word, ...[...word].map((_, at) => word.slice(0, at) + word.slice(at + 1))];
  return Math.abs(one.length - other.length) <= 1 && shortened(one).some((word) => shortened(other).includes(word));
}
