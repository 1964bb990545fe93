// Deny rules, ask rules, plan mode and the agent's own files come first. Then the mode and the allow rules.
import { domainToASCII } from "node:url";
import { type Call, type PermissionDecision, strictest } from "../../core/tools/call.ts";
import { guardsOn, mayAccess, whatAllows } from "./file-access.ts";
import { changesOwnFile, isOwnFile } from "./own-files.ts";
import { coversPath, targetAt } from "./path-rules.ts";
import { ALLOW, needsApproval, objection, type Policy, whilePlanning } from "./policy.ts";
import { fitsPhrase, fitsWildcard, isBare, namesTool, type Rule } from "./rules.ts";

export async function judge(call: Call, policy: Policy): Promise<PermissionDecision> {
  const { subject } = call;
  const matched = policy.rules.filter((rule) => matches(rule, call, policy));
  const allowed = policy.mode === "bypassPermissions" || matched.some((rule) => rule.kind === "allow");
  let ruling: PermissionDecision;
  if (subject && "command" in subject) {
    ruling = await (await import("./judge-command.ts")).judgeCommand(call, subject, policy);
  } else if (subject && "path" in subject) {
    ruling = await judgePath(call, subject.path, allowed, policy);
  } else if (subject && "url" in subject) {
    const host = hostOf(subject.url);
    const need = { why: `Fetching from ${host} needs approval.`, rules: [`${call.name}(domain:${host})`] };
    ruling = allowed ? ALLOW : needsApproval(need);
  } else {
    ruling = judgeByName(call, allowed, policy);
  }
  return strictest([objection(matched), ruling]) ?? ruling;
}

/** Whether a rule matches a call or any part of it. */
export async function touches(rule: Rule, call: Call, policy: Policy, use?: "deny" | "allow"): Promise<boolean> {
  const { subject } = call;
  if (matches(rule, call, policy)) return true;
  if (!rule.specifier || !subject || !("command" in subject) || !namesTool(rule, call.name)) return false;
  return (await import("./judge-command.ts")).touchesScript(rule, subject, policy, use);
}

/** Everything but the specifiers of commands, which need the shell parser. */
function matches(rule: Rule, { name, effect, input, subject }: Call, { places }: Policy): boolean {
  const { specifier, tool, kind } = rule;
  const named = namesTool(rule, name);
  if (specifier === undefined) return named;
  const [, key = "", value = ""] = /^(\w+):(.+)$/s.exec(specifier) ?? [];
  if (named && kind !== "allow" && Object.hasOwn(input, key) && fitsWildcard(value, String(input[key]))) return true;
  if (!subject || "command" in subject) return false;
  if ("path" in subject) {
    const family = effect === "read" ? "Read" : effect === "write" ? "Edit" : undefined;
    // Only Edit(path) allows a write. A guard written as Write(path) is honoured rather than dropped.
    const applies = tool === family || (named && !(tool === "Write" && kind === "allow"));
    return applies && coversPath(rule, targetAt(places.cwd, subject.path), places);
  }
  if (!named) return false;
  if ("name" in subject) return specifier.split(",").some((one) => fitsPhrase(one.trim(), subject.name));
  return key === "domain" && fitsWildcard(normalHost(value.trim()), hostOf(subject.url));
}

async function judgePath(call: Call, path: string, allowed: boolean, policy: Policy): Promise<PermissionDecision> {
  const { places, rules } = policy;
  const target = targetAt(places.cwd, path);
  const access = call.effect === "read" || call.effect === "session" ? "read" : "write";
  const refusal = strictest([
    objection(guardsOn(target, access, policy)),
    access === "write" ? whilePlanning(policy, true) : undefined,
    access === "write" && (await isOwnFile(target, places)) ? changesOwnFile(target.named) : undefined,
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
  const need = { why: `${name} needs approval.`, rules: [rule] };
  return whilePlanning(policy, effect === "write") ?? (allowed ? ALLOW : needsApproval(need));
}

function hostOf(url: string): string {
  return URL.canParse(url) ? normalHost(new URL(url).hostname) : url;
}

function normalHost(host: string): string {
  return (domainToASCII(host) || host.toLowerCase()).replace(/\.$/, "");
}
