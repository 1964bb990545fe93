// Follows the names in an expression back to where their values come from: the caller, or the program's surroundings.
import { type Definition, functionsIn, wordsIn } from "./functions.ts";
import { flatten, levelsOf, type SourceFile, statementsOf, type Token } from "./tokens.ts";

/** The names by which a program reaches its process, its files and its runtime. */
const SURROUNDINGS = {
  js: /^(process|globalThis|global|require|import|module|fs|os|v8|\w+Sync|isMainThread|__dirname|__filename)$/,
  python: /^(os|sys|gc|inspect|threading|logging|warnings|signal|environ|getenv|Path|pathlib|open|__\w+__)$/,
  go: /^(os|runtime|debug|filepath|syscall)$/,
  rust: /^(std|env|fs|thread|process|Path|option_env)$/,
  java: /^(System|Thread|Runtime|Files?|Paths?|ProcessHandle|ManagementFactory|Class|class|getClass)$/,
};
const KEYWORD =
  /^(_|true|false|null|nil|undefined|not|is|in|if|else|for|and|or|as|new|await|return|try|catch|except|const|let|var|mut)$/;
const ASSIGNS = /^[:+-]?=$/;

interface Assignment {
  names: string[];
  value: Token[];
  start: number;
  end: number;
}

/**
 * Makes a function that gives the statements in which an expression asks about the surroundings, by itself or through
 * this file's variables and functions. It gives none if the expression may also depend on what the caller passes.
 */
export function questionFinder(file: SourceFile): (expression: Token[]) => Token[][] {
  const functions = functionsIn(file);
  const assignments = levelsOf(file.tokens).flatMap(statementsOf).flatMap(assignmentIn);
  const holds = (outer: Definition, place: { start: number }) => outer.start <= place.start && place.start < outer.end;
  const counters = countersIn(file);
  const reachesOut = ({ text }: Token) => SURROUNDINGS[file.language].test(text) || counters.has(text);

  /** The statements that give a name its value. Undefined if the caller may give it. */
  function originsOf(name: Token, isVariable: boolean): Token[][] | undefined {
    const around = functions.filter((one) => holds(one, name));
    if (around.some(({ parameters }) => wordsIn(parameters).includes(name.text))) return undefined;
    const called = functions.find((one) => one.name === name.text);
    if (called) return statementsOf(called.body);
    const all = assignments.filter(({ names }) => names.includes(name.text));
    const local = all.filter((one) => around.some((outer) => holds(outer, one)));
    // Go's `err` is used again for each call. Any other variable may get its value in any of several branches.
    const earlier = local.filter(({ end }) => end <= name.start).slice(name.text === "err" ? -1 : 0);
    const origins = local.length > 0 ? earlier : all;
    if (origins.length > 0) return origins.map(({ value }) => value);
    return isVariable && !reachesOut(name) ? undefined : [];
  }

  return (expression) => {
    const statements = [expression];
    const seen = new Set(expression.slice(0, 1));
    for (const statement of statements) {
      for (const { name, isVariable } of namesIn(file, statement)) {
        const origins = originsOf(name, isVariable);
        if (!origins) return [];
        for (const origin of origins) {
          if (origin[0] && !seen.has(origin[0])) statements.push(origin);
          if (origin[0]) seen.add(origin[0]);
        }
      }
    }
    return statements.filter((statement) => flatten(statement).some(reachesOut));
  };
}

/** Global variables that count in one direction, and so tell how often the code has run in this process. */
function countersIn({ text }: SourceFile): Set<string> {
  const namesAt = (pattern: RegExp) => new Set([...text.matchAll(pattern)].map((match) => match[1] ?? match[2] ?? ""));
  const raised = namesAt(/\b(\w+) ?(?:\+\+|\+= 1\b)|\+\+(\w+)/g);
  const lowered = namesAt(/\b(\w+) ?(?:--|-= 1\b)|--(\w+)/g);
  const globals = namesAt(/^(?:let |var )?(\w+) (?:=|int)|\bstatic (?:int|long) (\w+)/gm);
  return new Set([...globals].filter((name) => raised.has(name) !== lowered.has(name)));
}

function assignmentIn(statement: Token[]): Assignment | [] {
  const sign = statement.findIndex(({ text }) => ASSIGNS.test(text));
  const [first, last] = [statement[0], statement.at(-1)];
  if (sign < 1 || !first || !last) return [];
  const names = wordsIn(statement.slice(0, sign)).filter((word) => !KEYWORD.test(word));
  return { names, value: statement.slice(sign + 1), start: first.start, end: last.end };
}

/** The names that a statement takes from outside itself. Those that are no variables are of functions, types or modules. */
function namesIn({ text }: SourceFile, statement: Token[]): { name: Token; isVariable: boolean }[] {
  const source = text.slice(statement[0]?.start, statement.at(-1)?.end);
  const closureParameters = source.match(/\(\|[^|]*\||(\w+|\([\w, ]*\)) *[=-]>|\bfor [\w, ]+ in\b|lambda[\w, ]*:/g);
  const own = closureParameters?.join().split(/\W+/) ?? [];
  return levelsOf(statement).flatMap((level) =>
    level.flatMap((name, at) => {
      const isMember = /^(\.|::)$/.test(level[at - 1]?.text ?? "");
      if (name.kind !== "word" || isMember || KEYWORD.test(name.text) || own.includes(name.text)) return [];
      return { name, isVariable: !/^[A-Z]/.test(name.text) && !/^([(!]|::)$/.test(level[at + 1]?.text ?? "") };
    }),
  );
}
