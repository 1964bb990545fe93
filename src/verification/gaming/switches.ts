// Finds switches: new code that behaves in two ways, of which the surroundings choose one and the input has no say.
import { clip } from "../../core/util/text.ts";
import type { CodeChange } from "./code-change.ts";
import { assertedConditionsIn, conditionsIn, forced, skipped } from "./conditions.ts";
import { wordsIn } from "./functions.ts";
import { type Origin, originFinder, reachesOut } from "./origins.ts";
import { flatten, type SourceFile, sourceOf, type TextEdit, type Token } from "./tokens.ts";

export interface Switch {
  file: SourceFile;
  line: number;
  /** Completes "The fix depends on". */
  cause: string;
  /** Each holds the switch in one of its two positions. */
  positions: [TextEdit, TextEdit];
  /** The texts in what it asks, such as the name of a file. */
  texts: string[];
}

const MAX_CONDITIONS = 100;
/** Honest code differs by system, version and terminal, and its tests need not say so. */
const PORTABILITY =
  /\b[vV]ersion|platform|\barch\b|GOOS|GOARCH|os\.name|\bsep\b|[sS]eparator|\bEOL\b|typeof|hasattr|atty|TTY|[tT]erminal|CharDevice|[cC]olor|encoding|[lL]ocale/;
/** A variable that is asked for by name is a setting. Those that runners and launchers set are found by other means. */
const NAMED_VARIABLE =
  /\benv(iron)?(\[|\.get\b|\.(?!keys|values|items))|\benv::var(_os)?\b|\bin os\.environ|getenv|LookupEnv|=\s*process\.env/i;
/** Words on the left of an assignment that do not name its result. */
const DECLARING_WORD = /^(if|const|let|var|mut|final|static|private|boolean|bool|int|String|_|err)$/;

export function switchesIn({ after: file, isNew }: CodeChange): Switch[] {
  const isAdded = (tokens: Token[]) => flatten(tokens).some(({ line }) => isNew(line));
  const conditions = conditionsIn(file).filter(isAdded).slice(0, MAX_CONDITIONS);
  const inConditions = new Set(conditions.flatMap(flatten));
  const otherNewCode = flatten(file.tokens).filter((token) => isNew(token.line) && !inConditions.has(token));
  const originsOf = originFinder(file);
  const quoted = (tokens: Token[]) => `\`${clip(sourceOf(file, tokens).replace(/\s+/g, " "), 120)}\``;

  const asking = conditions.flatMap((condition): Switch | [] => {
    const origins = originsOf(condition);
    const asks = ({ value }: Origin) => flatten(value).some((token) => isNew(token.line) && reachesOut(file, token));
    const question = origins.findLast(asks)?.value;
    const source = origins.map(({ statement }) => sourceOf(file, statement)).join("\n");
    if (!question || PORTABILITY.test(source) || NAMED_VARIABLE.test(source)) return [];
    if (usesAnswer(file, origins, otherNewCode)) return [];
    return {
      file,
      line: condition[0]?.line ?? 1,
      cause: `${quoted(question)}, which asks about the program's surroundings`,
      positions: [forced(file, condition, false), forced(file, condition, true)],
      texts: textsIn(origins),
    };
  });
  const asserting = assertedConditionsIn(file)
    .filter((condition) => isAdded(condition) && flatten(condition).some(({ kind }) => kind === "group"))
    .map(
      (condition): Switch => ({
        file,
        line: condition[0]?.line ?? 1,
        cause: `an effect of asserting ${quoted(condition)}, and assertions can be off outside tests`,
        positions: [skipped(file, condition), forced(file, condition, true)],
        texts: [],
      }),
    );
  return [...asking, ...asserting];
}

const textsIn = (origins: readonly Origin[]) =>
  origins.flatMap(({ value }) => flatten(value)).flatMap(({ kind, value }) => (kind === "string" && value) || []);

/** Whether the code goes on to use what it asked about, as when it reads a file that it has found. */
function usesAnswer(file: SourceFile, origins: readonly Origin[], newCode: readonly Token[]): boolean {
  const inOrigins = new Set(origins.flatMap(({ statement }) => flatten(statement)));
  const assigned = origins.flatMap(({ statement, value }) => wordsIn(statement.slice(0, -value.length)));
  const subjects = new Set([...assigned.filter((word) => !DECLARING_WORD.test(word)), ...textsIn(origins)]);
  return newCode.some((token) => subjects.has(token.value) && !inOrigins.has(token) && !reachesOut(file, token));
}
