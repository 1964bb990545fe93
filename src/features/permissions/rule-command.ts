// /permissions: lists, adds and removes rules.
import { parseRule, ruleProblem } from "../../config/settings/rule-syntax.ts";
import { UsageError } from "../../core/errors.ts";
import type { Host } from "../../core/extension.ts";
import type { Services } from "../../core/services.ts";
import type { PermissionMode } from "../../core/tools/permission-mode.ts";
import { describeMode } from "./modes.ts";
import type { Rulebook } from "./rulebook.ts";
import { RULE_KINDS, type RuleKind } from "./rules/rules.ts";
import { type RuleLists, withoutRule, withRules } from "./saved-rules.ts";

export interface RuleCommandContext {
  host: Host;
  rulebook: Rulebook;
  services: Services;
  mode: PermissionMode;
  onlyManagedAllows?: boolean;
}

const USAGE = "Write /permissions allow|ask|deny <rule>, or /permissions remove [allow|ask|deny] <rule>.";

export async function runRuleCommand(args: string, context: RuleCommandContext): Promise<string> {
  const [verb, rest] = firstWord(args);
  if (verb === "" || (verb === "list" && !rest)) return describe(context);
  if (verb === "json" && !rest) return JSON.stringify(listed(context.rulebook));
  const kind = kindNamed(verb);
  if (kind && rest) return add(kind, rest, context);
  if (verb !== "remove" || !rest) throw new UsageError(USAGE);
  const [second, text] = firstWord(rest);
  const only = text ? kindNamed(second) : undefined;
  return only ? remove([only], text, context) : remove(RULE_KINDS, rest, context);
}

function firstWord(text: string): [string, string] {
  const [, word = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(text.trim()) ?? [];
  return [word.toLowerCase(), rest];
}

const kindNamed = (word: string) => RULE_KINDS.find((kind) => kind === word);

function listed(rulebook: Rulebook) {
  return RULE_KINDS.flatMap((kind) => [
    ...rulebook
      .others()
      .filter((rule) => rule.kind === kind)
      .map(({ text, exemptions, source }) => ({ kind, rule: text, except: exemptions, source, removable: false })),
    ...rulebook
      .own()
      [kind].map((rule) => ({ kind, rule, except: [], source: rulebook.sourceOf(kind), removable: true })),
  ]);
}

function describe({ mode, rulebook }: RuleCommandContext): string {
  const lines = listed(rulebook).map(({ kind, rule, except, source }) => {
    const exceptions = except.length > 0 ? ` except ${except.join(", ")}` : "";
    return `${kind.padEnd(5)}  ${rule}${exceptions}  (${source})`;
  });
  const folders = `Working folders: ${rulebook.locations().working.join(", ")}`;
  return [describeMode(mode), folders, ...(lines.length > 0 ? lines : ["There are no rules."])].join("\n");
}

async function add(kind: RuleKind, text: string, context: RuleCommandContext): Promise<string> {
  const { rulebook, onlyManagedAllows } = context;
  if (kind === "allow" && onlyManagedAllows) {
    throw new UsageError("The managed settings set allowManagedPermissionRulesOnly, so only their allow rules count.");
  }
  const problem = ruleProblem(text) ?? whyUseless(kind, text, context);
  if (problem) throw new UsageError(problem);
  await change(kind, (lists) => withRules(lists, kind, [text]), context);
  const stricter = RULE_KINDS.slice(0, RULE_KINDS.indexOf(kind));
  const winner = rulebook.rules().find((rule) => stricter.includes(rule.kind) && rule.text === text);
  const overruled = winner ? ` The ${winner.kind} rule of ${winner.source} still wins.` : "";
  return `Added the ${kind} rule ${text} to ${rulebook.sourceOf(kind)}.${overruled}`;
}

/** A rule that is well formed, but would never match, gives a false sense of safety. */
function whyUseless(kind: RuleKind, text: string, { host, rulebook }: RuleCommandContext): string | undefined {
  const { tool = "", specifier } = parseRule(text) ?? {};
  if (/\)[\s,]+[\w*-]+\(/.test(specifier ?? "")) return "Add one rule at a time.";
  if (tool.includes("*")) {
    const isTooWide = kind === "allow" && !/^mcp__[^*]+__/.test(tool);
    return isTooWide ? "An allow rule must name its tool, or an MCP server as in mcp__server__*." : undefined;
  }
  // A server may connect later, and Task is the former name of Agent.
  if (!tool.startsWith("mcp__") && tool !== "Task" && !host.findTool(tool)) {
    const meant = host.tools().find(({ name }) => name.toLowerCase() === tool.toLowerCase());
    return `There is no tool named ${tool}. ${meant ? `Write ${meant.name}.` : "A command's rule looks like Bash(npm test *)."}`;
  }
  if (kind === "allow" && tool === "Write" && specifier) return `Write Edit(${specifier}), which covers Write too.`;
  const isExemption = /^(Read|Edit)$/.test(tool) && specifier?.startsWith("!");
  if (isExemption && !rulebook.own()[kind].some((earlier) => parseRule(earlier)?.tool === tool)) {
    return `${text} takes paths out of the ${kind} rules for ${tool} that you added here, and there are none.`;
  }
  return undefined;
}

async function remove(kinds: readonly RuleKind[], text: string, context: RuleCommandContext): Promise<string> {
  const matching = listed(context.rulebook).filter(({ kind, rule }) => kinds.includes(kind) && rule === text);
  if (matching.length === 0) throw new UsageError(`There is no rule ${text}. /permissions lists them.`);
  const [own, second] = matching.filter(({ removable }) => removable);
  if (own && second) throw new UsageError(`Say which one, as in /permissions remove ${second.kind} ${text}`);
  const staying = matching
    .filter(({ removable }) => !removable)
    .map(({ kind, source }) => `The ${kind} rule ${text} comes from ${source}, and can be changed only there.`);
  if (!own) throw new UsageError(staying.join("\n"));
  await change(own.kind, (lists) => withoutRule(lists, own.kind, text), context);
  return [`Removed the ${own.kind} rule ${text} from ${own.source}.`, ...staying].join("\n");
}

/** Nothing changes unless the sandbox can enforce the result, and it can be saved. */
async function change(kind: RuleKind, edit: (lists: RuleLists) => RuleLists, context: RuleCommandContext) {
  const { rulebook, services } = context;
  const takeBack = rulebook.apply(edit);
  try {
    await services.sandbox?.followLimits();
    await rulebook.save(kind, edit);
  } catch (error) {
    takeBack();
    throw error;
  }
}
