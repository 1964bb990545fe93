import type { Tool } from "../../core/tools/tool.ts";
import { count, oneLine } from "../../core/util/text.ts";

type Described = Pick<Tool, "name" | "description">;

const SUMMARY_CHARS = 64;

/** Names tools in at most `maxChars` characters, with as much detail as fits. */
export function listing(tools: readonly Described[], maxChars: number): string {
  const own: Described[] = [];
  const servers = new Map<string, string[]>();
  for (const tool of tools) {
    const [, prefix, rest] = /^(mcp__.+?__)(.+)$/.exec(tool.name) ?? [];
    if (prefix && rest) servers.set(prefix, [...(servers.get(prefix) ?? []), rest]);
    else own.push(tool);
  }
  const explained = families(own);
  const bare = own.length > 0 ? [own.map((tool) => tool.name).join(", ")] : [];
  const named = [...servers].map(([prefix, names]) => `${prefix}{${names.join(",")}}`);
  const counted = [...servers].map(([prefix, names]) => `${prefix}* (${count(names.length, "tool")})`);
  const levels = [
    [...explained, ...named],
    [...explained, ...counted],
    [...bare, ...counted],
  ].map((lines) => lines.join("\n"));
  return levels.find((text) => text.length <= maxChars) ?? oneLine(levels.at(-1) ?? "", maxChars);
}

/** Neighbours that differ only in their last word, such as TaskCreate and TaskList, share the first one's summary. */
function families(tools: readonly Described[]): string[] {
  const groups: { stem: string; names: string[]; summary: string }[] = [];
  for (const { name, description } of tools) {
    const stem = name.replace(/(?<=[a-z])[A-Z][a-z]+$|_[a-z]+$/, "");
    const last = groups.at(-1);
    if (last?.stem === stem) last.names.push(name);
    else groups.push({ stem, names: [name], summary: summaryOf(description) });
  }
  return groups.map(({ names, summary }) => `${names.join(", ")}: ${summary}`);
}

/** The first sentence, or as many of its clauses as fit. */
function summaryOf(description: string): string {
  const sentence = description.split(/[.:;](?:\s|$)|\n/, 1)[0] ?? "";
  return oneLine(sentence, SUMMARY_CHARS).replace(/,[^,]*\u2026$/, "");
}
