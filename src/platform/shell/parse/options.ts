// Reads a program's arguments as getopt does.
import type { Word } from "./words.ts";

export interface Syntax {
  /** The short options that take a value. */
  letters: string;
  /** The long options that take a value, parted by spaces. */
  names: string;
}

export interface Option {
  /** With its dashes. A long one may be abbreviated. */
  name: string;
  value?: Word;
  /** The arguments that it was read from. */
  words: Word[];
}

export interface Arguments {
  options: Option[];
  operands: Word[];
  /** The options with any of these names, in their order. */
  all(...names: string[]): Option[];
  has(...names: string[]): boolean;
  values(...names: string[]): Word[];
}

/** With `untilOperand`, the first operand ends the options, as it does for a program that starts another. */
export function readArguments(args: readonly Word[], syntax: Syntax, untilOperand = false): Arguments {
  const valued = syntax.names.split(/\s+/).map((name) => `--${name}`);
  const options: Option[] = [];
  const operands: Word[] = [];
  let ended = false;
  for (let at = 0; at < args.length; at++) {
    const word = args[at] as Word;
    const { text } = word;
    const add = (name: string, attached: string | undefined) => {
      const next = attached === undefined ? args[++at] : undefined;
      const value = attached === undefined ? next : partOf(word, attached);
      options.push({ name, value, words: next ? [word, next] : [word] });
    };
    if (ended || !/^-./s.test(text)) {
      operands.push(word);
      ended ||= untilOperand;
    } else if (text === "--") {
      ended = true;
    } else if (text.startsWith("--")) {
      const [, name = text, attached] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
      if (attached !== undefined || valued.includes(name)) add(name, attached);
      else options.push({ name, words: [word] });
    } else {
      const letters = [...text.slice(1)];
      const taker = letters.findIndex((letter) => syntax.letters.includes(letter));
      for (const letter of taker < 0 ? letters : letters.slice(0, taker))
        options.push({ name: `-${letter}`, words: [word] });
      if (taker >= 0) add(`-${letters[taker]}`, letters.slice(taker + 1).join("") || undefined);
    }
  }

  const abbreviates = (name: string, full: string) =>
    name.startsWith("--") && !valued.includes(name) && full.startsWith(name);
  const all = (...names: string[]) =>
    options.filter(({ name }) => names.some((full) => name === full || abbreviates(name, full)));
  return {
    options,
    operands,
    all,
    has: (...names) => all(...names).length > 0,
    values: (...names) => all(...names).flatMap(({ value }) => value ?? []),
  };
}

/** The end of a word, such as the value in `--file=name`. */
export function partOf(word: Word, end: string): Word {
  const start = word.text.length - end.length;
  return { ...word, text: end, guesses: word.guesses?.map((guess) => guess.slice(start)) };
}
