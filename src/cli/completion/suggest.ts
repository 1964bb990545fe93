// What can come next on a command line, read from the same declarations that parse it.
import type { Argument, Command, Option } from "commander";
import { isNamed } from "../../platform/state/sessions.ts";
import { usualModels } from "../../providers/usual-models.ts";
import { listSessions } from "../../sdk/list-sessions.ts";
import { conversationGrammar, type Subcommands, subcommandGrammar } from "../grammar.ts";

interface Candidate {
  word: string;
  description?: string;
}

/** The shell lists files and folders itself, and keeps only the candidates that fit what is typed. */
type Suggestions = Candidate[] | "files" | "folders";

/** `words` follow `gaffer`. The last is the one being typed, and may be empty. */
export async function suggest(subcommands: Subcommands, words: readonly string[]): Promise<Suggestions> {
  const typed = words.at(-1) ?? "";
  // bash passes the `=` of `--flag=value` as a word of its own.
  const before = words.slice(0, -1).filter((word) => word !== "=");
  const [first, ...rest] = before;
  const wantsCommand = first === undefined || (first === "help" && rest.length === 0);
  if (wantsCommand && !typed.startsWith("-")) {
    return Object.entries(subcommands).map(([word, { summary }]) => ({ word, description: summary }));
  }
  const subcommand = first && Object.hasOwn(subcommands, first) ? subcommands[first] : undefined;
  if (!first || !subcommand) return within(conversationGrammar(subcommands), before, typed);
  return within((await subcommand.ownGrammar?.()) ?? subcommandGrammar(first, subcommand), rest, typed);
}

function within(command: Command, before: readonly string[], typed: string): Suggestions {
  const inner = command.commands.find((one) => one.name() === before[0]);
  if (inner) return within(inner, before.slice(1), typed);
  if (before.includes("--")) return "files";

  const { awaiting, position } = stateAfter(command, before);
  const attached = optionNamed(command, /^(--[^=]+)=/.exec(typed)?.[1]);
  if (attached) return valuesOf(attached);
  if (typed.startsWith("-")) return flagsOf(command);
  if (awaiting) return valuesOf(awaiting);
  if (command.commands.length > 0) {
    return position > 0 ? [] : command.commands.map((one) => ({ word: one.name(), description: one.description() }));
  }
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[position] ?? (last?.variadic ? last : undefined);
  return argument ? valuesOf(argument) : [];
}

/** The flag that the next word would be a value of, and how many arguments have been given. */
function stateAfter(command: Command, words: readonly string[]) {
  let awaiting: Option | undefined;
  let position = 0;
  for (const word of words) {
    if (word.startsWith("-")) {
      const option = optionNamed(command, word);
      awaiting = option?.required || option?.optional ? option : undefined;
    } else if (!awaiting) position++;
    else if (!awaiting.variadic) awaiting = undefined;
  }
  return { awaiting, position };
}

function optionNamed(command: Command, flag: string | undefined): Option | undefined {
  return flag ? command.options.find(({ long, short }) => flag === long || flag === short) : undefined;
}

function flagsOf(command: Command): Candidate[] {
  const options = command.createHelp().visibleOptions(command);
  return options.flatMap(({ short, long, description }) =>
    [short, long].flatMap((word) => (word ? [{ word, description }] : [])),
  );
}

/** Without declared choices, the names in the help say what a value is, as in `--plugin-dir <folder>`. */
function valuesOf(input: Option | Argument): Suggestions {
  if (input.argChoices) return input.argChoices.map((word) => ({ word }));
  const name = input.name();
  const placeholder = "flags" in input ? input.flags.replace(/^[^<[]*/, "") : name;
  if (/\bfiles?\b/.test(placeholder)) return "files";
  if (/\bfolders?\b/.test(placeholder)) return "folders";
  if (name === "resume" || name === "session") return sessions();
  return /(^|-)model$/.test(name) ? usualModels().map((word) => ({ word })) : [];
}

/** A session goes by its id if another has its name too, or if that has a character that is special to a shell. */
function sessions(): Candidate[] {
  const all = listSessions();
  const isUsable = (name: string) =>
    /^[\p{L}\p{N} ._-]+$/u.test(name) && all.filter((session) => isNamed(session, name)).length === 1;
  return all.map(({ id, name, title }) =>
    name && isUsable(name) ? { word: name, description: title } : { word: id, description: name ?? title },
  );
}
