// Finds a tool call that a model wrote as text, in the syntax of its chat template. Such a call is never run: the text
// may only be an echo of a file or a web page.
import { isObject, jsonIn } from "../../core/util/json.ts";
import { nearToolName } from "./names.ts";

/** How each family of models begins a call. No tool need have the name, since such a reply is no answer either way. */
const OPENER = new RegExp(
  [
    // Hermes, Qwen, GLM, Granite, Nemotron, MiniMax, Seed
    /<([\w-]+:)?(tool_?calls?|tool_use|function_?calls?|tools)>\s*([[{]|<\w|[\w.-]+\s*(<arg_key>|[({]))/,
    // A call with no arguments, or one that breaks off at once
    /<tool_call>[\w.-]+\s*<\/tool_call>|(?<=^|\n)<tool_call>\s*(<\/tool_call>\s*)?$/,
    // Qwen Coder without its outer tag, Llama, and calls in XML
    /<function=[\w.-]+>|<([\w-]+:)?(invoke|function|tool_call|tool)\s+name=["'][\w.-]+["'](\s*>\s*[<{]|\s+arguments=)/,
    // Mistral, Phi
    /\[TOOL_CALLS\]\s*([[{]|[\w.-]+\s*(\[ARGS\]|\[CALL_ID\]|\{))|\[TOOL_REQUEST\]\s*\{|functools\[\s*\{/,
    // Special tokens: Llama, DeepSeek, Kimi, Granite, LFM, Command R, Gemma
    /<[|｜](python_tag|python_start|tool[_▁]calls?([_▁][a-z]+){0,2}|START_ACTION)[|｜]?>\s*([[{<]|[\w.:-]+\s*[({<])/,
    /<｜DSML｜(function_calls|invoke)|<start_function_call>\s*call:/,
    // gpt-oss
    /(<\|start\|>assistant\s*)?(<\|channel\|>)?((commentary|analysis)\s+)?to=functions\.[\w.-]+[^\n{]{0,80}\{/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);
/** Ends as a call does, and not as a sentence. */
const CALL_END = /([>}\]]|["'\d]\))$/;

const NAME_KEYS = ["name", "tool", "tool_name", "function", "action", "recipient_name"];
const INPUT_KEYS = ["arguments", "parameters", "args", "input", "tool_input", "action_input"];
const WRAPPER_KEYS = ["tool_calls", "tool_call", "function_call", "functionCall", "function"];
/** The start of a call in JSON, which may be broken further on. */
const JSON_HEAD = new RegExp(
  `^[[\\s]*\\{\\s*["'](?:${NAME_KEYS.join("|")})["']\\s*:\\s*["']([^"']+)["']\\s*,\\s*["'](?:${INPUT_KEYS.join("|")})["']\\s*:`,
);
/** A word where a call has its tool's name: first, after a tag or a token, or as the value of a key for names. */
const CALLED_NAME = new RegExp(
  `(?<=^|[<>[\\]]|function=|functions\\.|call:|(?:${NAME_KEYS.join("|")})["']? ?[:=] ?["'])[\\w-]+`,
  "gm",
);
/** Of more candidates than this, only the last are examined, which bounds the work on a very long reply. */
const MAX_CANDIDATES = 50;

interface Found {
  /** Only blanks come before it on its line. */
  startsLine: boolean;
  startsText: boolean;
  endsText: boolean;
}

/** Whether a call stands on a line of its own or ends the text. One that is quoted, or inside a sentence, does not count. */
export function hasTextCall(text: string, toolNames: readonly string[]): boolean {
  return callsIn(text, toolNames).some(({ startsLine, endsText }) => startsLine || endsText);
}

export function endsInTextCall(text: string, toolNames: readonly string[]): boolean {
  return callsIn(text, toolNames).some(({ endsText }) => endsText);
}

/** Whether the text is one code block and no more, which holds a call to one of these tools and no more. */
export function isFencedCall(text: string, toolNames: readonly string[]): boolean {
  const [opening = "", ...lines] = text.trim().split(/\r?\n/);
  const fence = /^(`{3,}|~{3,})[^`]*$/.exec(opening)?.[1];
  if (!fence) return false;
  const closing = lines.findIndex((line) => line.trim().startsWith(fence));
  if (closing >= 0 && closing < lines.length - 1) return false;
  const code = lines.slice(0, closing < 0 ? undefined : closing).join("\n");
  const calls = callsIn(code, toolNames);
  const isAllCalls = calls.some(({ startsText }) => startsText) && calls.some(({ endsText }) => endsText);
  return isAllCalls && [...code.matchAll(CALLED_NAME)].some(([name]) => nearToolName(name, toolNames));
}

function callsIn(whole: string, toolNames: readonly string[]): Found[] {
  const text = withoutQuotations(whole).trim();
  const isTool = (name: unknown) => typeof name === "string" && nearToolName(name, toolNames) !== undefined;
  const endsAsCall = CALL_END.test(text.slice(-2));
  const marked = [...text.matchAll(OPENER)].slice(-MAX_CANDIDATES).map(({ index }) => {
    return { startsLine: startsLine(text, index), startsText: index === 0, endsText: endsAsCall };
  });
  return [...marked, ...jsonCallsIn(text, isTool), ...namedCallsIn(text, isTool)];
}

/** Puts a full stop in the place of each code block, code span and quoted line. Gemma calls in a `tool_code` block. */
function withoutQuotations(text: string): string {
  return text
    .replace(/\r\n/g, "\n")
    .replace(/^ {0,3}```tool_(code|call)\n/gm, "<tool_call>")
    .replace(/^[ \t]*(?:[-*] |\d+\. )?(`{3,}(?=[^`\n]*$)|~{3,}).*$[\s\S]*?(^[ \t]*\1[`~]*[ \t]*$|(?![\s\S]))/gm, ".")
    .replace(/(?<=\S\n\n)(( {4}|\t).*(\n|$))+/g, ".\n")
    .replace(/^ {0,3}>.*$/gm, ".")
    .replace(/(`{1,3})[^`\n]+\1/g, ".");
}

function startsLine(text: string, index: number): boolean {
  return text.slice(text.lastIndexOf("\n", index) + 1, index).trim() === "";
}

/** Bare JSON has no mark of its own, so it counts only if it names a tool. */
function jsonCallsIn(text: string, isTool: (name: unknown) => boolean): Found[] {
  const found: Found[] = [];
  let searchedTo = 0;
  for (const { index } of text.matchAll(/(\[\s*)?\{\s*["']/g)) {
    if (index < searchedTo) continue;
    const end = endOfBrackets(text, index);
    const source = text.slice(index, end);
    searchedTo = end;
    const value = jsonIn(source);
    if (!(value === undefined ? isTool(JSON_HEAD.exec(source)?.[1]) : isCall(value, isTool))) continue;
    const endsLine = /^[ \t;,]*(\n|$|[<{])/.test(text.slice(end));
    const endsText = /^\s*(<[^<>]+>\s*)*$/.test(text.slice(end));
    found.push({ startsLine: startsLine(text, index) && endsLine, startsText: index === 0, endsText });
  }
  return found;
}

function isCall(value: unknown, isTool: (name: unknown) => boolean): boolean {
  if (Array.isArray(value)) return value.some((item) => isCall(item, isTool));
  if (!isObject(value)) return false;
  // With a description, it is a tool's definition.
  const hasInput = INPUT_KEYS.some((key) => key in value) && !("description" in value);
  if (hasInput && NAME_KEYS.some((key) => isTool(value[key]))) return true;
  return WRAPPER_KEYS.some((key) => isCall(value[key], isTool));
}

/** Where the bracket at `start` is closed, or the end of the text if it never is. */
function endOfBrackets(text: string, start: number): number {
  let depth = 0;
  let isInString = false;
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === "\\") at++;
    else if (character === '"') isInString = !isInString;
    else if (isInString) continue;
    else if ("[{(".includes(character)) depth++;
    else if ("]})".includes(character) && --depth === 0) return at + 1;
  }
  return text.length;
}

/** Forms that begin a line with the tool's name: `[Read(file_path="a")]`, `Read{"file_path":…}`, `<Read><file_path>`. */
function namedCallsIn(text: string, isTool: (name: unknown) => boolean): Found[] {
  const starts = /^\[?([\w.-]+)(?:\[ARGS\])?(?=\(\s*(?:\w+\s*=\s*["'\d[{]|\{\s*")| ?\{\s*")|^<([\w-]+)>\s*<\w+>/gm;
  return [...text.matchAll(starts)].slice(-MAX_CANDIDATES).flatMap(({ index, 1: name, 2: tag }) => {
    if (!isTool(name ?? tag)) return [];
    const startsText = index === 0;
    if (tag) return [{ startsLine: text.includes(`</${tag}>`), startsText, endsText: text.endsWith(`</${tag}>`) }];
    const rest = text.slice(endOfBrackets(text, index));
    return [{ startsLine: /^[ \t;]*(\n|$)/.test(rest), startsText, endsText: rest === "" }];
  });
}
