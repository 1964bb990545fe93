// One child through its life: its session, its turns, and its end.
import type { Agent } from "../../core/agent.ts";
import { messageOf } from "../../core/errors.ts";
import type { Denial, Terminal } from "../../core/event.ts";
import { type Entry, newId } from "../../core/log/log.ts";
import type { Approver } from "../../core/run/question.ts";
import { oneLine } from "../../core/util/text.ts";
import { beginTrace, type Trace } from "./evidence.ts";
import { metered } from "./meter.ts";
import { parentGuards } from "./parent-guards.ts";
import { type ChildOutcome, problemOf } from "./report.ts";
import type { SharedCheckout } from "./shared-checkout.ts";
import { trackStatus } from "./status.ts";
import type { WorkerStatus } from "./topics.ts";
import type { ChildSpec, SubagentContext } from "./types.ts";
import type { Isolation } from "./worktree.ts";

export interface ChildAgent {
  readonly order: ChildSpec;
  readonly working: boolean;
  /** Whether its session is open, and so holds memory or a process. */
  readonly open: boolean;
  readonly ended: boolean;
  status(): WorkerStatus;
  /** Takes a turn. It never rejects: what goes wrong is in the outcome. */
  run(input?: string): Promise<ChildOutcome>;
  /** Ends the turn, and keeps the child. */
  interrupt(): Promise<void>;
  /** Closes its session. The next turn resumes it from its log. */
  rest(): Promise<void>;
  /** Ends it for good, and returns when its processes are gone. If it was at work, it counts as killed. */
  end(): Promise<void>;
  kill(): Promise<void>;
}

interface Shared {
  checkout: SharedCheckout;
  ask(from: string): Approver | undefined;
  onTurnStart(): void;
  onDenied(denials: readonly Denial[]): void;
}

export function createChildAgent(
  scope: SubagentContext,
  order: ChildSpec,
  shared: Shared,
  onOutcome: (outcome: ChildOutcome) => void,
): ChildAgent {
  const { host } = scope;
  const { id, kind, label } = order;
  const sessionId = order.earlier?.sessionId ?? newId();
  const status = trackStatus(scope, order, sessionId);
  const warn = (text: string) => host.emit({ type: "notice", level: "warning", text: `${id} (${label}): ${text}` });
  const entries: Entry[] = order.entries ?? [];
  let agent: Agent | undefined;
  let isolation: Isolation | undefined;
  let trace: Trace | undefined;
  let turn: Promise<ChildOutcome> | undefined;
  let resting: Promise<void> | undefined;
  let ending: Promise<void> | undefined;
  let interrupted = false;
  let killed = order.earlier?.state === "killed";

  function launch(): Promise<Agent> {
    const { sessionId: parentSessionId, child } = host.identity;
    const depth = (child?.depth ?? 0) + 1;
    const cwd = isolation?.cwd ?? host.identity.cwd;
    status.update({ logPath: scope.logPathOf(cwd, sessionId) });
    return scope.launch({
      order,
      sessionId,
      entries,
      cwd,
      moved: isolation?.moved,
      child: { id, type: order.definition.name, parentSessionId, depth, ofHook: kind === "hook" },
      guards: parentGuards(scope, () => trace, isolation),
      approver: shared.ask(`${id} (${label})`),
      meter: (model) => metered(scope, model, id, status.charge),
    });
  }

  async function converse(input: string | undefined, current: Trace): Promise<Terminal | undefined> {
    await resting;
    if (order.isolated) isolation ??= await (await import("./worktree.ts")).isolate(scope, order, shared.checkout);
    await isolation?.catchUp();
    if (!interrupted) agent ??= await launch();
    if (interrupted || !agent) return undefined;
    // A model wrote it, so it must not be read as a command.
    for await (const event of agent.prompt(input?.replace(/^\s*\//, "Brief: /"))) {
      current.observe(event);
      status.observe(event);
      if (event.type === "notice" && event.level === "warning") warn(event.text);
      if (event.type === "terminal") return event;
    }
    return undefined;
  }

  async function takeTurn(input: string | undefined): Promise<ChildOutcome> {
    const current = beginTrace(shared.checkout, order);
    trace = current;
    const end = await converse(input, current).catch(messageOf);
    const terminal = typeof end === "string" ? undefined : end;
    shared.onDenied(terminal?.denials ?? []);
    const isLast = kind === "subagent" || kind === "hook" || killed;
    if (isLast || !terminal || terminal.reason === "error") await rest();
    let problem = typeof end === "string" ? `It could not start. ${end}` : problemOf(end, killed);
    const evidence = await current.measure(isolation);
    // From here on, a kill comes too late to keep the work back.
    const wasKilled = killed;
    if (wasKilled) problem ??= problemOf(undefined, true);
    const applied = await isolation?.settle(problem === undefined, current.activity);
    current.end();
    if (applied) evidence.worktree = applied.text;
    if (applied?.refused) problem ??= "Its change was not applied, or not in full.";
    if (isLast) await isolation?.release(wasKilled);
    const claim = terminal?.text ?? "";
    const spending = status.end(wasKilled ? "killed" : problem ? "failed" : "done", oneLine(problem ?? claim, 200));
    if (evidence.denied.length > 0) warn(`refused: ${oneLine(evidence.denied.map((one) => one.call).join("; "), 300)}`);
    const outcome = { status: status.read(), claim, problem, evidence, turns: terminal?.turns ?? 0, ...spending };
    if (outcome.turns > 0 || problem) status.report(outcome);
    [turn, trace] = [undefined, undefined];
    onOutcome({ ...outcome, calls: current.calls });
    return { ...outcome, calls: current.calls };
  }

  function rest(): Promise<void> {
    const closing = agent?.close().catch((error) => warn(messageOf(error)));
    agent = undefined;
    resting = closing ?? resting;
    return resting ?? Promise.resolve();
  }

  async function interrupt() {
    interrupted = true;
    agent?.abort();
    await turn;
  }

  async function finish() {
    killed ||= turn !== undefined;
    // Closing does not wait for the turn, since a process that hangs would never end it.
    await Promise.all([interrupt(), rest()]);
    await rest();
    await isolation?.release(killed);
  }
  const end = () => (ending ??= finish());

  return {
    order,
    status: status.read,
    interrupt,
    rest,
    end,
    get working() {
      return turn !== undefined;
    },
    get open() {
      return agent !== undefined;
    },
    get ended() {
      return killed || ending !== undefined;
    },
    run(input) {
      interrupted = false;
      status.begin();
      shared.onTurnStart();
      turn = takeTurn(input);
      return turn;
    },
    async kill() {
      if (kind === "subagent" && !turn) return;
      killed = true;
      await end();
      status.update({ state: "killed" });
    },
  };
}
