// The command /checks: shows the checks, names one, chooses when a detected one runs, or stops those that are running.
import { UsageError } from "../../core/errors.ts";
import { isOnPath } from "../../platform/program.ts";
import { commandsIn, NO_CHECK_KNOWN } from "../../verification/index.ts";
import { readCheckChoice, readSavedCheck, saveCheck, storeCheckChoice } from "./check-choice.ts";
import type { GateContext } from "./context.ts";

const NOT_RUNNING = "No check is running.";

const WORDS: Record<string, (gate: GateContext) => string | Promise<string>> = {
  auto: (gate) => choose(gate, "auto"),
  manual: (gate) => choose(gate, "manual"),
  save({ named, options }) {
    const command = named.typed();
    if (command === undefined) throw new UsageError('There is no check to save. Name one first: "/checks <command>".');
    saveCheck(options.state, command);
    return `\`${command}\` is saved for your conversations in this folder. "/checks forget" removes it.`;
  },
  async forget(gate) {
    if (readSavedCheck(gate.options.state) !== undefined) saveCheck(gate.options.state, undefined);
    return name(gate, undefined);
  },
  stop: async ({ background }) => ((await background?.stop()) ? "The checks are stopped." : NOT_RUNNING),
  pause: async ({ background }) =>
    (await background?.pause()) ? 'The checks start again after the next prompt, or on "/checks resume".' : NOT_RUNNING,
  resume,
};

export async function checksCommand(gate: GateContext, args: string): Promise<string> {
  if (args === "") return describeChecks(gate);
  // A child's prompt is written by a model, and a check runs without approval.
  if (gate.host.identity.child) throw new UsageError("Only the user can change the checks.");
  const word = args.toLowerCase();
  if (Object.hasOwn(WORDS, word)) return (await WORDS[word]?.(gate)) ?? "";
  const [, action, pauseName] = /^(pause|resume)\s+(\S+)$/.exec(word) ?? [];
  if (pauseName) return action === "pause" ? pauseFor(gate, pauseName) : resume(gate, pauseName);
  const [first = ""] = word.split(/\s/);
  if (Object.hasOwn(WORDS, first) && !isOnPath(first, gate.options.processes.env)) {
    throw new UsageError(`There are too many words after "/checks ${first}".`);
  }
  if (!gate.host.attended) throw new UsageError("Only a person in a conversation can name a check. Use --check.");
  if (/^[\p{L}\p{N}_-]+$/u.test(args) && !isOnPath(args, gate.options.processes.env)) {
    const words = Object.keys(WORDS).join(", ");
    throw new UsageError(`There is no program ${JSON.stringify(args)}. /checks takes a command, or one of: ${words}.`);
  }
  // The log holds no secret, so a resumed session would run the command with a placeholder in it.
  if (gate.host.redact(args) !== args)
    throw new UsageError("That command holds a secret. Refer to it by its variable.");
  return name(gate, args);
}

export function describeChecks({ options, plan }: GateContext): string {
  const { checks, detected } = plan();
  if (options.checks === false) return "Checks are turned off.";
  if (checks.length === 0) return `${NO_CHECK_KNOWN} "/checks <command>" names one now.`;
  if (!detected) return `${commandsIn(checks)} must pass after each change.`;
  const when = { auto: "after each change", manual: "only on /verify", unset: "after each change, if it is permitted" };
  return `${commandsIn(checks)} was detected. It runs ${when[readCheckChoice(options.state) ?? "unset"]}.`;
}

/** Says nothing if no check is waiting, so that a front end can show the answer as it is. */
async function pauseFor({ background }: GateContext, name: string): Promise<string> {
  return (await background?.pause(name)) ? `The checks wait for ${name}. "/checks resume" starts them now.` : "";
}

function resume({ background }: GateContext, name?: string): string {
  return background?.resume(name) ? "The checks start again." : "No check is paused.";
}

async function choose(gate: GateContext, choice: "auto" | "manual"): Promise<string> {
  storeCheckChoice(gate.options.state, choice);
  if (gate.background?.awaitsPermission) await gate.background.restart();
  return describeChecks(gate);
}

async function name(gate: GateContext, command: string | undefined): Promise<string> {
  const before = JSON.stringify(gate.plan());
  gate.named.set(command);
  gate.replan();
  const text = describeChecks(gate);
  if (JSON.stringify(gate.plan()) === before) return text;
  // The system prompt keeps the checks that the session began with, so that the provider's cache still hits.
  gate.host.inbox.push({ source: "gate:checks", content: `The user changed the checks. ${text}`, passive: true });
  await gate.background?.restart();
  return awaitsVerify(gate)
    ? `${text} The last verdict stands until the checks run again. /verify runs them now.`
    : text;
}

/** Whether unproven work has a verdict that nothing is about to replace, though there are checks to run. */
function awaitsVerify({ background, options, plan, tracker }: GateContext): boolean {
  const hasChecks = options.checks !== false && plan().checks.length > 0;
  return hasChecks && tracker.unproven()?.verification !== undefined && !background?.isPending;
}
