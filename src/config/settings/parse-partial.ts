// Keeps what is valid of a document, so that one bad entry costs only itself.
import type * as z from "zod";
import { isObject, type JsonObject } from "../../core/util/json.ts";

export type JsonPath = readonly PropertyKey[];

export interface ValidationIssue {
  place: JsonPath;
  /** Absent for a key that the schema does not know. */
  expected?: string;
}

/** Stands in for a dropped item until the end, so that later items keep their index in messages. */
const DROPPED = Symbol("dropped");

/** `permissions.deny[2]`. */
export function nameOf(place: JsonPath): string {
  return place.map((key, at) => (typeof key === "number" ? `[${key}]` : `${at ? "." : ""}${String(key)}`)).join("");
}

/** The value is undefined if something that the whole document needs is wrong. The input is not changed. */
export function parsePartial<Value>(
  schema: z.ZodType<Value>,
  input: JsonObject,
): { value?: Value; flaws: ValidationIssue[] } {
  const document = copyOf(input);
  const flaws: ValidationIssue[] = [];
  for (;;) {
    const { error } = schema.safeParse(document);
    const issues = (error?.issues ?? []).flatMap(narrow).filter(({ path }) => !isDropped(document, path));
    if (issues.length === 0) return { value: schema.parse(copyOf(document)), flaws };
    const onePerPlace = new Map(issues.map((issue) => [JSON.stringify(issue.path), issue]));
    for (const issue of onePerPlace.values()) {
      if (isDropped(document, issue.path) || mend(document, issue)) continue;
      const found = flawsOf(document, issue, flaws);
      flaws.push(...found.flaws);
      if (found.drop.some((place) => place.length === 0)) return { flaws };
      for (const place of found.drop) put(document, place, DROPPED);
    }
  }
}

/** Of a union's alternatives, the one whose type the value has says what is really wrong. */
function narrow(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== "invalid_union") return [issue];
  const meant = issue.errors.find((list) => list.every((one) => one.path.length > 0 || one.code !== "invalid_type"));
  return meant?.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

/** What is plainly meant: one string for a list of them, and a number or switch as a variable's value. */
function mend(document: unknown, issue: z.core.$ZodIssue): boolean {
  if (issue.code !== "invalid_type") return false;
  const value = valueAt(document, issue.path);
  const isVariable = issue.path.at(-2) === "env" || issue.path.at(-2) === "headers" || issue.path.at(-2) === "args";
  // Several arguments in one string would be passed as one.
  if (issue.expected === "array" && typeof value === "string" && issue.path.at(-1) !== "args") {
    put(document, issue.path, [value]);
  } else if (isVariable && issue.expected === "string" && (typeof value === "number" || typeof value === "boolean")) {
    put(document, issue.path, String(value));
  } else return false;
  return true;
}

function flawsOf(
  document: unknown,
  issue: z.core.$ZodIssue,
  known: ValidationIssue[],
): { flaws: ValidationIssue[]; drop: JsonPath[] } {
  const { path } = issue;
  if (issue.code === "unrecognized_keys") {
    const drop = issue.keys.map((key) => [...path, key]);
    return { flaws: drop.map((place) => ({ place })), drop };
  }
  if (valueAt(document, path) !== undefined) {
    return { flaws: [{ place: path, expected: issue.message.replace(/^Invalid (input|option): /, "") }], drop: [path] };
  }
  // A key that is required takes its object with it. If it was there but wrong, one flaw tells of both.
  const parent = path.slice(0, -1);
  const earlier = known.find((flaw) => nameOf(flaw.place) === nameOf(path));
  const expected = `needs "${String(path.at(-1))}"`;
  if (earlier) Object.assign(earlier, { place: parent, expected: `${expected} (${earlier.expected})` });
  return { flaws: earlier ? [] : [{ place: parent, expected }], drop: [parent] };
}

function valueAt(document: unknown, place: JsonPath): unknown {
  return place.reduce(
    (value, key) => (typeof value === "object" && value ? Reflect.get(value, key) : undefined),
    document,
  );
}

/** Whether the place, or what holds it, is gone. */
function isDropped(document: unknown, place: JsonPath): boolean {
  return place.some((_, at) => {
    const value = valueAt(document, place.slice(0, at + 1));
    return value === DROPPED || (value === undefined && at < place.length - 1);
  });
}

function put(document: unknown, place: JsonPath, value: unknown): void {
  const holder = valueAt(document, place.slice(0, -1));
  const key = place.at(-1) ?? "";
  if (isObject(holder) && value === DROPPED) Reflect.deleteProperty(holder, key);
  else if (typeof holder === "object" && holder) Reflect.set(holder, key, value);
}

/** Without dropped items, and without keys that are undefined or would reach an object's prototype. */
function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => item !== DROPPED).map((item) => copyOf(item ?? null));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).filter(([key, inner]) => inner !== undefined && key !== "__proto__");
  return Object.fromEntries(entries.map(([key, inner]) => [key, copyOf(inner)]));
}
