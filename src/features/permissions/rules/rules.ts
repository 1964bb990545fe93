import { parseRule, type RuleParts } from "../../../config/settings/rule-syntax.ts";
import type { Additions } from "../../../core/services.ts";

export const RULE_KINDS = ["deny", "ask", "allow"] as const;
export type RuleKind = (typeof RULE_KINDS)[number];

export interface RuleOrigin {
  /** The file or flag, for messages. */
  source: string;
  /** What a `/pattern` is relative to. */
  root: string;
  /** Set for a project's own settings, whose `root` is that project's folder. */
  ofProject?: boolean;
}

export interface Rule extends RuleParts, RuleOrigin {
  kind: RuleKind;
  text: string;
  /** Later `!pattern` rules of the same list, which take paths out of this one. */
  exemptions: string[];
  /**
   * Limits a deny or ask rule to this working folder and checkout. Otherwise it applies in every checkout of the
   * project.
   */
  isLocal?: boolean;
}

/** Reads one list of rules. What is malformed is left out: whoever loaded the list reports it. */
export function rulesFrom(kind: RuleKind, texts: readonly string[], origin: RuleOrigin): Rule[] {
  const rules: Rule[] = [];
  for (const text of texts) {
    const parts = parseRule(text);
    if (!parts) continue;
    // Task is the former name of Agent.
    const tool = parts.tool === "Task" ? "Agent" : parts.tool;
    const exempt = /^(Read|Edit)$/.test(tool) && parts.specifier?.startsWith("!") && parts.specifier.slice(1);
    if (exempt) for (const rule of rules.filter((earlier) => earlier.tool === tool)) rule.exemptions.push(exempt);
    else rules.push({ ...parts, ...origin, tool, kind, text, exemptions: [] });
  }
  return rules;
}

/** The deny and ask rules that the user added with /permissions. */
export function rulesAmong({ deny, ask, source }: Additions, root: string): Rule[] {
  return [...rulesFrom("deny", deny, { source, root }), ...rulesFrom("ask", ask, { source, root })];
}

/** Whether the rule's tool part covers this tool. An allow rule may have a wildcard only within one MCP server. */
export function namesTool({ tool, kind }: Rule, name: string): boolean {
  if (tool.includes("*")) return (kind !== "allow" || /^mcp__[^*]+__/.test(tool)) && fitsWildcard(tool, name);
  if (tool === "Edit" && name === "NotebookEdit") return true;
  const isServer = tool.startsWith("mcp__") && tool.split("__").length === 2;
  return tool === name || (isServer && name.startsWith(`${tool}__`));
}

/** A rule with no specifier, such as `Bash`, which covers every call of its tool. */
export const isBare = (rule: Rule): boolean => rule.specifier === undefined;

/** `*` stands for any text, and `\*` for a star. It never backtracks, so no pattern can make it slow. */
export function fitsWildcard(pattern: string, text: string): boolean {
  const [first = "", ...rest] = pattern.split(/(?<!\\)\*/).map((piece) => piece.replaceAll("\\*", "*"));
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** As `fitsWildcard`, but a closing ` *` or `:*` also stands for no arguments at all. */
export function fitsPhrase(specifier: string, text: string): boolean {
  const stem = /^(.*)[ :]\*$/s.exec(specifier)?.[1];
  if (stem === undefined) return fitsWildcard(specifier, text);
  // `npm run test:*` is also how people write "every script whose name starts with test:".
  return [stem, `${stem} *`, specifier].some((pattern) => fitsWildcard(pattern, text));
}
