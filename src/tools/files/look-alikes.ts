// Text that a model copied by eye: with other quotes, spaces or dashes than the file has, or in another Unicode form.
import { diffArrays } from "diff";
import { listOf } from "../../core/util/text.ts";
import { lineNumberAt, mapChunks, occurrences, toLf } from "./lines.ts";
import { nameOfCharacter } from "./miss.ts";
import type { Replacement } from "./replace.ts";

const LOOK_ALIKES: [plain: string, others: RegExp][] = [
  ["'", /[\u2018-\u201b\u2032\u02bc]/],
  ['"', /[\u201c-\u201f\u2033]/],
  [" ", /[\u00a0\u2000-\u200a\u202f\u205f\u3000]/],
  ["-", /[\u2010-\u2015\u2212]/],
  ["", /[\u00ad\u200b\u200e\u200f\u2060\ufeff]/],
];
/** What a reader takes for one character: with its accents, the rest of its Hangul syllable, and what is invisible. */
const CHARACTER = /\n|[^\n](?:\p{M}|[\u1160-\u11ff\u00ad\u200b\u200e\u200f\u2060\ufeff])*/gu;
const MAX_DIFF_WORDS = 1000;
const MAX_NAMED = 5;

export interface Repair {
  request: Replacement;
  /** Names the characters that differed. */
  difference: string;
}

/**
 * The request in the text's own characters. Undefined if it needs no repair, or if nothing looks like old_string.
 * Throws if the repair would be a guess.
 */
export function repairLookAlikes(text: string, request: Replacement): Repair | undefined {
  const view = toLf(text);
  const typed = toLf(request.old_string);
  if (view.includes(typed)) return undefined;
  let first: Match | undefined;
  for (const match of matchesOf(view, typed)) {
    if (first && (!request.replace_all || match.text !== first.text)) throw ambiguity(view, typed, [first, match]);
    first ??= match;
  }
  if (!first) return undefined;

  const difference = differenceBetween(first.text, typed);
  const new_string = inCharactersOf(first.text, typed, toLf(request.new_string));
  if (new_string === first.text) {
    throw new Error(`Nothing would change. To replace a character, put it in old_string: ${difference}.`);
  }
  return { request: { old_string: first.text, new_string, replace_all: request.replace_all }, difference };
}

interface Match {
  at: number;
  text: string;
}

const charactersOf = (text: string): string[] => text.match(CHARACTER) ?? [];

/** Texts that look alike have the same plain form. */
function plainForm(text: string): string {
  return LOOK_ALIKES.reduce((rest, [plain, others]) => rest.split(others).join(plain), text).normalize("NFD");
}

/** Only whole characters match, so that `cafe` is not found in `café`. */
function* matchesOf(text: string, typed: string): Generator<Match> {
  const plain = mapChunks(text, plainForm);
  const wanted = plainForm(typed);
  if (wanted === "") return;
  const { length } = charactersOf(typed);
  const next = new RegExp(CHARACTER, "uy");
  const take = (from: number, characters: number) => {
    next.lastIndex = from;
    let taken = "";
    for (let left = characters; left > 0 && from + taken.length < text.length; left--) taken += next.exec(text)?.[0];
    return taken;
  };

  // These two offsets are the same place, in the text and in its plain form.
  let at = 0;
  let plainAt = 0;
  let lineEnd = plain.indexOf("\n");
  for (const start of occurrences(plain, wanted, 1)) {
    for (; lineEnd >= 0 && lineEnd < start; lineEnd = plain.indexOf("\n", plainAt)) {
      at = text.indexOf("\n", at) + 1;
      plainAt = lineEnd + 1;
    }
    while (plainAt < start && at < text.length) {
      const character = take(at, 1);
      at += character.length;
      plainAt += character.length === 1 && character < "\x80" ? 1 : plainForm(character).length;
    }
    const found = take(at, length);
    if (plainAt === start && plainForm(found) === wanted) yield { at, text: found };
  }
}

function ambiguity(view: string, typed: string, matches: Match[]): Error {
  const places = matches.map(({ at, text }) => `In line ${lineNumberAt(view, at)} ${differenceBetween(text, typed)}.`);
  return new Error(
    `old_string is not in the file, and more than one place looks like it. ${places.join(" ")} ` +
      "Use the file's characters, or add surrounding lines to pick one place.",
  );
}

function differenceBetween(real: string, typed: string): string {
  const typedCharacters = charactersOf(typed);
  const pairs = charactersOf(real).flatMap((character, at) => {
    const other = typedCharacters[at] ?? "";
    return character === other ? [] : `${nameOfCharacter(character)} for your ${nameOfCharacter(other)}`;
  });
  return `the file has ${listOf([...new Set(pairs)], MAX_NAMED)}`;
}

/** `replacement`, in which all that it keeps of `typed` is spelled as in `real`. What is new stays as it was written. */
function inCharactersOf(real: string, typed: string, replacement: string): string {
  const kept = replacement.indexOf(typed);
  if (kept >= 0) return replacement.slice(0, kept) + real + replacement.slice(kept + typed.length);

  const changes = diffArrays(wordsOf(typed), wordsOf(replacement), { maxEditLength: MAX_DIFF_WORDS });
  if (!changes) throw new Error(`old_string is not in the file: ${differenceBetween(real, typed)}.`);
  const realCharacters = charactersOf(real);
  let result = "";
  for (const { added, removed, value } of changes) {
    const text = value.join("");
    const own = added ? text : realCharacters.splice(0, charactersOf(text).length).join("");
    if (!removed) result += own;
  }
  return result;
}

/** Runs of letters and digits, and each other character alone. */
function wordsOf(text: string): string[] {
  const isLetter = (part = "") => /^[\p{L}\p{N}]/u.test(part);
  const words: string[] = [];
  for (const character of charactersOf(text)) {
    words.push(isLetter(character) && isLetter(words.at(-1)) ? words.pop() + character : character);
  }
  return words;
}
