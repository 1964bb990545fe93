// Which files a `find` command acts on.

import { literal, type Word } from "../parse/words.ts";
import { fitsPattern } from "./name-patterns.ts";
import type { Choice, TreeEntry } from "./tree-use.ts";

/** Undefined stands for "maybe", as for a test of a file's age. */
type Truth = boolean | undefined;
/** `certain` is true if find is sure to evaluate this part of the expression. */
type Expression = (entry: TreeEntry, choice: Choice, certain: boolean) => Truth;

const TAKES_VALUE =
  /^-(i?(name|path|wholename|regex|lname)|x?type|m(ax|in)depth|[acm](time|min|newer)|newer\w*|size|perm|user|group|[ug]id|links|inum|samefile|fstype|regextype|printf|fprint0?|fls)$/;
const ACTION = /^-(print|fprint|ls$|fls$|delete$|exec|ok)/;

export function readFind(args: Word[]) {
  const first = args.findIndex(({ text }) => !/^-([HLPEXdsx]|O\d)$/.test(text));
  const rest = first < 0 ? [] : args.slice(first);
  const start = rest.findIndex(({ text }) => /^(-.|[!(]$)/.test(text));
  const roots = start < 0 ? rest : rest.slice(0, start);
  const tokens = start < 0 ? [] : rest.slice(start);
  const has = (pattern: RegExp) => args.some(({ text }) => pattern.test(text));
  const limit = (name: string) => Number(tokens.find((_, at) => tokens[at - 1]?.text === name)?.text);
  const maxDepth = limit("-maxdepth");
  const minDepth = limit("-mindepth");
  const hasAction = has(ACTION);
  const mayPrune = !has(/^-(depth|delete|d)$/);
  const expression = parseExpression([...tokens]);
  return {
    roots: roots.length > 0 ? roots : [literal(".")],
    followsLinks: has(/^-(L|follow)$/),
    deletes: has(/^-delete$/),
    choose(entry: TreeEntry): Choice {
      const choice = { uses: false, enters: true };
      if (!(entry.depth < minDepth)) {
        const passes = expression(entry, choice, true);
        if (!hasAction) choice.uses = passes !== false;
      }
      return { uses: choice.uses, enters: (choice.enters || !mayPrune) && !(entry.depth >= maxDepth) };
    },
  };
}

/** Takes its tokens off the list, up to a closing parenthesis. */
function parseExpression(tokens: Word[]): Expression {
  const left = parseConjunction(tokens);
  const operator = tokens[0]?.text;
  if (operator === undefined || operator === ")") return left;
  tokens.shift();
  const right = parseExpression(tokens);
  return (entry, choice, certain) => {
    const first = left(entry, choice, certain);
    if (operator === ",") return right(entry, choice, certain);
    if (first) return true;
    const second = right(entry, choice, certain && first === false);
    return second || (first === false ? second : undefined);
  };
}

function parseConjunction(tokens: Word[]): Expression {
  const terms: Expression[] = [];
  while (tokens[0] && !/^(-o|-or|,|\))$/.test(tokens[0].text)) terms.push(parseTerm(tokens));
  return (entry, choice, certain) => {
    let result: Truth = true;
    for (const term of terms) {
      const truth = term(entry, choice, certain && result === true);
      if (truth === false) return false;
      if (truth === undefined) result = undefined;
    }
    return result;
  };
}

function parseTerm(tokens: Word[]): Expression {
  const name = tokens.shift()?.text ?? "";
  if (name === "!" || name === "-not") {
    const inner = parseTerm(tokens);
    return (entry, choice, certain) => {
      const truth = inner(entry, choice, certain);
      return truth === undefined ? undefined : !truth;
    };
  }
  if (name === "(") {
    const inner = parseExpression(tokens);
    tokens.shift();
    return inner;
  }
  const value = TAKES_VALUE.test(name) ? tokens.shift() : undefined;
  const runsCommand = /^-(exec|ok)/.test(name);
  if (runsCommand) tokens.splice(0, tokens.findIndex(({ text }) => text === ";" || text === "+") + 1);
  return (entry, choice, certain) => {
    if (ACTION.test(name)) choice.uses = true;
    if (name === "-prune" && certain) choice.enters = false;
    return runsCommand ? undefined : test(name, value, entry);
  };
}

function test(name: string, value: Word | undefined, entry: TreeEntry): Truth {
  if (ACTION.test(name) || /^-(a|and|true|prune|m(ax|in)depth|depth|follow|xdev)$/.test(name)) return true;
  if (!value || value.computed) return undefined;
  if (name === "-type") return value.text.includes(entry.isLink ? "l" : entry.isFolder ? "d" : "f");
  const [, ignoresCase, part] = /^-(i?)(name|path|wholename)$/.exec(name) ?? [];
  if (!part) return undefined;
  const text = part === "name" ? entry.name : entry.path;
  return ignoresCase ? fitsPattern(literal(value.text.toLowerCase()), text.toLowerCase()) : fitsPattern(value, text);
}
