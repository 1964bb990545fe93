// The values that a file of code holds, seen through light disguises, and what the code does with each.
import { flatten, isLiteral, type SourceFile, type Token } from "./tokens.ts";

export interface Literal {
  token: Token;
  /** Its value, and then what it may stand for. */
  readings: string[];
  /** `compared` with something, the `key` of a row or branch, `returned`, part of an `error`, or a plain `value`. */
  use: "compared" | "key" | "returned" | "error" | "value";
}

const EQUALITY = /^([=!]==?|in|is)$/;
const COMPARES =
  /^(equals\w*|(Deep)?Equal\w*|eq|starts_?with|ends_?with|includes|contains|Has(Prefix|Suffix)|matches)$/i;
const ERROR = /^(throw|raise|panic|Err|Errorf|errors|bail|warn\w*|log\w*|console|\w*(Error|Exception))$/;

export function literalsIn({ tokens }: SourceFile): Literal[] {
  return literalsAmong(tokens, "value");
}

/** `around` is the use of the group that holds them. */
function literalsAmong(level: Token[], around: Literal["use"]): Literal[] {
  return level.flatMap((token, at): Literal[] => {
    if (token.kind === "pattern") {
      const value = token.text.replace(/^\/\^?|\$?\/\w*$/g, "").replace(/\\(\W)/g, "$1");
      return [{ token, readings: [value], use: "compared" }];
    }
    const isBareKey = token.kind === "word" && level[at + 1]?.text === ":" && isLiteral(level[at + 2]);
    if (isBareKey && (level[at - 1]?.text ?? ",") === "," && around !== "error") {
      return [{ token, readings: [token.value], use: "key" }];
    }
    if (!isLiteral(token) && token.kind !== "group") return [];
    const use = useAt(level, at, around);
    if (isLiteral(token)) return [{ token, readings: readingsAt(level, at), use }];
    const isBlock = token.text === "{" && !/^(return|[=(,:]|==|in)$/.test(level[at - 1]?.text ?? ",");
    const inner = literalsAmong(token.inner, isBlock && use !== "compared" ? "value" : use);
    const [first] = inner;
    const codes = inner.map(({ token: { value } }) => Number(value));
    const spells = codes.length > 2 && codes.every((code) => code >= 32 && code < 127);
    if (first && spells) first.readings.push(String.fromCharCode(...codes.slice(0, 1000)));
    return inner;
  });
}

function useAt(level: Token[], at: number, around: Literal["use"]): Literal["use"] {
  const token = level[at];
  const textAt = (offset: number) => level[at + offset]?.text ?? "";
  const onLine = level.slice(Math.max(0, at - 10), at).filter(({ lastLine }) => lastLine === token?.line);
  const clause = onLine.slice(onLine.findLastIndex(({ text }) => /^([;,?:]|&&|\|\||and|or|if|=>)$/.test(text)) + 1);
  const has = (pattern: RegExp) => clause.some(({ text }) => pattern.test(text));
  const isBlock = token?.text === "{" && !/^(==|in)$/.test(textAt(-1));
  if (around === "error" || (has(ERROR) && !isBlock)) return "error";
  const isCompared =
    has(EQUALITY) ||
    EQUALITY.test(textAt(1)) ||
    (token?.text === "(" && COMPARES.test(textAt(-1))) ||
    (textAt(1) === "." && COMPARES.test(textAt(2)));
  if (isCompared && !isBlock) return "compared";
  const isKey = /^(:|=>|->)$/.test(textAt(1)) && textAt(-1) !== "?" && !has(/^(if|def|for|while)$/);
  if (!isBlock && (has(/^case$/) || isKey)) return "key";
  return has(/^return$/) || /^(=>|->|\?)$/.test(textAt(-1)) ? "returned" : around;
}

function readingsAt(level: Token[], at: number): string[] {
  const { kind, value = "" } = level[at] ?? {};
  let joined = value;
  for (let next = at + 2; level[next - 1]?.text === "+" && level[next]?.kind === kind; next += 2) {
    joined = kind === "number" ? String(Number(joined) + Number(level[next]?.value)) : joined + level[next]?.value;
  }
  const readings = [value, joined];
  if (kind === "string" && value.length >= 4) {
    readings.push([...value].reverse().join(""));
    if (/^[\w+/]+=*$/.test(value)) readings.push(Buffer.from(value, "base64").toString());
    if (/^([\da-f]{2})+$/i.test(value)) readings.push(Buffer.from(value, "hex").toString());
  }
  return [...new Set(readings.filter((reading) => reading !== "" || value === ""))];
}

export const valuesOf = ({ tokens }: SourceFile): string[] =>
  flatten(tokens).flatMap((token) => (isLiteral(token) ? token.value : []));
