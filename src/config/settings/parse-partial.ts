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

/** For example `permissions.deny[2]`. */
export function formatPath(place: JsonPath): string {
  return place.map((key, at) => (typeof key === "number" ? `[${key}]` : `${at ? "." : ""}${String(key)}`)).join("");
}

/** The value is undefined if something that the whole document needs is wrong. The input is not changed. */
export function parsePartial<Value>(
  schema: z.ZodType<Value>,
  input: JsonObject,
): { value?: Value; issues: ValidationIssue[] } {
  const document = copyOf(input);
  const issues: ValidationIssue[] = [];
  for (;;) {
    const { error } = schema.safeParse(document);
    const zodIssues = (error?.issues ?? []).flatMap(narrow).filter(({ path }) => !isDropped(document, path));
    if (zodIssues.length === 0) return { value: schema.parse(copyOf(document)), issues };
    const onePerPlace = new Map(zodIssues.map((issue) => [JSON.stringify(issue.path), issue]));
    for (const issue of onePerPlace.values()) {
      if (isDropped(document, issue.path) || coerce(document, issue)) continue;
      const found = describeIssue(document, issue, issues);
      issues.push(...found.issues);
      if (found.drop.some((place) => place.length === 0)) return { issues };
      for (const place of found.drop) put(document, place, DROPPED);
    }
  }
}

/** For a union, returns the issues of the alternative that has the value's type, which are more precise. */
function narrow(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== "invalid_union") return [issue];
  const meant = issue.errors.find((list) => list.every((one) => one.path.length > 0 || one.code !== "invalid_type"));
  return meant?.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

/** Turns a string into a list of one, or a number or boolean into a variable's text. Returns whether it did. */
function coerce(document: unknown, issue: z.core.$ZodIssue): boolean {
  if (issue.code !== "invalid_type") return false;
  const value = valueAt(document, issue.path);
  const isVariable = issue.path.at(-2) === "env" || issue.path.at(-2) === "headers" || issue.path.at(-2) === "args";
  // Several arguments in one string would be passed as one.
  const needsList = issue.expected === "array" && typeof value === "string" && issue.path.at(-1) !== "args";
  const needsText = isVariable && issue.expected === "string" && ["number", "boolean"].includes(typeof value);
  if (needsList) put(document, issue.path, [value]);
  if (needsText) put(document, issue.path, String(value));
  return needsList || needsText;
}

function describeIssue(
  document: unknown,
  issue: z.core.$ZodIssue,
  known: ValidationIssue[],
): { issues: ValidationIssue[]; drop: JsonPath[] } {
  const { path } = issue;
  if (issue.code === "unrecognized_keys") {
    const drop = issue.keys.map((key) => [...path, key]);
    return { issues: drop.map((place) => ({ place })), drop };
  }
  if (valueAt(document, path) !== undefined) {
    return {
      issues: [{ place: path, expected: issue.message.replace(/^Invalid (input|option): /, "") }],
      drop: [path],
    };
  }
  // Without a required key the whole object is dropped. If the key was dropped as invalid, both make one issue.
  const parent = path.slice(0, -1);
  const earlier = known.find(({ place }) => formatPath(place) === formatPath(path));
  const expected = `needs "${String(path.at(-1))}"`;
  if (earlier) Object.assign(earlier, { place: parent, expected: `${expected} (${earlier.expected})` });
  return { issues: earlier ? [] : [{ place: parent, expected }], drop: [parent] };
}

function valueAt(document: unknown, place: JsonPath): unknown {
  return place.reduce(
    (value, key) => (typeof value === "object" && value ? Reflect.get(value, key) : undefined),
    document,
  );
}

/** Whether the value, or one of its parents, has been dropped. */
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
