// The permissions extension. `judge.ts` decides on each call, with `rules/` for what a rule matches, `files/` for one
// path, `commands/` for shell commands, and `recursive/` for commands that go through whole folders.
import { messageOf } from "../../core/errors.ts";
import { type Command, type Extension, emitWarning, type Host } from "../../core/extension.ts";
import type { Services } from "../../core/services.ts";
import type { Call } from "../../core/tools/call.ts";
import type { PermissionMode } from "../../core/tools/permission-mode.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { describeMode, startMode } from "./modes.ts";
import type { Locations, Policy } from "./policy.ts";
import { readRemembered, remember } from "./remembered.ts";
import { isBare, namesTool, RULE_KINDS, type Rule, rulesFrom } from "./rules/rules.ts";

export interface PermissionOptions {
  /** The mode that was asked for. Without one, a resumed session keeps its own, and a new one gets `defaultMode`. */
  mode?: PermissionMode;
  defaultMode: PermissionMode;
  rules: readonly Rule[];
  locations: Locations;
  env: Environment;
  processes: Policy["processes"];
  /** The settings file that disables the mode bypassPermissions, if one does. */
  bypassDisabledBy?: string;
  /** Managed settings say that no allow rule but theirs counts. */
  onlyManagedAllows?: boolean;
  /** What to tell the user at the start. */
  warnings?: string[];
  /** Where approvals are saved. Without it they last for the session. */
  rememberIn?: string;
  /** Its `matchesRule` and `grant` are filled in. */
  services: Services;
}

const DONT_ASK = "The mode is dontAsk, so no one is asked. Do not retry: find a permitted way, or say what you need.";
const ONLY_MANAGED = "Only the managed settings can hold a rule that allows it.";

export function permissions(host: Host, options: PermissionOptions): Extension {
  const { locations, env, processes, services, rememberIn, onlyManagedAllows } = options;
  const mode = startMode(host, options.mode, options.defaultMode, options.bypassDisabledBy);
  const warn = (error: unknown) => emitWarning(host, messageOf(error));
  let rules = options.rules;
  const bans = rules.filter((rule) => rule.kind === "deny" && isBare(rule));
  const policy = (): Policy => ({ mode: mode.current(), rules, locations, env, processes, attended: host.attended });
  // Loaded with the first call, so that start-up does not pay for it.
  let loading: Promise<typeof import("./judge.ts")> | undefined;
  const engine = () => (loading ??= import("./judge.ts"));

  function allow(texts: readonly string[], source: string): () => void {
    const added = rulesFrom("allow", onlyManagedAllows ? [] : texts, { source, root: locations.cwd });
    rules = [...rules, ...added];
    return () => void (rules = rules.filter((rule) => !added.includes(rule)));
  }

  services.grant = (texts, source = "a skill or agent in use") => allow(texts, source);
  services.granted = () => rules.slice(options.rules.length).map((rule) => rule.text);
  services.matchesRule = async (text: string, call: Call, use?: "deny" | "allow") => {
    const [rule] = rulesFrom("ask", [text], { source: "a hook", root: locations.cwd });
    // A malformed condition must not switch a guarding hook off, nor make an allowing one apply.
    if (!rule) return use !== "allow";
    // A deny rule also covers the project's other checkouts. A hook's condition does so only if the hook denies.
    return (await engine()).touches({ ...rule, isLocal: use !== "deny" }, call, policy(), use);
  };
  options.warnings?.forEach(warn);
  try {
    if (rememberIn) allow(readRemembered(rememberIn), rememberIn);
  } catch (error) {
    warn(error);
  }

  const list: Command = {
    name: "permissions",
    description: "List the permission rules and working folders",
    instant: true,
    run: () => describe(policy()),
  };
  return {
    name: "permissions",
    // A child's prompt is written by a model, which must not be able to choose the mode.
    commands: () => (host.identity.child ? [] : [mode.command, list]),
    hides: ({ name }) => bans.some((rule) => namesTool(rule, name)),
    async judge(call) {
      const result = await (await engine()).judge(call, policy());
      if (!onlyManagedAllows || result.decision !== "open") return result;
      // With no rules to offer, no front end offers to remember the approval.
      const reason = result.reason?.replace(/The user can allow it with .*/s, ONLY_MANAGED);
      return { ...result, reason, rules: undefined };
    },
    async aroundAsk(question, next) {
      if (question.kind !== "approval") return next(question);
      if (mode.current() === "dontAsk") return { allow: false, reason: `${question.reason ?? ""} ${DONT_ASK}`.trim() };
      const answer = await next(question);
      if (answer.allow === true && answer.remember && question.rules?.length) {
        allow(question.rules, rememberIn ?? "approvals in this session");
        if (rememberIn) await remember(rememberIn, question.rules).catch(warn);
      }
      return answer;
    },
  };
}

function describe({ mode, rules, locations }: Policy): string {
  const lines = RULE_KINDS.flatMap((kind) =>
    rules.flatMap((rule) => {
      const except = rule.exemptions.length > 0 ? ` except ${rule.exemptions.join(", ")}` : "";
      return rule.kind === kind ? [`${kind.padEnd(5)}  ${rule.text}${except}  (${rule.source})`] : [];
    }),
  );
  const folders = `Working folders: ${locations.working.join(", ")}`;
  return [describeMode(mode), folders, ...(lines.length > 0 ? lines : ["There are no rules."])].join("\n");
}
