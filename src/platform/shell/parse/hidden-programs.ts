// Finds where a command runs a program that its text does not name.
import type { Redirection } from "unbash";
import { renamesProgram, scriptSource } from "./nested-code.ts";
import type { HiddenProgram, SimpleCommand } from "./script.ts";
import { evaluatesCode } from "./variables.ts";
import { launchedBy, programOf } from "./wrappers.ts";

/** A command, and the redirects that it runs with. */
export interface Invocation extends Pick<SimpleCommand, "words" | "written" | "hasHiddenArgs"> {
  redirects: readonly Redirection[];
}

export const isInput = ({ operator }: Redirection): boolean => operator.startsWith("<");

/** How the command runs something that its text does not name, if it does. Nested scripts are checked separately. */
export function hiddenBy(
  { words, hasHiddenArgs, redirects }: Invocation,
  hasInput: boolean,
): HiddenProgram["kind"] | undefined {
  const [program] = words;
  if (!program) return undefined;
  if (program.computed === "words" && /\/[\w.-]+$/.test(program.text)) return "unquoted";
  if (program.computed === "words" || program.computed === "text" || renamesProgram(words)) return "name";
  if (program.glob && /[*?[]/.test(programOf(words))) return "name";
  if (evaluatesCode(words)) return "code";
  for (const launch of launchedBy(words).filter(({ doubtful }) => !doubtful)) {
    if (launch.words.length === 0 && hasHiddenArgs) return "name";
    if (launch.before.some(({ computed }) => computed === "words")) return "unquoted";
  }

  const source = scriptSource(words);
  if (source?.from === "text") return source.word ? undefined : "code";
  if (source?.from === "input") {
    const last = redirects.findLast((redirect) => isInput(redirect) && !redirect.descriptor);
    const isShown = last && (last.type !== "Redirect" || (last.operator === "<" && !isStream(last.target?.value)));
    return isShown && !hasHiddenArgs ? undefined : "input";
  }
  if (!source?.word) return undefined;
  if (isStream(source.word.text)) return "input";
  if (source.word.computed === "words") return "unquoted";
  // A computed name could be /dev/stdin, or -c with the code after it.
  const mayBeCode = hasInput || (words.at(-1) !== source.word && !/^(source|\.)$/.test(program.text));
  return source.word.computed === "text" && mayBeCode ? "code" : undefined;
}

const isStream = (name = "") => /^(<\(|\/dev\/|\/proc\/)/.test(name);
