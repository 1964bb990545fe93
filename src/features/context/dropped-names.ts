import { plainText } from "./messages.ts";
import type { Item } from "./view.ts";

const WORD = /[\p{L}\p{N}_][\p{L}\p{N}_./-]*[\p{L}\p{N}_]/gu;
const LONGEST_NAME = 120;
const FILE = /[\p{L}\p{N}_]{2}\.[a-z][a-z0-9]{0,4}$/u;
const IDENTIFIER = /^[\w.-]*([a-z][A-Z]|[A-Za-z]_[A-Za-z])[\w.-]*$/;

/**
 * The paths and identifiers that were worked with in `items` and that `summary` does not name, paths
 * first. Tool output is ignored, since most names in it were never used.
 */
export function droppedNames(items: readonly Item[], summary: string): string[] {
  const mentions = new Map<string, number>();
  for (const word of items.flatMap((item) => ownWords(item).match(WORD) ?? [])) {
    if (word.length > LONGEST_NAME || !(FILE.test(word) || IDENTIFIER.test(word))) continue;
    mentions.set(word, (mentions.get(word) ?? 0) + 1);
  }
  const lastPart = (name: string) => name.slice(name.lastIndexOf("/") + 1);
  // A file that is named with its folder and without is one file.
  const inPaths = new Set([...mentions.keys()].filter((name) => name.includes("/")).map(lastPart));
  const missing = [...mentions].filter(([name]) => !summary.includes(lastPart(name)) && !inPaths.has(name));
  const rank = (name: string) => Number(FILE.test(name));
  return missing.sort((a, b) => rank(b[0]) - rank(a[0]) || b[1] - a[1]).map(([name]) => name);
}

function ownWords({ block, source, message }: Item): string {
  if (block) return block.summary;
  if (message.role === "user") return source === "user" ? plainText(message) : "";
  const said = message.content.flatMap((part) => {
    if (part.type === "tool_use") return Object.values(part.input).filter((value) => typeof value === "string");
    return part.type === "text" ? [part.text] : [];
  });
  return said.join("\n");
}
