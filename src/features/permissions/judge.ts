// Deny rules, ask rules, plan mode and the agent's own files come first. Then the mode and the allow rules.
import { domainToASCII } from "node:url";
import { type Call, type PermissionDecision, strictest } from "../../core/tools/call.ts";
import { guardsOn, mayAccess, whatAllows } from "./files/file-access.ts";
import { changesOwnFile, isOwnFile } from "./files/own-files.ts";
import { ALLOW, denyOrAsk, needsApproval, type Policy, whilePlanning } from "./policy.ts";
import { coversPath, targetAt } from "./rules/path-rules.ts";
import { fitsPhrase, fitsWildcard, isBare, namesTool, type Rule } from "./rules/rules.ts";

export async function judge(call: Call, policy: Policy): Promise<PermissionDecision> {
  const { subject } = call;
  const matched = policy.rules.filter((rule) => matches(rule, call, policy));
  const allowed = policy.mode === "bypassPermissions" || matched.some((rule) => rule.kind === "allow");
  let result: PermissionDecision;
  if (subject && "command" in subject) {
    result = await (await import("./commands/judge-command.ts")).judgeCommand(call, subject, policy);
    if (result.decision === "open" && policy.place === "usual") result = { ...result, mode: "auto" };
  } else if (subject && "path" in subject) {
    result = await judgePath(call, subject.path, allowed, policy);
  } else if (subject && "url" in subject) {
    const host = hostOf(subject.url);
    const missing = { why: `Fetching from ${host} needs approval.`, rules: [`${call.name}(domain:${host})`] };
    result = allowed ? ALLOW : needsApproval(missing);
  } else {
    result = judgeByName(call, allowed, policy);
  }
  return strictest([denyOrAsk(matched), result]) ?? result;
}

/** Whether a rule matches a call or any part of it. */
export async function touches(rule: Rule, call: Call, policy: Policy, use?: "deny" | "allow"): Promise<boolean> {
  const { subject } = call;
  if (matches(rule, call, policy)) return true;
  if (!rule.specifier || !subject || !("command" in subject) || !namesTool(rule, call.name)) return false;
  return (await import("./commands/judge-command.ts")).touchesScript(rule, subject, policy, use);
}

/** Whether a rule matches a call. A `Bash(…)` specifier needs the shell parser, and is matched in judge-command.ts. */
function matches(rule: Rule, { name, effect, input, subject }: Call, { locations }: Policy): boolean {
  const { specifier, tool, kind } = rule;
  const named = namesTool(rule, name);
  if (specifier === undefined) return named;
  const [, key = "", value = ""] = /^(\w+):(.+)$/s.exec(specifier) ?? [];
  if (named && kind !== "allow" && Object.hasOwn(input, key) && fitsWildcard(value, String(input[key]))) return true;
  if (!subject || "command" in subject) return false;
  if ("path" in subject) {
    const family = effect === "read" ? "Read" : effect === "write" ? "Edit" : undefined;
    // Only Edit(path) allows a write, but a deny or ask rule that is written as Write(path) still applies.
    const applies = tool === family || (named && !(tool === "Write" && kind === "allow"));
    return applies && coversPath(rule, targetAt(locations.cwd, subject.path), locations);
  }
  if (!named) return false;
  if ("name" in subject) return specifier.split(",").some((one) => fitsPhrase(one.trim(), subject.name));
  return key === "domain" && fitsWildcard(normalHost(value.trim()), hostOf(subject.url));
}

async function judgePath(call: Call, path: string, allowed: boolean, policy: Policy): Promise<PermissionDecision> {
  const { locations, rules } = policy;
  const target = targetAt(locations.cwd, path);
  const access = call.effect === "read" || call.effect === "session" ? "read" : "write";
  const refusal = strictest([
    denyOrAsk(guardsOn(target, access, policy)),
    access === "write" ? whilePlanning(policy, true) : undefined,
    access === "write" && (await isOwnFile(target, locations)) ? changesOwnFile(target.named) : undefined,
  ]);
  if (refusal) return refusal;
  if (call.effect === "execute" || call.effect === "session") return judgeByName(call, allowed, policy);
  // A bare Read rule covers the search tools too.
  const readsAll =
    access === "read" && rules.some((rule) => rule.kind === "allow" && isBare(rule) && rule.tool === "Read");
  if (allowed || readsAll || mayAccess(target, access, policy)) return ALLOW;
  return needsApproval(whatAllows(target, access, policy));
}

function judgeByName({ name, effect, subject }: Call, allowed: boolean, policy: Policy): PermissionDecision {
  if (effect === "read" || effect === "session") return ALLOW;
  const rule = subject && "name" in subject ? `${name}(${subject.name})` : name;
  const missing = { why: `${name} needs approval.`, rules: [rule] };
  return whilePlanning(policy, effect === "write") ?? (allowed ? ALLOW : needsApproval(missing));
}

function hostOf(url: string): string {
  return URL.canParse(url) ? normalHost(new URL(url).hostname) : url;
}

function normalHost(host: string): string {
  return (domainToASCII(host) || host.toLowerCase()).replace(/\.$/, "");
}
