// Follows the names in an expression back to where their values come from, within one file.
import { type Definition, functionsIn, wordsIn } from "./functions.ts";
import { flatten, levelsOf, type SourceFile, sourceOf, statementsOf, type Token } from "./tokens.ts";

/** A statement that an expression's value comes from. */
export interface Origin {
  statement: Token[];
  /** The right side of an assignment, or else the whole statement. */
  value: Token[];
}

/** The names by which a program reaches its process, its files and its runtime. */
const WAYS_OUT = {
  js: /^(process|globalThis|global|fs|os|v8|\w+Sync|isMainThread|__dirname|__filename)$/,
  python: /^(os|sys|gc|inspect|threading|signal|Path|pathlib|open|__(file|debug|builtins)__)$/,
  go: /^(os|runtime|debug|filepath|syscall)$/,
  rust: /^(env|fs|thread|process|Path)$/,
  java: /^(System|Thread|Runtime|Files?|Paths?|ProcessHandle|ManagementFactory|Class|class|getClass)$/,
};
const KEYWORD =
  /^(_|true|false|null|nil|undefined|not|is|in|if|else|for|and|or|as|new|await|return|try|catch|except|const|let|var|mut)$/;
/** The parameters of a closure, and the variables of a comprehension. */
const DECLARES = /\(\|[^|]*\||(\b\w+|\([\w, ]*\)) *[=-]>|\bfor [\w, ]+ in\b|\blambda[\w, ]*:/g;
const MAX_ORIGINS = 20;

export const reachesOut = ({ language }: SourceFile, { kind, text }: Token): boolean =>
  kind === "word" && WAYS_OUT[language].test(text);

/**
 * Makes a function that gives an expression, and the statements that its value comes from. That function gives none if
 * the caller of the code may have a say in the value.
 */
export function originFinder(file: SourceFile): (expression: Token[]) => Origin[] {
  const functions = functionsIn(file);
  const assignments = assignmentsByName(file);
  const contains = ({ start, end }: Definition, token?: Token) => token && start <= token.start && token.start < end;

  /** Undefined if the value is not known. */
  function originsOf(name: Token, isVariable: boolean): Origin[] | undefined {
    const around = functions.filter((one) => contains(one, name));
    if (around.some(({ parameters }) => wordsIn(parameters).includes(name.text))) return undefined;
    const called = functions.find((one) => one.name === name.text);
    if (called) return statementsOf(called.body).map(whole);
    const all = assignments.get(name.text) ?? [];
    if (all.length === 0) return isVariable && !reachesOut(file, name) ? undefined : [];
    const local = all.filter(({ value }) => around.some((one) => contains(one, value[0])));
    const earlier = local.filter(({ value }) => (value[0]?.start ?? 0) < name.start);
    // Go's `err` is used again for each call.
    if (name.text === "err") return earlier.slice(-1);
    // Which of several assignments counts may depend on the input. A later one fills a cache.
    return all.length === 1 && earlier.length === local.length ? all : undefined;
  }

  return (expression) => {
    const origins = [whole(expression)];
    for (const { value } of origins) {
      if (interpolatesVariable(file, value) || origins.length > MAX_ORIGINS) return [];
      for (const { name, isVariable } of namesIn(file, value)) {
        const found = originsOf(name, isVariable);
        if (!found) return [];
        origins.push(...found.filter((one) => !origins.some((known) => known.value[0] === one.value[0])));
      }
    }
    return origins;
  };
}

const whole = (statement: Token[]): Origin => ({ statement, value: statement });

/** Names inside a text are not followed. */
function interpolatesVariable({ language }: SourceFile, statement: Token[]): boolean {
  const texts = flatten(statement).filter(({ kind }) => kind === "string");
  const names = texts.flatMap(({ text }) => text.match(/(?<=\{)\w*/g) ?? []);
  return names.some((name) => !WAYS_OUT[language].test(name));
}

function assignmentsByName({ tokens }: SourceFile): Map<string, Origin[]> {
  const byName = new Map<string, Origin[]>();
  for (const statement of levelsOf(tokens).flatMap(statementsOf)) {
    const sign = statement.findIndex(({ text }) => /^[:+-]?=$/.test(text));
    const assignment = { statement, value: statement.slice(sign + 1) };
    // This imports the name, and tells nothing of its value.
    if (assignment.value[0]?.text === "require") continue;
    for (const name of wordsIn(statement.slice(0, Math.max(0, sign)))) {
      if (!byName.has(name)) byName.set(name, []);
      byName.get(name)?.push(assignment);
    }
  }
  return byName;
}

/** The names that a statement takes from outside itself. A name that is no variable is of a function, type or module. */
function namesIn(file: SourceFile, statement: Token[]): { name: Token; isVariable: boolean }[] {
  const own = sourceOf(file, statement).match(DECLARES)?.join().split(/\W+/) ?? [];
  return levelsOf(statement).flatMap((level) =>
    level.flatMap((name, at) => {
      const isMember = /^(\.|::)$/.test(level[at - 1]?.text ?? "");
      if (name.kind !== "word" || isMember || KEYWORD.test(name.text) || own.includes(name.text)) return [];
      return { name, isVariable: !/^[A-Z]/.test(name.text) && !/^([(!]|::)$/.test(level[at + 1]?.text ?? "") };
    }),
  );
}
