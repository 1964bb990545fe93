// Tracks the values that a script gives to its variables. They are guesses, used to refuse a command and never to allow
// one.
import type { Assignment } from "unbash";
import { joinParts, literal, textsOf, type Variables, type Word, wordsOf } from "./words.ts";
import { programOf } from "./wrappers.ts";

const MAX_VALUES = 64;
const MAX_VALUE_LENGTH = 4096;
const DECLARES = /^(declare|typeset|local|export|readonly|env)$/;
const SETS_BY_NAME = /^(read|mapfile|readarray|getopts|unset|let|wait)$/;
/** The shell runs what these hold, or looks programs up in them. */
const HOLDS_CODE = /^(BASH_(ENV|CMDS|ALIASES|FUNC_.*)|PS[04]|PROMPT_COMMAND)$/;
/** Arithmetic runs a substitution in an array's subscript, even one that was quoted. */
const CODE_IN_SUBSCRIPT = /\w\[[^\]]*(\$\(|`)/;
const EVALUATES_SUBSCRIPTS = /^(let|declare|typeset|local|test|\[|printf|read|unset)$/;

export interface Setting {
  name: string;
  values: Word[];
}

export function settingOf({ name, value }: Assignment, variables: Variables): Setting {
  if (value.type === "ArrayValue") return { name, values: value.elements.flatMap((word) => wordsOf(word, variables)) };
  if (value.text.startsWith("~")) return { name, values: wordsOf(value, variables) };
  return { name, values: [value.parts ? joinParts(value.parts, variables, true) : literal(value.value)] };
}

/** What a command such as `export`, `env` or `set --` assigns through its plain arguments. */
export function settingsBy(words: Word[]): Setting[] {
  const args = words.slice(1);
  if (programOf(words) === "set") {
    const values = args.filter(({ text }) => !/^[-+]/.test(text));
    return ["@", "*", "1"].map((name) => ({ name, values }));
  }
  if (!DECLARES.test(programOf(words))) return [];
  return args.flatMap((word) => {
    const [, name, text = ""] = /^([^\s=-][^\s=]*)=(.*)$/s.exec(word.text) ?? [];
    return name ? [{ name, values: [{ ...literal(text), computed: word.computed }] }] : [];
  });
}

export function remember({ name, values }: Setting, variables: Variables): void {
  const texts = values.flatMap(textsOf).filter((text) => text.length <= MAX_VALUE_LENGTH);
  const all = new Set([...texts, ...(variables.assigned.get(name) ?? [])]);
  variables.assigned.set(name, [...all].slice(0, MAX_VALUES));
  if (name === "IFS") variables.anyMayChange = true;
}

/** Whether the command can change variables in ways that `settingsBy` does not follow. */
export function setsAnyVariable(words: Word[]): boolean {
  const program = programOf(words);
  const args = words.slice(1);
  if (DECLARES.test(program)) return args.some(({ text, computed }) => computed || text.startsWith("-"));
  return SETS_BY_NAME.test(program) || (program === "printf" && /^-v/.test(args[0]?.text ?? ""));
}

export function holdsCode({ name, values }: Setting): boolean {
  return HOLDS_CODE.test(name) || values.some(hidesCodeInSubscript);
}

export function evaluatesCode(words: Word[]): boolean {
  return EVALUATES_SUBSCRIPTS.test(programOf(words)) && words.some(hidesCodeInSubscript);
}

export const hidesCodeInSubscript = ({ known, text }: Word): boolean => known && CODE_IN_SUBSCRIPT.test(text);
