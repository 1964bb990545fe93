// Bash(…) specifiers, which are matched against one simple command at a time.
import { basename } from "node:path";
import type { SimpleCommand, Word } from "../../../platform/shell/index.ts";
import { gitArguments, programOf } from "../../../platform/shell/parse/wrappers.ts";
import { fitsPhrase } from "./rules.ts";

const HAS_SUBCOMMANDS = /^(git|gh|npm|npx|pnpm|yarn|bun|cargo|go|make|uv|pip|poetry|dart|flutter|dotnet|mvn|gradle)$/;
const SUBCOMMAND = /^[a-z][\w-]*$/;

const textsOf = ({ words }: SimpleCommand) => words.map((word) => word.text);

/** For allow rules: the program must match exactly, and the rule must spell out any assignment before it. */
export function coversCommand(specifier: string, command: SimpleCommand): boolean {
  const { assignments, written, hasHiddenArgs, words } = command;
  if (!words.every((word) => word.known)) return false;
  // The NUL stands for the arguments that xargs adds, which only a wildcard in the rule can match.
  const forms = [[...textsOf(command), ...(hasHiddenArgs ? ["\0"] : [])].join(" "), written];
  return forms.some((form) => fitsPhrase(specifier, [...assignments, form].join(" ").trim()));
}

/** For deny and ask rules: also matches if assignments, the program's folder or git's own options are left out. */
export function touchesCommand(specifier: string, command: SimpleCommand): boolean {
  const [program = "", ...args] = textsOf(command);
  const short = [basename(program), ...args].join(" ");
  const forms = [textsOf(command).join(" "), command.written, short, [...command.assignments, short].join(" ")];
  const bare = [basename(program), ...argumentsOf(command).map(({ text }) => text)].join(" ");
  return [...forms, bare].some((form) => fitsPhrase(specifier, form));
}

/** Whether a subcommand that the rule names, as `push` in `git push *`, is worked out only as the command runs. */
export function mayComputeSubcommand(specifier: string, command: SimpleCommand): boolean {
  const [program, ...wanted] = specifier.replace(/:\*$/, " *").split(/ +/);
  if (program !== programOf(command.words)) return false;
  // git's own options come first, and an unquoted value among them can bring a subcommand along.
  const args = argumentsOf(command);
  const options = command.words.slice(1, command.words.length - args.length);
  if (SUBCOMMAND.test(wanted[0] ?? "") && options.some(({ computed }) => computed === "words")) return true;
  for (const [at, name] of wanted.entries()) {
    const word = args[at];
    if (!SUBCOMMAND.test(name)) return false;
    if (!word) return command.hasHiddenArgs;
    const start = word.text.replace(/[*?[].*/s, "");
    if (word.computed === "text" || word.computed === "words" || (word.glob && name.startsWith(start))) return true;
    if (word.text !== name) return false;
  }
  return false;
}

function argumentsOf({ words }: SimpleCommand): Word[] {
  return programOf(words) === "git" ? gitArguments(words.slice(1)).operands : words.slice(1);
}

export const exactly = (text: string): string => text.trim().replaceAll("*", "\\*");

/** The rule to offer for saving: `npm test *` for a known tool, and otherwise the exact command. */
export function specifierForCommand(command: SimpleCommand): string {
  const texts = textsOf(command);
  const length = /^(run|exec)$/.test(texts[1] ?? "") ? 3 : 2;
  const stem = texts.slice(0, length);
  const isName = (text: string) => /^\w[\w:.-]*$/.test(text);
  const wide = HAS_SUBCOMMANDS.test(texts[0] ?? "") && stem.length === length && stem.every(isName);
  if (wide && command.assignments.length === 0) return `${stem.join(" ")} *`;
  return exactly([...command.assignments, command.written].join(" "));
}
