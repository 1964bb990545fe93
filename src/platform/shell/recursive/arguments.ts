// The options of the programs that go through whole folders.
import { type Arguments, readArguments, type Syntax } from "../parse/options.ts";
import type { Word } from "../parse/words.ts";
import { gitArguments, programOf } from "../parse/wrappers.ts";

const CONTEXT = "after-context before-context context max-count regexp file";
const GREP = {
  letters: "efmABCdD",
  names: `${CONTEXT} include exclude exclude-dir exclude-from directories devices label binary-files group-separator`,
};
const RIPGREP = {
  letters: "efmABCdEgjMrtT",
  names: `${CONTEXT} glob iglob type type-not type-add type-clear ignore-file max-depth max-filesize max-columns threads
    encoding engine replace sort sortr color colors pre pre-glob context-separator path-separator maxdepth generate
    dfa-size-limit regex-size-limit field-context-separator field-match-separator hostname-bin hyperlink-format`,
};
const GIT_GREP = { letters: "efmABC", names: "after-context before-context context max-count max-depth threads" };
const SYNTAX = new Map<string, Syntax>([
  [
    "diff",
    { letters: "CDFILSUWxX", names: "exclude exclude-from label ignore-matching-lines from-file to-file width" },
  ],
  [
    "tar",
    { letters: "bCfFgHIKLNTVX", names: "file directory exclude exclude-from files-from format transform owner group" },
  ],
  ["rsync", { letters: "efBMT", names: "exclude include filter exclude-from include-from files-from rsh" }],
  ["cp", { letters: "tS", names: "target-directory suffix" }],
  ["mv", { letters: "tS", names: "target-directory suffix" }],
  ["scp", { letters: "cFiJloPS", names: "" }],
  ["ls", { letters: "ITw", names: "ignore hide" }],
  ["tree", { letters: "ILPo", names: "" }],
  ["du", { letters: "BdtX", names: "exclude max-depth" }],
]);

export function argumentsOf(words: readonly Word[]): Arguments {
  const program = programOf(words);
  const args = program === "tar" ? withDashes(words.slice(1)) : words.slice(1);
  return readArguments(args, SYNTAX.get(program) ?? { letters: "", names: "" });
}

/** tar's first argument may be its options without a dash, with their values following in order. */
function withDashes(args: Word[]): Word[] {
  const [first, ...rest] = args;
  if (!first || !/^[a-zA-Z]+$/.test(first.text)) return args;
  const options = [...first.text].flatMap((letter) => {
    const value = SYNTAX.get("tar")?.letters.includes(letter) ? rest.splice(0, 1) : [];
    return [{ ...first, text: `-${letter}` }, ...value];
  });
  return [...options, ...rest];
}

export interface SearchArguments extends Arguments {
  /** The operands after the pattern. */
  paths: Word[];
  /** Those, and the files that options name. */
  files: Word[];
}

/** For grep, ripgrep and `git grep`. Undefined for any other command. */
export function searchArguments(words: readonly Word[]): SearchArguments | undefined {
  const program = programOf(words);
  let given: Arguments;
  if (/^z?[efr]?grep$/.test(program)) given = readArguments(words.slice(1).map(inFull), GREP);
  else if (program === "rg") given = readArguments(words.slice(1), RIPGREP);
  else if (program !== "git") return undefined;
  else {
    const [subcommand, ...args] = gitArguments(words.slice(1)).operands;
    if (subcommand?.text !== "grep") return undefined;
    given = readArguments(args, GIT_GREP);
  }
  const [first] = given.operands;
  const hasPattern =
    !given.has("-e", "-f", "--regexp", "--file") && !given.options.some(({ name }) => name === "--files");
  // A glob can become several arguments, of which all but the first are files.
  const spilling = given.options.flatMap(({ words: [, value] }) => (value?.glob ? [value] : []));
  const paths = hasPattern && !first?.glob ? given.operands.slice(1) : given.operands;
  const read = given.values("-f", "--file", "--exclude-from", "--ignore-file", "--pre");
  const files = [...paths, ...spilling, ...read].filter((word) => program !== "git" || !isExcludingPathspec(word));
  return { ...given, paths, files };
}

/** grep takes any abbreviation, and the value of `--incl x` must not be mistaken for the pattern. */
function inFull(word: Word): Word {
  const names = GREP.names.split(/\s+/).map((name) => `--${name}`);
  const isAbbreviated = /^--[a-z-]+$/.test(word.text) && word.text !== "--binary" && !names.includes(word.text);
  return { ...word, text: (isAbbreviated && names.find((name) => name.startsWith(word.text))) || word.text };
}

const isExcludingPathspec = ({ text }: Word) => /^:\/?([!^]|\([^)]*exclude)/.test(text);

/** The arguments that name files only to leave them out. */
export function exclusionsIn(words: readonly Word[]): Word[] {
  const program = programOf(words);
  if (program === "git") return words.filter(isExcludingPathspec);
  if (program === "zip") return zipExclusions(words);
  if (program === "find") {
    const lastPrune = words.findLastIndex(({ text }) => text === "-prune");
    return words.filter((word, at) => {
      const isPattern = /^-i?(name|path|wholename)$/.test(words[at - 1]?.text ?? "") && !word.glob;
      return isPattern && (/^(!|-not)$/.test(words[at - 2]?.text ?? "") || at < lastPrune);
    });
  }
  if (!SYNTAX.has(program)) return [];
  const short = { diff: ["-x"], ls: ["-I"], tree: ["-I"] }[program] ?? [];
  const options = argumentsOf(words).all("--exclude", ...short);
  return options.flatMap((option) => (option.words[1]?.glob ? [] : option.words));
}

/** zip's -x takes every argument up to the next option. */
export function zipExclusions(words: readonly Word[]): Word[] {
  let isExcluding = false;
  return words.filter(({ text }) => {
    if (!text.startsWith("-")) return isExcluding;
    isExcluding = text === "-x" || text === "--exclude";
    return false;
  });
}
