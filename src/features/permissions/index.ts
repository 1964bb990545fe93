// The permissions extension. `judge.ts` decides on each call, with `rules/` for what a rule matches, `files/` for one
// path, `commands/` for shell commands, and `recursive/` for commands that go through whole folders.
import { type Command, type Extension, emitWarning, type Host } from "../../core/extension.ts";
import type { Call } from "../../core/tools/call.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { type ModeOptions, startModes } from "./modes.ts";
import type { Policy } from "./policy.ts";
import { openRulebook, type RulebookOptions } from "./rulebook.ts";
import { isBare, namesTool, rulesAmong, rulesFrom } from "./rules/rules.ts";

export interface PermissionOptions extends ModeOptions, RulebookOptions {
  env: Environment;
  processes: Policy["processes"];
  /** What to tell the user at the start. */
  warnings?: string[];
}

const DONT_ASK = "The mode is dontAsk, so no one is asked. Do not retry: find a permitted way, or say what you need.";
const ONLY_MANAGED = "Only the managed settings can hold a rule that allows it.";

export function permissions(host: Host, options: PermissionOptions): Extension {
  const { env, processes, services, onlyManagedAllows } = options;
  const { cwd } = options.locations;
  const modes = startModes(host, options);
  for (const text of options.warnings ?? []) emitWarning(host, text);
  const rulebook = openRulebook(host, options);
  const bans = options.rules.filter((rule) => rule.kind === "deny" && isBare(rule));
  const addedBans = () => rulesAmong(services.additions(), cwd).filter((rule) => rule.kind === "deny" && isBare(rule));
  function policy(): Policy {
    const { attended } = host;
    return {
      mode: modes.current(),
      rules: rulebook.rules(),
      locations: rulebook.locations(),
      env,
      processes,
      attended,
    };
  }
  // Loaded with the first call, so that start-up does not pay for it.
  let loading: Promise<typeof import("./judge.ts")> | undefined;
  const engine = () => (loading ??= import("./judge.ts"));

  services.matchesRule = async (text: string, call: Call, use?: "deny" | "allow") => {
    const [rule] = rulesFrom("ask", [text], { source: "a hook", root: cwd });
    // A malformed condition must not switch a guarding hook off, nor make an allowing one apply.
    if (!rule) return use !== "allow";
    // A deny rule also covers the project's other checkouts. A hook's condition does so only if the hook denies.
    return (await engine()).touches({ ...rule, isLocal: use !== "deny" }, call, policy(), use);
  };

  const context = { host, modes, rulebook, services, env, onlyManagedAllows };
  const commands: Command[] = [
    modes.command,
    {
      name: "permissions",
      description: "List, add or remove permission rules",
      argumentHint: "[allow|ask|deny|remove <rule>]",
      instant: true,
      needsOwner: (args) => args !== "",
      run: async (args) =>
        (await import("./rule-command.ts")).runRuleCommand(args, { ...context, mode: modes.current() }),
    },
    {
      name: "add-dir",
      description: "Let another folder count as the workspace",
      argumentHint: "<path>",
      instant: true,
      needsOwner: (path) => path !== "",
      run: async (path) => (await import("./add-dir.ts")).addFolder(path, context),
    },
  ];
  return {
    name: "permissions",
    // A child's prompt is written by a model, which must not be able to choose the mode or the rules.
    commands: () => (host.identity.child ? [] : commands),
    hides: ({ name }) => [...bans, ...addedBans()].some((rule) => namesTool(rule, name)),
    onStart: modes.leaveAutoWithoutSandbox,
    async judge(call) {
      await services.followParent?.();
      await modes.leaveAutoWithoutSandbox();
      const place = await services.sandbox?.placeOf(call);
      const result = await (await engine()).judge(call, { ...policy(), place });
      if (!onlyManagedAllows || result.decision !== "open") return result;
      // With no rules to offer, no front end offers to remember the approval.
      const reason = result.reason?.replace(/The user can allow it with .*/s, ONLY_MANAGED);
      return { ...result, reason, rules: undefined };
    },
    async aroundAsk(question, next) {
      if (question.kind !== "approval") return next(question);
      if (modes.current() === "dontAsk") return { allow: false, reason: `${question.reason ?? ""} ${DONT_ASK}`.trim() };
      // The top session acts on the answer, and its children follow it.
      if (services.followParent) return next(question);
      return (await import("./approvals.ts")).askApproval(question, next, context);
    },
  };
}
