// `gaffer doctor --compare`: this folder's interactive session beside its worker. It runs nothing.

import { inspectConfig } from "../../config/load.ts";
import { sandboxMode } from "../../config/managed/policy.ts";
import { splitRules } from "../../config/settings/rule-syntax.ts";
import type { Config, Settings } from "../../config/types.ts";
import { count } from "../../core/util/text.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { type Diagnosis, diagnose } from "../../sdk/doctor/diagnose.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import { contractOf } from "../contract.ts";
import { withShippedSkills } from "./config.ts";

export type Comparison = Awaited<ReturnType<typeof compare>>;

const PROGRAMS = new Map([
  ["gaffer", "Gaffer"],
  ["claude", "claude -p"],
  ["codex", "codex exec"],
]);

/** `cwd` must be a real path. */
export async function compare(
  chosen: { worker?: string; contract?: string },
  options: SessionOptions,
  env: Environment,
  cwd: string,
) {
  // A worker starts in the same folder of its worktree, which is given this checkout's project files.
  const found = await diagnose(withShippedSkills(options), env, cwd);
  const config = await inspectConfig(options, env, cwd);
  const { settings } = config;
  const name = chosen.worker ?? settings.dispatch?.worker ?? "gaffer";
  // A command line can hold an API key, so it is not shown.
  const worker = PROGRAMS.has(name) ? name : "command";
  const contract = contractOf(chosen.contract ?? settings.dispatch?.contract);
  return {
    worker,
    axes: axes(found, worker, contract),
    /** Only those that one side lacks. */
    guards: [...lostGuards(found, settings, worker, options), ...ownGuards(config, worker, contract, options)],
  };
}

const readsOurFiles = (worker: string) => worker === "gaffer" || worker === "claude";
const hooksOf = (found: Diagnosis) => found.hooks.filter(({ active }) => active);

function axes(found: Diagnosis, worker: string, contract: string[]) {
  const ours = (text: string, otherwise = "its own, if any") => (readsOurFiles(worker) ? text : otherwise);
  const hooks = count(hooksOf(found).length, "hook");
  const agents = `${count(found.agents.length, "definition")} of yours; each starts blank`;
  const skills = count(found.skills.length + found.commands.length, "skill");
  const order = contract.map((skill) => `/${skill}`).join(" then ");
  return [
    {
      axis: "hooks",
      interactive: `${hooks}; prompt hooks fire every turn`,
      worker: ours(`${hooks}; prompt hooks fire once`, "none of yours"),
    },
    {
      axis: "spawn",
      interactive: "this process, in your checkout",
      worker: `a fresh process (${PROGRAMS.get(worker) ?? "your command"}), in a worktree`,
    },
    {
      axis: "teammates",
      interactive: "leads them, and takes mail",
      worker: "is no one's teammate; no mail reaches it",
    },
    { axis: "subagents", interactive: agents, worker: ours(agents) },
    {
      axis: "skills",
      interactive: `${skills}, at its discretion`,
      worker: order
        ? ours(`${skills}; must use ${order}`, `is given ${order} as text`)
        : ours(`${skills}; no contract`, "none of yours"),
    },
  ];
}

/** The user's hooks and rules that a worker would go without. */
function lostGuards(found: Diagnosis, settings: Settings, worker: string, options: SessionOptions) {
  const unread = !readsOurFiles(worker) && "This kind of worker does not read your settings.";
  const neverCompacts = settings.models?.bigContext && "A worker moves to the big-context model before it compacts.";
  const { deny = [], ask = [] } = settings.permissions ?? {};
  const rules = { deny: [...deny, ...(options.disallowedTools ?? []).flatMap(splitRules)], ask };
  return [
    ...hooksOf(found).flatMap(({ event, matcher, target, type, path }) => {
      const guard = `${event}${matcher ? `(${matcher})` : ""} hook ${target || type} in ${path}`;
      return only("interactive", guard, unread || (event.endsWith("Compact") && neverCompacts));
    }),
    ...Object.entries(rules).flatMap(([kind, texts]) =>
      texts.flatMap((rule) => only("interactive", `${kind} rule ${withoutArguments(rule)}`, unread)),
    ),
  ];
}

function ownGuards(config: Config, worker: string, contract: string[], options: SessionOptions) {
  const { settings } = config;
  const mode = options.permissionMode ?? settings.permissions?.defaultMode;
  const asks = mode !== "bypassPermissions" && mode !== "dontAsk" && !options.permissionMode;
  const sandbox = sandboxMode(config, options.sandbox);
  const seesSkills = contract.length > 0 && readsOurFiles(worker);
  return [
    ...only("interactive", "permission prompts", asks && "No one is there to answer a worker."),
    ...only("worker", "sandbox", !sandbox && "Set sandbox.mode to have it in both."),
    ...only("worker", "artifact gate", "A session has the checks alone, and commits nothing for you."),
    ...only("worker", "no forge token", (sandbox ?? "off") === "off" && "A session's commands get your environment."),
    ...only("worker", "skill contract", seesSkills && "A session chooses its skills."),
  ];
}

function only(side: "interactive" | "worker", guard: string, why: string | false | undefined) {
  return why ? [{ guard, only: side, why }] : [];
}

/** A rule for a command can quote a key, so only its first words are shown. */
function withoutArguments(rule: string): string {
  return rule.replace(/^(Bash\((?:\S+ ){2})\S.+\)$/, "$1…)");
}
