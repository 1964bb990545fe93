// JSON as people write it: comments, trailing commas, a key that is given twice.
import type { Node, ParseError } from "jsonc-parser";
import { UsageError, userErrorMessage } from "../core/errors.ts";
import { isObject, type JsonObject } from "../core/util/json.ts";
import { readStrictText } from "../platform/files/files.ts";
import type { Problem } from "./types.ts";

/** A file of which nothing can be used. Its message never quotes the file, which may hold secrets. */
export class ConfigFileError extends UsageError {
  readonly problem: Problem;

  constructor(path: string, message: string, fix = "Correct the file, or move it away.") {
    super(`${path}: ${message} ${fix}`);
    this.problem = { path, message, fix };
  }
}

/** The value if it is an object, else an empty one. */
export function objectOf(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** The strings of a list, or the one string that stands for a list. */
export function stringsOf(value: unknown): string[] {
  return [value].flat().filter((item) => typeof item === "string");
}

/** Undefined if there is no such file. Throws ConfigFileError. */
export async function readJson(path: string, problems: Problem[]): Promise<JsonObject | undefined> {
  let text: string | undefined;
  try {
    text = readStrictText(path);
  } catch (error) {
    throw new ConfigFileError(path, `Cannot be read: ${userErrorMessage(error)}`);
  }
  return text === undefined ? undefined : parseJson(text, path, problems);
}

/** For a file that a session can do without: if it cannot be read, that is one more problem. */
export function tryJson(path: string, problems: Problem[]): Promise<JsonObject | undefined> {
  return readJson(path, problems).catch((error) => {
    if (!(error instanceof ConfigFileError)) throw error;
    problems.push({ ...error.problem, message: `${error.problem.message} Nothing in it is used.` });
    return undefined;
  });
}

/** Throws ConfigFileError. An empty text is an empty object. */
export async function parseJson(text: string, path: string, problems: Problem[]): Promise<JsonObject> {
  const { parseTree, printParseErrorCode } = await import("jsonc-parser");
  const placeOf = (offset: number) => {
    const lines = text.slice(0, offset).split("\n");
    return `${path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
  };
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&");
    throw new ConfigFileError(placeOf(errors[0].offset), `Not valid JSON (${cause.toLowerCase()}).`);
  }
  const onRepeat = ({ offset, value }: Node) => {
    const message = `"${value}" is given twice. Lists and objects are joined; otherwise the later one counts.`;
    problems.push({ path: placeOf(offset), message, fix: "Keep one." });
  };
  const value = tree ? valueIn(tree, onRepeat) : {};
  if (isObject(value)) return value;
  throw new ConfigFileError(path, "It must hold one JSON object, in braces.");
}

/** The library's own `getNodeValue` keeps only the last of a repeated key, which could drop a list of deny rules. */
function valueIn({ type, children = [], value }: Node, onRepeat: (key: Node) => void): unknown {
  if (type === "array") return children.map((child) => valueIn(child, onRepeat));
  if (type !== "object") return value;
  const entries = new Map<string, unknown>();
  for (const [key, node] of children.map((property) => property.children ?? [])) {
    if (!key || !node) continue;
    if (entries.has(key.value)) onRepeat(key);
    entries.set(key.value, joinValues(entries.get(key.value), valueIn(node, onRepeat)));
  }
  return Object.fromEntries(entries);
}

/**
 * Objects join key by key, lists accumulate, and of anything else the stronger stays.
 * `replaces` picks the places, as dotted keys, where the stronger value stays whatever it is.
 */
export function joinValues(weak: unknown, strong: unknown, replaces?: RegExp, place = ""): unknown {
  if (strong === undefined) return weak;
  if (replaces?.test(place)) return strong;
  if (Array.isArray(weak) && Array.isArray(strong)) return [...new Set([...weak, ...strong])];
  if (!isObject(weak) || !isObject(strong)) return strong;
  const joined = new Map(Object.entries(weak));
  for (const [key, value] of Object.entries(strong)) {
    joined.set(key, joinValues(joined.get(key), value, replaces, place ? `${place}.${key}` : key));
  }
  return Object.fromEntries(joined);
}
