// One child through its life: its session, its turns, and its end.

import type { Agent } from "../../core/agent.ts";
import { messageOf } from "../../core/errors.ts";
import type { Denial, Terminal } from "../../core/event.ts";
import { emitWarning } from "../../core/extension.ts";
import { type Entry, newId } from "../../core/log/log.ts";
import type { Approver } from "../../core/run/question.ts";
import { oneLine } from "../../core/util/text.ts";
import { type EvidenceRecorder, recordEvidence } from "./evidence.ts";
import { metered } from "./meter.ts";
import { parentGuards } from "./parent-guards.ts";
import { type ChildOutcome, problemOf } from "./report.ts";
import type { SharedCheckout } from "./shared-checkout.ts";
import { trackStatus } from "./status.ts";
import type { ChildSpec, SubagentContext } from "./types.ts";
import type { ChildWorktree } from "./worktree.ts";

export type ChildAgent = ReturnType<typeof createChildAgent>;

/** What a child gets from its pool. */
interface PoolAccess {
  checkout: SharedCheckout;
  ask(from: string): Approver | undefined;
  onTurnStart(): void;
  onDenied(denials: readonly Denial[]): void;
}

export function createChildAgent(
  context: SubagentContext,
  spec: ChildSpec,
  shared: PoolAccess,
  onOutcome: (outcome: ChildOutcome) => void,
) {
  const { host } = context;
  const { id, kind, label } = spec;
  const sessionId = spec.earlier?.sessionId ?? newId();
  const status = trackStatus(context, spec, sessionId);
  const warn = (text: string) => emitWarning(host, `${id} (${label}): ${text}`);
  const entries: Entry[] = spec.entries ?? [];
  let agent: Agent | undefined;
  let worktree: ChildWorktree | undefined;
  let recorder: EvidenceRecorder | undefined;
  let turn: Promise<ChildOutcome> | undefined;
  let suspending: Promise<void> | undefined;
  let ending: Promise<void> | undefined;
  let interrupted = false;
  let killed = spec.earlier?.state === "killed";

  function launch(): Promise<Agent> {
    const { sessionId: parentSessionId, child } = host.identity;
    const depth = (child?.depth ?? 0) + 1;
    const cwd = worktree?.cwd ?? host.identity.cwd;
    status.update({ logPath: context.logPathOf(cwd, sessionId) });
    return context.launch({
      spec,
      sessionId,
      entries,
      cwd,
      moved: worktree?.moved,
      child: { id, type: spec.definition.name, parentSessionId, depth, ofHook: kind === "hook" },
      guards: parentGuards(context, id, () => recorder, worktree),
      approver: shared.ask(`${id} (${label})`),
      meter: (model) => metered(context, model, id, status.charge),
    });
  }

  async function promptChild(input: string | undefined, current: EvidenceRecorder): Promise<Terminal | undefined> {
    await suspending;
    if (spec.isolated && !worktree) {
      const { createChildWorktree } = await import("./worktree.ts");
      worktree = await createChildWorktree(context, spec, shared.checkout);
    }
    await worktree?.catchUp();
    if (!interrupted) agent ??= await launch();
    if (interrupted || !agent) return undefined;
    // A model wrote the input, so a leading slash must not make it a slash command.
    for await (const event of agent.prompt(input?.replace(/^\s*\//, "Brief: /"))) {
      current.observe(event);
      status.observe(event);
      if (event.type === "notice" && event.level === "warning") warn(event.text);
      if (event.type === "terminal") return event;
    }
    return undefined;
  }

  async function takeTurn(input: string | undefined): Promise<ChildOutcome> {
    const current = recordEvidence(context, shared.checkout, spec);
    recorder = current;
    const end = await promptChild(input, current).catch(messageOf);
    const terminal = typeof end === "string" ? undefined : end;
    shared.onDenied(terminal?.denials ?? []);
    const isLast = kind === "subagent" || kind === "hook" || killed;
    if (isLast || !terminal || terminal.reason === "error") await suspend();
    let problem = typeof end === "string" ? `It could not start. ${end}` : problemOf(end, killed);
    const evidence = await current.measure(worktree);
    // Read once: a kill that arrives after this point no longer stops the worktree's change from being applied.
    const wasKilled = killed;
    if (wasKilled) problem ??= problemOf(undefined, true);
    const applied = await worktree?.settle(problem === undefined, current.activity);
    current.end();
    if (applied) evidence.worktree = applied.text;
    if (applied?.refused) problem ??= "Its change was not applied, or not in full.";
    if (isLast) await worktree?.release(wasKilled);
    const claim = terminal?.text ?? "";
    const state = problem ? "failed" : "done";
    const spending = status.end(wasKilled ? "killed" : state, oneLine(problem ?? claim, 200));
    if (evidence.denied.length > 0) warn(`refused: ${oneLine(evidence.denied.map((one) => one.call).join("; "), 300)}`);
    const turns = terminal?.turns ?? 0;
    const outcome = { status: status.read(), claim, problem, evidence, turns, calls: current.calls, ...spending };
    if (turns > 0 || problem) status.report(outcome);
    turn = undefined;
    recorder = undefined;
    onOutcome(outcome);
    return outcome;
  }

  function suspend(): Promise<void> {
    const closing = agent?.close().catch((error) => warn(messageOf(error)));
    agent = undefined;
    suspending = closing ?? suspending;
    return suspending ?? Promise.resolve();
  }

  async function interrupt() {
    interrupted = true;
    agent?.abort();
    await turn;
  }

  async function finish() {
    killed ||= turn !== undefined;
    // The session is closed without waiting for the turn, which a hanging process would never end.
    await Promise.all([interrupt(), suspend()]);
    // The turn may have opened a session in the meantime.
    await suspend();
    await worktree?.release(killed);
  }
  const end = () => (ending ??= finish());

  return {
    spec,
    status: status.read,
    /** What its worktree holds and the checkout does not. Undefined if it has no worktree now. */
    unapplied: () => worktree?.unapplied(),
    /** Ends the turn, and keeps the child. */
    interrupt,
    /** Closes its session. The next turn resumes it from its log. */
    suspend,
    /** Ends it for good, and returns when its processes are gone. If it was at work, it counts as killed. */
    end,
    get working() {
      return turn !== undefined;
    },
    /** Whether its session is open, and so holds memory or a process. */
    get open() {
      return agent !== undefined;
    },
    get ended() {
      return killed || ending !== undefined;
    },
    /** Runs one turn. It never rejects: what goes wrong is in the outcome. */
    run(input?: string) {
      interrupted = false;
      status.begin();
      shared.onTurnStart();
      turn = takeTurn(input);
      return turn;
    },
    /** As `end`, but an idle teammate counts as killed too. A worker that had finished keeps the state it ended in. */
    async kill() {
      if (kind === "subagent" && !turn) return;
      const hadFinished = kind === "worker" && !turn;
      killed = true;
      await end();
      if (!hadFinished) status.update({ state: "killed" });
    },
  };
}
