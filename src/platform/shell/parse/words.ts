import type { CommandArgument, ParameterExpansionPart, ParsedScript, WordPart } from "unbash";
import type { Environment } from "../../process/spawn.ts";

/** One argument as the program gets it. */
export interface Word {
  /** Without its quotes. When not `known`, a best guess. */
  text: string;
  /** False when the text depends on a variable or on another command's output. */
  known: boolean;
  /** Whether the shell will replace it with the names of matching files. */
  glob: boolean;
  /**
   * Other texts that it may expand to, such as the items of a `for` list. A guess can get a command refused, but never
   * allowed. The empty text is among them if nothing is known of its value.
   */
  guesses?: string[];
  /**
   * How much of it only running the command can tell: the folder before a fixed file name, the `text` of this one
   * word, or even how many `words` it becomes. Unset if `text` is right, as for a variable that nothing changes.
   */
  computed?: "folder" | "text" | "words";
}

/** What is known of the variables while a script runs. */
export interface Variables {
  env: Environment;
  /** The values that the script may give to each. */
  assigned: Map<string, string[]>;
  /** Whether the script can set variables that it does not name plainly. */
  anyMayChange: boolean;
  /** What `git rev-parse --show-toplevel` prints. */
  root?: string;
}

const MAX_WORDS = 64;

export const literal = (text: string): Word => ({ text, known: true, glob: false });

/** Every text that the word may stand for. */
export const textsOf = ({ text, guesses = [] }: Word): string[] => [text, ...guesses];

/** What an argument expands to: one word, or several if it has braces. */
export function wordsOf(argument: CommandArgument, variables: Variables): Word[] {
  if (argument.type === "Assignment") return [{ text: argument.text, known: false, glob: false }];
  const { parts, text, value } = argument;
  const word = parts ? joinParts(parts, variables) : literal(value);
  const braced = parts?.some((part) => part.type === "BraceExpansion") && !/["'\\$`~]/.test(text);
  const alternatives = braced ? expandBraces(text) : undefined;
  if (alternatives) return alternatives.map((one) => ({ ...literal(one), glob: /[*?[]/.test(one) }));
  if (!text.startsWith("~")) return [word];
  const home = variables.env.HOME;
  if (!/^~(\/|$)/.test(text) || !home) {
    const below = word.text.replace(/^[^/]*/, "");
    const guesses = [`.${below}`, `${home}${below}`];
    return [{ ...word, known: false, guesses, computed: word.computed ?? (below ? "folder" : "text") }];
  }
  const atHome = (one: string) => home + one.slice(1);
  return [{ ...word, text: atHome(word.text), guesses: word.guesses?.map(atHome) }];
}

/** The word that these parts make up. With `quoted`, the shell neither splits it nor matches it against files. */
export function joinParts(parts: readonly WordPart[], variables: Variables, quoted = false): Word {
  const pieces = parts.map((part) => pieceOf(part, variables, quoted));
  const text = pieces.map((piece) => piece.text).join("");
  const glob = pieces.some((piece) => piece.glob);
  if (pieces.every((piece) => piece.known)) return { text, known: true, glob };

  const rest = text.slice(pieces[0]?.text.length);
  let texts = [""];
  for (const [at, piece] of pieces.entries()) {
    const ends = at === 0 && rest.startsWith("/") ? asFolder(piece, rest) : textsOf(piece);
    texts = texts.flatMap((start) => ends.map((end) => start + end)).slice(0, MAX_WORDS);
  }
  const guesses = [...new Set(texts)].filter((one) => one !== text);
  return { text, known: false, glob, guesses, computed: computedPart(pieces) };
}

/** Guesses that an unknown `$dir` in "$dir/name" is the current folder. No guess is made if no fixed name follows. */
function asFolder(piece: Word, rest: string): string[] {
  const hasName = /^\/+\.?[^/.*?[]/.test(rest);
  return textsOf(piece).flatMap((text) => (text !== "" ? [text] : hasName ? ["."] : []));
}

function computedPart(pieces: Word[]): Word["computed"] {
  if (pieces.some((piece) => piece.computed === "words")) return "words";
  const last = pieces.findLastIndex((piece) => piece.computed);
  if (last < 0) return undefined;
  const endsInName =
    pieces[last]?.computed === "folder" || pieces.slice(last + 1).some(({ text }) => text.includes("/"));
  return endsInName ? "folder" : "text";
}

function pieceOf(part: WordPart, variables: Variables, quoted: boolean): Word {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
      return literal(part.value);
    case "AnsiCQuoted":
      // The shell cuts such a string short at a null byte.
      return part.value.includes("\0") ? fixed(part.value.replace(/\0.*/s, "")) : literal(part.value);
    case "DoubleQuoted":
    case "LocaleString":
      return joinParts(part.parts, variables, true);
    case "Glob":
      return { text: part.text, known: !/[$`]/.test(part.text), glob: true };
    case "ExtendedGlob":
      return { ...computed([part.text, ...part.pattern.split("|"), "*"], false), glob: true };
    case "BraceExpansion":
      return computed([part.text, ...guessBraces(part.text)], false);
    case "ArithmeticExpansion":
      return fixed(part.text);
    case "SimpleExpansion":
      // An exit status is a number, which can be neither an option nor a way out of a folder.
      return part.text === "$?" ? literal(part.text) : variable(part.text.slice(1), part.text, variables, quoted);
    case "ParameterExpansion":
      return parameter(part, variables, quoted);
    case "CommandExpansion": {
      const text = quoted ? hereDocumentIn(part.script) : undefined;
      if (text !== undefined) return literal(text);
      if (part.text === "$(nproc)") return fixed(part.text);
      if (onlyCommand(part.script)?.name?.text === "mktemp") return computed([part.text], quoted);
      return computed([...guessOutput(part.script, variables), part.text, ""], quoted);
    }
    default:
      return computed([part.text], true);
  }
}

/** A word that the script cannot influence, such as `$$`. It is not `known`, so no allow rule covers it. */
const fixed = (text: string): Word => ({ text, known: false, glob: false });

function computed([text = "", ...guesses]: string[], isOneWord: boolean): Word {
  return { text, known: false, glob: false, guesses, computed: isOneWord ? "text" : "words" };
}

function variable(name: string, written: string, { env, assigned, anyMayChange }: Variables, quoted: boolean): Word {
  if (/^[$!#]$/.test(name)) return fixed(written);
  const inherited = env[name];
  const values = assigned.get(name);
  const isKept = !values && !anyMayChange && !/^(_|OLDPWD|BASH.*)$/.test(name);
  if (inherited && isKept && (quoted || !/[\s*?[]/.test(inherited))) return fixed(inherited);
  const texts = [...(values ?? []), ...(inherited === undefined ? [] : [inherited])];
  return computed(texts.length > 0 ? texts : [written, ""], quoted && name !== "@");
}

function parameter(part: ParameterExpansionPart, variables: Variables, quoted: boolean): Word {
  const { operation, index, prefix } = part;
  const plain = variable(part.parameter, part.text, variables, quoted);
  if (!operation && !index && !prefix) return plain;
  const fallback = operation?.type === "Default" ? wordsOf(operation.operand, variables).flatMap(textsOf) : [];
  return computed([...textsOf(plain), ...fallback], plain.computed !== "words" && quoted && index?.text !== "@");
}

function onlyCommand(script: ParsedScript | undefined) {
  const command = script?.commands.length === 1 ? script.commands[0]?.command : undefined;
  return command?.type === "Command" ? command : undefined;
}

/** What the usual ways to compute a path or a program's name print. */
function guessOutput(script: ParsedScript | undefined, variables: Variables): string[] {
  const command = onlyCommand(script);
  const program = command?.name?.value ?? "";
  if (program === "pwd") return ["."];
  if (program === "git" && command?.args.at(-1)?.text === "--show-toplevel") return [variables.root ?? "."];
  if (!/^(echo|printf|which|command|type|realpath|readlink)$/.test(program)) return [];
  const args = command?.args.flatMap((argument) => wordsOf(argument, variables)) ?? [];
  const operands = args.map(({ text }) => text).filter((text) => !/^[-%]/.test(text));
  return [operands.join(" ")];
}

/** The text of `$(cat <<'EOF' … EOF)`, which is how commit messages are usually passed. */
function hereDocumentIn(script: ParsedScript | undefined): string | undefined {
  const command = onlyCommand(script);
  if (command?.name?.text !== "cat") return undefined;
  const [only, ...more] = [...command.prefix, ...command.suffix];
  if (more.length > 0 || only?.type !== "HereDoc" || only.operator !== "<<" || only.descriptor) return undefined;
  return only.delimiter?.quoted ? only.body.text.replace(/\n+$/, "") : undefined;
}

/** Lists such as `a{b,c}`. Undefined for ranges, and for lists too long to be worth following. */
function expandBraces(text: string): string[] | undefined {
  const list = /\{([^{},]*,[^{}]*)\}/;
  let words = [text];
  while (words.length <= MAX_WORDS && words.some((word) => list.test(word))) {
    words = words.flatMap((word) => (list.exec(word)?.[1] ?? "").split(",").map((item) => word.replace(list, item)));
  }
  return words.some((word) => /[{}]/.test(word)) ? undefined : words.filter(Boolean);
}

/** The items of a range, or of a list that has quotes in it. */
function guessBraces(text: string): string[] {
  const [, from = "", to = ""] = /^\{(\d+|\w)\.\.(\d+|\w)[.}]/.exec(text) ?? [];
  if (!from) return expandBraces(text.replace(/["'\\]/g, "")) ?? [];
  const isNumeric = /^\d+$/.test(from + to);
  const ends = [from, to].map((end) => (isNumeric ? Number(end) : end.charCodeAt(0)));
  const first = Math.min(...ends);
  const length = Math.min(Math.max(...ends) - first + 1, MAX_WORDS);
  return Array.from({ length }, (_, at) => (isNumeric ? String(first + at) : String.fromCharCode(first + at)));
}
