// Finds the JSON objects in what a hook or a model printed.
import { isObject, type JsonObject, jsonIn } from "../../core/util/json.ts";

const MAX_CANDIDATES = 200;

/** The JSON objects in a text that also holds other things. */
export function objectsIn(text: string): JsonObject[] {
  const objects: JsonObject[] = [];
  const opening = /\{\s*"/g;
  let misses = 0;
  for (let found = opening.exec(text); found && misses < MAX_CANDIDATES; found = opening.exec(text)) {
    const end = closingOf(text, found.index);
    const object = jsonIn(text.slice(found.index, end));
    if (isObject(object)) objects.push(object);
    else misses++;
    opening.lastIndex = isObject(object) ? end : found.index + 1;
  }
  return objects;
}

function closingOf(text: string, start: number): number {
  let depth = 0;
  let quoted = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === '"') quoted = !quoted;
    else if (quoted && char === "\n") break;
    else if (quoted) at += char === "\\" ? 1 : 0;
    else if (char === "{") depth++;
    else if (char === "}" && --depth === 0) return at + 1;
  }
  return start;
}
