import { aliasOf } from "../../core/tools/aliases.ts";
import type { Tool } from "../../core/tools/tool.ts";

const NAME_WEIGHT = 3;

/** The tools that a query names, or else its best `limit` matches by keyword. */
export function search(tools: readonly Tool[], query: string, limit: number): Tool[] {
  const selecting = /^\s*select:/.test(query);
  const terms = query
    .replace(/^\s*select:/, "")
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const named = terms.flatMap((term) => tools.filter((tool) => isNamed(tool, term)));
  if (selecting || named.length >= terms.length) return [...new Set(named)];

  const words = terms.flatMap((term) => term.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []);
  const texts = tools.map((tool) => ({ tool, name: tool.name.toLowerCase(), about: tool.description.toLowerCase() }));
  const scores = new Map<Tool, number>(named.map((tool) => [tool, NAME_WEIGHT]));
  for (const word of words) {
    const hits = texts.filter(({ name, about }) => name.includes(word) || about.includes(word));
    // A word that many tools share says little about any of them.
    for (const { tool, name } of hits) {
      scores.set(tool, (scores.get(tool) ?? 0) + (name.includes(word) ? NAME_WEIGHT : 1) / hits.length);
    }
  }
  return [...scores]
    .sort(([, a], [, b]) => b - a)
    .slice(0, limit)
    .map(([tool]) => tool);
}

function isNamed({ name }: Tool, term: string): boolean {
  return name.toLowerCase() === term || aliasOf(name).toLowerCase() === term;
}
