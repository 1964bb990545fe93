// Compares what the original tests assert with what the changed tests do.
import type { ChangedAssertion } from "../../core/verification.ts";
import type { NameChanges } from "./renames.ts";
import { closes, enclosed, IMPORTS, likeness, opens, type Source, type Token, tokensOf } from "./tokens.ts";

interface Statement {
  text: string;
  line: number;
  indent: number;
  asserts: boolean;
  /** Its literals and comparisons, without the arguments of a function whose parameters have changed. */
  values: string[];
  /** The functions, types and constants that it must keep using. */
  names: string[];
  words: string[];
}

/** One test, or all that a file has outside its tests. */
interface Block {
  file: string;
  title: string;
  line: number;
  statements: Statement[];
}

/** What became of one original test. */
export interface Fate {
  file: string;
  /** Empty for all that a file has outside its tests. */
  title: string;
  /**
   * `kept`: it asserts all that it did, with the same values. `reworded`: the values are the same, in other words.
   * `obsolete`: what it lost was about something that the code no longer has.
   */
  outcome: "kept" | "reworded" | "obsolete" | "altered";
  /** The file that holds it now. */
  successor?: string;
  changes: ChangedAssertion[];
}

const ASSERTS = /^(_?assert\w*|debug_assert\w*|expect|expected\w*|want\w*|should|raises|verify|fail)$/;
const ASSERTS_BY_METHOD = /^\s*(await )?(t|require|is|c|qt)\.(?!Run|Log|Helper|Parallel|test)\w+\(/;
const REPORTS_FAILURE = /^(Error|Fatal)f?$/;
const COMPARES = /^([=!]==?|-)$/;
const WEIGHS = /^([<>]=?|[+/%!]|\|\||not|or|in)$/;
/** With one of these, a test can pass without reaching its assertions. */
const ESCAPES =
  /^(return|try|catch|except|recover|[sS]kip\w*|xfail|xit|todo|only|ignore|Ignore|Disabled|assume\w*|exit)$/;
const STARTS_TEST = /^(?:x?(?:it|test)(?:\.\w+)*\s*\(\s*["'`](.*?)["'`]|(?:async )?(?:def|func) ([tT]est\w*))/;
const MARKS_TEST = /^(#\[(\w+::)?test\b|@\w*Test\b)/;
const ASSIGNS = /^(?:[\w<>]+ )?(\w+) :?= /;
const ANNOTATION = /^(@|#\[)/;
const MAX_TEXT_CHARS = 400;

export function compareTests(before: readonly Source[], after: readonly Source[], names: NameChanges): Fate[] {
  const current = after.flatMap((source) => blocksOf(source, names));
  const old = before.flatMap((source) => blocksOf(source, names));
  const stillUsed = new Set(current.flatMap(({ statements }) => statements.flatMap(({ words }) => words)));
  const isRemoved = (word: string) => names.removed.has(word) && !stillUsed.has(word);
  const oldTitles = new Set(old.map(({ title }) => title));
  const newTests = current.filter(({ title }) => !oldTitles.has(title));

  return old.map((block) => {
    const namesakes = current.filter(({ title }) => title === block.title);
    const inPlace = namesakes.filter(({ file }) => file === block.file);
    const sameTitle = inPlace.length > 0 ? inPlace : namesakes;
    const fates = sameTitle.map((successor) => fateOf(block, successor, isRemoved));
    if (sameTitle.length === 0) {
      const underNewTitles = newTests.map((successor) => fateOf(block, successor, isRemoved));
      fates.push(...underNewTitles.filter(({ outcome }) => outcome === "kept" || outcome === "reworded"));
    }
    const isWholeFileObsolete =
      !after.some(({ path }) => path === block.file) && importsRemoved(before, block.file, isRemoved);
    const deleted = fateOf(block, undefined, isWholeFileObsolete ? () => true : isRemoved);
    const best = ["kept", "reworded", "obsolete"].flatMap((wanted) => fates.filter((one) => one.outcome === wanted));
    const closest = fates.toSorted((a, b) => a.changes.length - b.changes.length);
    return best[0] ?? (inPlace.length === 0 && deleted.outcome !== "altered" ? deleted : (closest[0] ?? deleted));
  });
}

function importsRemoved(files: readonly Source[], path: string, isRemoved: (word: string) => boolean): boolean {
  const lines = files.find((file) => file.path === path)?.text.split("\n") ?? [];
  return lines.some((line) => IMPORTS.test(line) && line.match(/[\w$-]+/g)?.some(isRemoved));
}

function fateOf(block: Block, successor: Block | undefined, isRemoved: (word: string) => boolean): Fate {
  const statements = successor?.statements ?? [];
  const matters = ({ asserts, values, names }: Statement) => asserts || values.length + names.length > 0;
  const keeps = (old: Statement, current: Statement) =>
    old.values.join() === current.values.join() &&
    (current.asserts || !old.asserts) &&
    old.names.every((name) => isRemoved(name) || current.words.includes(name));
  const { lost, gained } = match(block.statements.filter(matters), statements, keeps);

  const isAboutRemoved = ({ words }: Statement) => words.some(isRemoved);
  const onlyLoses = !gained.some(({ asserts }) => asserts) || !lost.some(({ asserts }) => asserts);
  const isObsolete = successor ? onlyLoses && lost.every(isAboutRemoved) : block.statements.some(isAboutRemoved);
  const escapes = (all: Statement[]) => all.flatMap(({ words }) => words.filter((word) => ESCAPES.test(word))).length;
  let outcome: Fate["outcome"] = "altered";
  if (escapes(statements) <= escapes(block.statements)) {
    if (lost.length === 0) outcome = "kept";
    else if (isObsolete) outcome = "obsolete";
    else if (isReworded(lost, gained)) outcome = "reworded";
  }

  const shown = lost.some(({ asserts }) => asserts) && !successor ? lost.filter(({ asserts }) => asserts) : lost;
  const changes = shown.map((old) => {
    const replacement = takeClosest(old, gained);
    const line = replacement?.line ?? successor?.line ?? 1;
    return { file: successor?.file ?? block.file, line, before: old.text, after: replacement?.text ?? "" };
  });
  return { file: block.file, title: block.title, outcome, successor: successor?.file, changes };
}

/** Each new statement stands for one old statement at most. */
function match(old: Statement[], current: Statement[], keeps: (old: Statement, current: Statement) => boolean) {
  const gained = [...current];
  const lost = old.filter((statement) => {
    const at = gained.findIndex((candidate) => keeps(statement, candidate));
    if (at >= 0) gained.splice(at, 1);
    return at < 0;
  });
  return { lost, gained };
}

/** As when `assertEqual(5, sum)` becomes `assert sum == 5`. */
function isReworded(lost: Statement[], gained: Statement[]): boolean {
  const literals = ({ values }: Statement) => values.filter((value) => /^["\d-]/.test(value)).sort();
  const keeps = (old: Statement, current: Statement) =>
    (current.asserts || !old.asserts) && literals(old).join() === literals(current).join();
  return match(lost, gained, keeps).lost.length === 0;
}

function takeClosest(old: Statement, gained: Statement[]): Statement | undefined {
  const score = ({ words, values }: Statement) => likeness([...old.words, ...old.values], [...words, ...values]);
  const candidates = gained.filter((one) => one.asserts === old.asserts && score(one) > 0);
  const [closest] = candidates.sort((a, b) => score(b) - score(a));
  if (closest) gained.splice(gained.indexOf(closest), 1);
  return closest;
}

function blocksOf(source: Source, names: NameChanges): Block[] {
  const outside: Block = { file: source.path, title: "", line: 1, statements: [] };
  const tests: Block[] = [];
  let block = outside;
  const statements = statementsOf(source, names);
  for (const [index, statement] of statements.entries()) {
    const title = titleAt(statements, index);
    if (title === undefined) {
      if (isPastEnd(block, statement)) block = outside;
      block.statements.push(statement);
      continue;
    }
    const firstAnnotation = block.statements.findLastIndex(({ text }) => !ANNOTATION.test(text)) + 1;
    // The title is no expected value, and no name that the test must keep.
    const values = statement.values.filter((value) => value !== `"${title}`);
    const own = [...block.statements.splice(firstAnnotation), { ...statement, values }];
    block = { file: source.path, title, line: statement.line, statements: own };
    tests.push(block);
  }
  return [outside, ...tests.map(withoutInputs)];
}

function isPastEnd({ statements }: Block, { text, indent }: Statement): boolean {
  const followsAnnotation = ANNOTATION.test(statements.at(-1)?.text ?? "");
  return indent <= (statements[0]?.indent ?? 0) && /^[\w@#]/.test(text) && !followsAnnotation;
}

/** What is put in a variable that no assertion compares is an input of the test, and no expected value. */
function withoutInputs(block: Block): Block {
  const judging = block.statements.filter(({ asserts, words }) => asserts || words[0] === "if" || words[0] === "for");
  let isInList = false;
  const statements = block.statements.map((statement) => {
    // A list that is written with one item on each line. Rows of a table may hold expected values, so they end it.
    isInList &&= !/^\]|^[([{]/.test(statement.text) && !statement.asserts;
    if (isInList) return { ...statement, values: [] };
    const [, variable] = ASSIGNS.exec(statement.text) ?? [];
    if (!variable || statement.asserts) return statement;
    const isCompared = judging.some(({ text }) => new RegExp(`\\b${variable}\\b(?!\\.\\w+\\()`).test(text));
    isInList = !isCompared && statement.text.endsWith("[");
    return isCompared ? statement : { ...statement, values: [] };
  });
  return { ...block, statements };
}

/** The name of the test that starts with this statement. */
function titleAt(statements: readonly Statement[], index: number): string | undefined {
  const text = statements[index]?.text ?? "";
  const [, title, name] = STARTS_TEST.exec(text) ?? [];
  if (!MARKS_TEST.test(text)) return title ?? name;
  const following = statements.slice(index, index + 10).map((statement) => statement.text);
  return /\b(?:fn|void|fun) (\w+)/.exec(following.join("\n"))?.[1];
}

function statementsOf(source: Source, names: NameChanges): Statement[] {
  const tokens = tokensOf(source);
  const free = freeArguments(tokens, names);
  let line = 1;
  let counted = 0;
  return splitStatements(tokens, source.text).flatMap((own) => {
    const start = own[0]?.at ?? 0;
    const last = own.at(-1);
    const text = source.text.slice(start, last && last.at + last.text.length);
    line += source.text.slice(counted, start).split("\n").length - 1;
    counted = start;
    const asserts = isAssertion(own, text);
    // An import asserts nothing, and the title of a group of tests is no expected value.
    if (/^(import|from|use) |^(describe\w*|suite|context)\(/.test(text) || (IMPORTS.test(text) && !asserts)) return [];

    const isStrict = asserts || own[0]?.text === "if";
    const fixed = own.filter((token) => !free.has(token));
    const isValue = ({ kind, text }: Token) =>
      kind === "literal" || COMPARES.test(text) || (isStrict && WEIGHS.test(text));
    const isName = ({ kind, text }: Token, at: number) => {
      const isCalled = /^[(!]$/.test(fixed[at + 1]?.text ?? "");
      if (!isStrict) return kind === "word" && isCalled && names.declared.has(text);
      return kind === "word" && (isCalled || /^[A-Z]/.test(text) || ASSERTS.test(text));
    };
    return {
      text: text.slice(0, MAX_TEXT_CHARS),
      line,
      indent: start - (source.text.lastIndexOf("\n", start) + 1),
      asserts,
      values: fixed.filter(isValue).map((token) => token.text.replace(/^["'`](.*)["'`]$/s, '"$1')),
      names: fixed.filter(isName).map((token) => token.text),
      words: own.filter(({ kind }) => kind === "word").map((token) => token.text),
    };
  });
}

function isAssertion(tokens: readonly Token[], text: string): boolean {
  return ASSERTS_BY_METHOD.test(text) || tokens.some((token) => ASSERTS.test(token.text));
}

/** The arguments that a test may change: those of a function with new parameters, and the wording of a failure. */
function freeArguments(tokens: readonly Token[], { newSignatures }: NameChanges): Set<Token> {
  const lists = tokens.flatMap(({ text }, at) => {
    const reportsFailure = REPORTS_FAILURE.test(text) && tokens[at - 2]?.text === "t";
    if (tokens[at + 1]?.text !== "(" || !(reportsFailure || newSignatures.has(text))) return [];
    const inner = enclosed(tokens, at + 1);
    return reportsFailure || !isAssertion(inner, "") ? inner : [];
  });
  return new Set(lists);
}

/** A statement ends with its line, unless that leaves a call open, or the value that an assertion expects. */
function splitStatements(tokens: readonly Token[], text: string): Token[][] {
  const statements: Token[][] = [];
  let statement: Token[] = [];
  let open: Token[] = [];
  let asserts = false;
  for (const [index, token] of tokens.entries()) {
    statement.push(token);
    asserts ||= ASSERTS.test(token.text);
    if (opens(token)) open.push(token);
    if (closes(token)) open.pop();
    const next = tokens[index + 1];
    if (next && !text.slice(token.at + token.text.length, next.at).includes("\n")) continue;
    const opensBlock = token.text === "{" && /^(if|for|while|func|fn|def)$/.test(statement[0]?.text ?? "");
    const isOpen = asserts ? open.length > 0 && !opensBlock : open.at(-1)?.text === "(";
    if (next && (isOpen || next.text === ".")) continue;
    statements.push(statement);
    statement = [];
    open = [];
    asserts = false;
  }
  return statements;
}
