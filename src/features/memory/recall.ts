import { estimateTokens, headWithin } from "../../core/model/tokens.ts";
import type { Note } from "./notes.ts";
import { relevant } from "./relevance.ts";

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
