import { estimateTokens, headWithin } from "../../core/model/tokens.ts";
import type { Note } from "./notes.ts";

const MAX_NOTES = 5;
/** The notes' and the index's budgets, as a share of the window and in tokens. */
const NOTES = { share: 0.03, tokens: 3_000 };
const INDEX = { share: 0.05, tokens: 7_000 };
const INDEX_LINES = 200;
const MIN_EXCERPT_TOKENS = 100;

export interface Recalled {
  note: Note;
  /** The note as the model reads it. */
  text: string;
}

/**
 * The notes that match a query and are not yet `known`, within a budget that suits the window.
 * The `pinned` ones need not match.
 */
export function recall(
  notes: Note[],
  query: string,
  window: number,
  known: (note: Note) => boolean,
  pinned: (note: Note) => boolean = () => false,
): Recalled[] {
  let room = Math.min(NOTES.tokens, window * NOTES.share);
  const recalled: Recalled[] = [];
  for (const note of new Set([...relevant(notes, query).slice(0, MAX_NOTES), ...notes.filter(pinned)])) {
    if (known(note) || room < MIN_EXCERPT_TOKENS) continue;
    const text = excerpt(note, note.text, room);
    room -= estimateTokens(text);
    recalled.push({ note, text });
  }
  return recalled;
}

/** Claude Code's index, MEMORY.md, is shown for every prompt, as Claude Code shows it. */
export function recallIndex(note: Note, window: number): Recalled {
  const start = note.text.split("\n", INDEX_LINES).join("\n");
  return { note, text: excerpt(note, start, Math.min(INDEX.tokens, window * INDEX.share)) };
}

function excerpt(note: Note, start: string, maxTokens: number): string {
  const text = headWithin(start, maxTokens);
  return `## ${note.name}\n${text}${text === note.text ? "" : `\n[The rest is in ${note.path}]`}`;
}

// BM25 ranking over word stems, so that a prompt finds a note in any script.

const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
/** A note that scores below this share of the best one matched by accident. */
const CUTOFF = 0.3;
/** A pasted log must not make recall slow. */
const MAX_QUERY_CHARS = 8_000;

const COMMON_WORD =
  /^(a|about|after|all|also|an|and|any|are|as|at|be|before|but|by|can|could|did|do|does|for|from|get|had|has|have|how|i|if|in|into|is|it|its|just|let|make|me|my|no|not|now|of|on|or|our|please|s|should|so|t|than|that|the|their|them|then|there|these|they|this|to|up|us|use|was|we|were|what|when|where|which|who|why|will|with|would|you|your)$/;
const COMMON_KOREAN =
  /^(이|그|저|것|거|수|좀|때|등|및|안|더|잘|왜|뭐|해|하|한|할|있|없|이거|그거|우리|어떻게|그리고|하지만|주세요|해줘|줘)$/;
/** Particles, and the endings of the verbs that make a noun a predicate. */
const KOREAN_ENDING =
  /(?<=.)(들?(에서|에게|으로|부터|까지|처럼|보다|이나|이랑|[은는이가을를에의와과로도만랑])[은는도만의]?|[합입됩습]니다|(해|해 ?주|하)?세요|해(줘|요|서|야)?|하[고는면지기게여자]|[한된했이]다|[한할])$/;
/** Hangul, then the scripts that leave no spaces between words, then everything else. */
const RUN =
  /(\p{sc=Hangul}+)|([\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+)|(?:(?![\p{sc=Hangul}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{M}\p{N}])+/gu;

/** The notes that match a query, best first. */
export function relevant(notes: readonly Note[], query: string): Note[] {
  const wanted = new Set(termsOf(query.slice(0, MAX_QUERY_CHARS)));
  const documents = notes.map((note) => {
    const terms = termsOf(`${note.name} ${note.text}`);
    return { note, length: terms.length, hits: terms.filter((term) => wanted.has(term)), score: 0 };
  });
  const meanLength = documents.reduce((sum, { length }) => sum + length, 0) / documents.length;
  for (const term of new Set(documents.flatMap(({ hits }) => hits))) {
    const matching = documents.filter(({ hits }) => hits.includes(term));
    const idf = Math.log(1 + (documents.length - matching.length + 0.5) / (matching.length + 0.5));
    for (const document of matching) {
      const times = document.hits.filter((hit) => hit === term).length;
      const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * document.length) / meanLength);
      document.score += (idf * times) / (times + damping);
    }
  }
  const ranked = documents.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  return ranked.filter(({ score }) => score >= CUTOFF * (ranked[0]?.score ?? 0)).map(({ note }) => note);
}

function termsOf(text: string): string[] {
  const clean = text.normalize("NFKC").toLowerCase();
  return [...clean.matchAll(RUN)].flatMap(([run, korean, unspaced]) => {
    if (korean) return koreanTerms(run);
    if (unspaced) return unspacedTerms(run);
    return COMMON_WORD.test(run) ? [] : [stemOf(run)];
  });
}

/** Pairs of syllables match within compounds. What looks like a particle may be a syllable of the noun, as in 속도. */
function koreanTerms(word: string): string[] {
  const stem = word.replace(KOREAN_ENDING, "");
  // A particle stands alone after a word in another script.
  const isEnding = `_${word}`.replace(KOREAN_ENDING, "") === "_";
  if (isEnding || COMMON_KOREAN.test(word) || COMMON_KOREAN.test(stem)) return [];
  return stem.length > 1 ? pairsOf(stem) : [...new Set([stem, word.slice(0, 2)])];
}

/** Hiragana mostly spells grammar, so it is treated as a separator. */
function unspacedTerms(run: string): string[] {
  return run.split(/[\p{sc=Hiragana}\p{P}]+/u).flatMap(pairsOf);
}

function pairsOf(text: string): string[] {
  const letters = text.match(/\P{M}\p{M}*/gu) ?? [];
  return letters.length < 2 ? letters : letters.slice(1).map((letter, at) => letters[at] + letter);
}

/** English loses its endings. In any language, the first letters of a long word stand for all its forms. */
function stemOf(word: string): string {
  if (/\d/.test(word)) return word;
  if (!/^[a-z]+$/.test(word)) return word.slice(0, 5);
  return word
    .replace(/(?<=...)(ing|ed|es|(?<!s)s|e)$/, "")
    .replace(/(?<=..)(.)\1$/, "$1")
    .slice(0, 6);
}
