// Which arguments of a command are files, and what it does to them.
import { basename, resolve } from "node:path";
import { partOf } from "../parse/options.ts";
import type { FileUse, SimpleCommand } from "../parse/script.ts";
import { literal, textsOf, type Word } from "../parse/words.ts";
import { gitArguments, programOf } from "../parse/wrappers.ts";
import { exclusionsIn, searchArguments } from "../recursive/arguments.ts";
import { onlyReads } from "./read-only.ts";
import { textArguments } from "./text-arguments.ts";

const NO_FILES = /^(echo|printf|basename|dirname|tr|seq|sleep|date|true|false|which|type|command|:)$/;
/** Their first operand is a pattern or a script, unless an option supplies that. */
const PATTERN_FIRST = /^(sed|jq)$/;
const WRITERS = /^(touch|mkdir|rmdir|tee|truncate)$/;
const REPLACERS = /^(rm|unlink|shred|chmod|chown|chgrp)$/;
const COPIERS = /^(cp|mv|ln|install|rsync)$/;
const MAX_FOLDERS = 16;
const INTERPRETERS = /^((ba|da|z)?sh|node|python[\d.]*|ruby|perl|source|\.)$/;

export const writes = ({ access }: Pick<FileUse, "access">): boolean => access === "write" || access === "replace";

/** Whether the program never opens its arguments as files, like `echo`. */
export const takesNoFiles = ({ words }: SimpleCommand): boolean => NO_FILES.test(programOf(words));

export function filesOf(command: SimpleCommand): FileUse[] {
  const { words } = command;
  const program = programOf(words);
  // An argument such as `--exclude=.env` names a file without using it.
  const unused = new Set([...exclusionsIn(words), ...textArguments(words)]);
  const args = words.slice(1).filter((word) => !unused.has(word));
  const folders = [...new Set([...command.folders, ...foldersOf(command)])];
  const use = (access: FileUse["access"], list: Word[]) => list.map((word) => ({ word, folders, access }));
  if (takesNoFiles(command)) return [];
  const { operands, values } = operandsAndValues(args);
  const named = searchArguments(words)?.files ?? [...withoutPattern(program, args, operands), ...values];
  const inRevisions = (access: FileUse["access"]): FileUse[] =>
    program === "git" ? named.flatMap(afterColon).map((word) => ({ word, folders, access, fromTop: true })) : [];

  if (WRITERS.test(program)) return use("write", named);
  if (REPLACERS.test(program)) return use("replace", named);
  if (program === "sed" && args.some(({ text }) => /^(-[a-zA-Z]*i|--i)/.test(text))) return use("write", named);
  if (COPIERS.test(program)) {
    const flag = args.findIndex(({ text }) => /^(-[a-zA-Z]*t|--t)/.test(text));
    // In its other spellings, -t leaves it unclear which word is the destination.
    if (flag >= 0 && args[flag]?.text !== "-t") return use("replace", named);
    const target = flag < 0 ? operands.slice(-1) : args.slice(flag + 1, flag + 2);
    const sources = operands.filter((word) => !target.includes(word));
    const inside = target.flatMap((to) => sources.map((from) => within(to, from)));
    // Whoever has a link to a file can write to it.
    const links = program === "ln" || args.some(({ text }) => /^(-[a-zA-Z]*[ls]|--(l|sy))/.test(text));
    const taken = use(program === "mv" || links ? "replace" : "read", sources);
    return [...taken, ...use("write", target), ...use("replace", inside), ...use("unknown", values)];
  }
  const reads = onlyReads({ ...command, words: words.map((word) => ({ ...word, known: true })), assignments: [] });
  // Without operands, most readers take the folder that they run in.
  const here = program === "cd" ? [] : [literal(".")];
  if (reads) return [...use("read", [...named, ...here]), ...inRevisions("read")];
  // Staging a file or running a script uses it without changing it.
  if (program === "git" && /^(add|commit)$/.test(words[1]?.text ?? "")) return use("pass", named);
  const runsScript =
    INTERPRETERS.test(program) || (program === "uv" && words[1]?.text === "run" && args[0] === words[2]);
  const scripts = runsScript && args[0] === operands[0] ? 1 : 0;
  const pieces = args.flatMap(piecesOf).map((word): FileUse => ({ word, folders, access: "pass", ifPresent: true }));
  return [
    ...use("pass", named.slice(0, scripts)),
    ...use("unknown", named.slice(scripts)),
    ...inRevisions("pass"),
    ...pieces,
  ];
}

/** Where the command looks for its files, once an option such as `git -C` has moved it. */
export function foldersOf({ words, folders }: SimpleCommand): string[] {
  const program = programOf(words);
  if (!/^(git|tar|make|env|sudo)$/.test(program)) return folders;
  const args = words.slice(1);
  const moves = program === "git" ? gitArguments(args).values("-C") : directoryOptions(args);
  let current = folders;
  for (const move of moves) {
    current = current.flatMap((folder) => textsOf(move).map((text) => resolve(folder, text))).slice(0, MAX_FOLDERS);
  }
  return current;
}

function directoryOptions(args: Word[]): Word[] {
  return args.flatMap((word, at) => {
    if (/^(-C|--directory|--chdir)$/.test(word.text)) return args[at + 1] ?? [];
    const attached = /^(?:-C|--directory=|--chdir=)(.+)$/s.exec(word.text)?.[1];
    return attached ? partOf(word, attached) : [];
  });
}

/** Paths within an argument, as in `-d @file`, `-v file:/mount`, `file:///path` and sed's `r file`. */
function piecesOf({ text }: Word): Word[] {
  const readBySed = /^[\d$]*[rR] (\S+)$/.exec(text)?.[1];
  if (readBySed) return [literal(readBySed)];
  const pieces = /\s/.test(text) ? [] : text.replace(/^file:\/\//, ":").split(/[:@=,;<]/);
  return pieces.length > 1 ? pieces.filter(Boolean).map(literal) : [];
}

/** Operands, and whatever may be a value: the rest of `--file=x`, `-fx` or `of=x`. */
function operandsAndValues(args: Word[]): { operands: Word[]; values: Word[] } {
  const end = args.findIndex(({ text }) => text === "--");
  const isOption = ({ text }: Word, at: number) => text.startsWith("-") && (end < 0 || at <= end);
  const values = args.flatMap((word) => {
    const value = /^(?:-*[\w-]+=|-[a-zA-Z]+?(?=[./]))(.+)$/s.exec(word.text)?.[1] ?? /^-f(.+)/s.exec(word.text)?.[1];
    return value ? [partOf(word, value)] : [];
  });
  return { operands: args.filter((word, at) => word.text !== "" && !isOption(word, at)), values };
}

function withoutPattern(program: string, args: Word[], operands: Word[]): Word[] {
  const supplied = args.some(({ text }) => /^(-[a-zA-Z]*[ef]|--(reg|file|expr|from))/.test(text));
  const empty = args.some(({ text }) => text === "");
  return PATTERN_FIRST.test(program) && !supplied && !empty && !operands[0]?.glob ? operands.slice(1) : operands;
}

function within(folder: Word, file: Word): Word {
  return { text: `${folder.text}/${basename(file.text)}`, known: folder.known && file.known, glob: folder.glob };
}

/** The path in `HEAD:path`, `:0:path`, `:/path` and `:(top)path`. */
function afterColon(word: Word): Word[] {
  const path = /^[^:]*:(?:\d:|\([^)]*\)|\/)?(.+)$/s.exec(word.text)?.[1];
  return path ? [partOf(word, path)] : [];
}
