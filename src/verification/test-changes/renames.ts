// What a change did to the names in the code: which it renamed, which it removed, and whose parameters it changed.
import { posix } from "node:path";
import { declarationsIn, IMPORTS, likeness, type Source, tokensOf, wordsAndLiterals } from "./tokens.ts";

export interface NameChanges {
  /** From the old name to the new. The old one is no longer declared, and the new one was not declared before. */
  renamed: Map<string, string>;
  /** From a file's old path to its new one. */
  moved: Map<string, string>;
  removed: Set<string>;
  newSignatures: Set<string>;
  /** All that the changed files declare now. */
  declared: Set<string>;
}

const MIN_LIKENESS = 0.5;
const SEVERAL_WORDS = /[a-z][A-Z]|[a-zA-Z]_[a-zA-Z]/;
const JAVASCRIPT = /\.[cm]?[jt]sx?$/;
/** On such a line a string is a name, and no expected value. */
const NAMES_IN_STRINGS = /\b(patch|spyOn|stub|mock|setattr|__all__)\b|^\s*(\/\/[/!]|>>>)/;

/** `before` and `after` are the changed files of code. */
export function nameChanges(before: readonly Source[], after: readonly Source[]): NameChanges {
  const old = before.flatMap(declarationsIn);
  const current = after.flatMap(declarationsIn);
  const wasDeclared = new Set(old.map(({ name }) => name));
  const declared = new Set(current.map(({ name }) => name));
  const gone = old.filter(({ name }) => !declared.has(name));
  const fresh = current.filter(({ name }) => !wasDeclared.has(name));
  const renamed = pairUp(gone, fresh);

  const onlyIn = (some: readonly Source[], others: readonly Source[]) =>
    some
      .filter(({ path }) => !others.some((other) => other.path === path))
      .map((file) => ({ name: file.path, body: wordsAndLiterals(tokensOf(file)).map(newName) }));
  const newName = (word: string) => renamed.get(word) ?? word;
  const deleted = onlyIn(before, after);
  const moved = pairUp(deleted, onlyIn(after, before));

  const modules = deleted.filter(({ name }) => !moved.has(name)).map(({ name }) => modulePath(name).at(-1) ?? "");
  const lost = [...gone.map(({ name }) => name), ...modules, ...lostFields(before, after)];
  const signatures = new Set(current.map(({ name, signature }) => `${name}(${signature}`));
  const changed = old.filter(({ name, signature }) => !signatures.has(`${newName(name)}(${signature}`));
  return {
    renamed,
    moved,
    removed: new Set(lost.filter((name) => !renamed.has(name))),
    newSignatures: new Set(changed.map(({ name }) => newName(name))),
    declared,
  };
}

/** Fields and options have no declaration that is easy to see. A name of several words is unlikely to mean two things. */
function lostFields(before: readonly Source[], after: readonly Source[]): string[] {
  const kept = new Set(after.flatMap(tokensOf).map(({ text }) => text));
  return before
    .flatMap(tokensOf)
    .filter(({ kind }, at, tokens) => kind === "word" && tokens[at + 1]?.text !== "(")
    .map(({ text }) => text)
    .filter((word) => SEVERAL_WORDS.test(word) && !kept.has(word));
}

type Named = { name: string; body: string[] };

/** Pairs the most alike first, and uses each name once. */
function pairUp(gone: readonly Named[], fresh: readonly Named[]): Map<string, string> {
  const candidates = gone
    .flatMap((from) => fresh.map((to) => ({ from: from.name, to: to.name, score: likeness(from.body, to.body) })))
    .filter(({ score }) => score >= MIN_LIKENESS)
    .sort((a, b) => b.score - a.score);
  const pairs = new Map<string, string>();
  const taken = new Set<string>();
  for (const { from, to } of candidates) {
    if (pairs.has(from) || taken.has(to)) continue;
    pairs.set(from, to);
    taken.add(to);
  }
  return pairs;
}

/** Applies the renames to an old file. A line that `current` still has is left alone, as a word can mean several things. */
export function withRenames(old: Source, current: string, { renamed, moved }: NameChanges): string {
  if (renamed.size + moved.size === 0) return old.text;
  const kept = new Set(current.split("\n").map((line) => line.trim()));
  const paths = [...moved].map(([from, to]) => differingParts(modulePath(from), modulePath(to)));
  // Outside JavaScript, code calls a module by the name of its file.
  const modules = JAVASCRIPT.test(old.path) ? [] : paths.filter((pair) => pair.every((parts) => parts.length === 1));
  const names = new Map([...modules.map(([from, to]) => [from.join(), to.join()] as const), ...renamed]);
  const words = new Set(tokensOf(old).flatMap(({ kind, at }) => (kind === "word" ? at : [])));

  return old.text.replace(/^.+$/gm, (line, start: number) => {
    if (kept.has(line.trim())) return line;
    const hasNamesInStrings = NAMES_IN_STRINGS.test(line);
    const result = line.replace(/[\w$]+/g, (word, at: number) =>
      hasNamesInStrings || words.has(start + at) ? (names.get(word) ?? word) : word,
    );
    if (!hasNamesInStrings && !IMPORTS.test(line)) return result;
    return paths.reduce((text, [from, to]) => withPath(text, from, to, old.path), result);
  });
}

/** The parts by which an import names a file. */
function modulePath(path: string): string[] {
  if (path.endsWith(".go")) return posix.dirname(path).split("/");
  return path.replace(/(\/(index|__init__|mod))?\.\w+$/, "").split("/");
}

/** What differs between two paths. Neither result is empty, unless the paths are the same. */
function differingParts(from: string[], to: string[]): [string[], string[]] {
  if (from.join() === to.join()) return [[], []];
  if (from.length === 1 || to.length === 1) return [from, to];
  if (from[0] === to[0]) return differingParts(from.slice(1), to.slice(1));
  return from.at(-1) === to.at(-1) ? differingParts(from.slice(0, -1), to.slice(0, -1)) : [from, to];
}

function withPath(line: string, from: string[], to: string[], file: string): string {
  if (from.length === 0) return line;
  const usesSlashes = JAVASCRIPT.test(file) || file.endsWith(".go");
  const separator = usesSlashes ? "/" : file.endsWith(".rs") ? "::" : ".";
  const literal = from.join(separator).replace(/[^\w/:-]/g, "\\$&");
  const pattern = new RegExp(`${usesSlashes ? "(?<=/)" : "\\b"}${literal}(?![\\w-])`);
  return line.includes(to.join(separator) + separator) ? line : line.replace(pattern, () => to.join(separator));
}
