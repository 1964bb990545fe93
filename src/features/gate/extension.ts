// When the model says that it is done, the gate measures.
import * as z from "zod";
import type { Extension, Host } from "../../core/extension.ts";
import type { Ending } from "../../core/run/ending.ts";
import { defineTool } from "../../core/tools/tool.ts";
import { oneLine } from "../../core/util/text.ts";
import type { Verification } from "../../core/verification.ts";
import { mayWrite } from "../../platform/may-write.ts";
import { commandsIn, feedbackOn } from "../../verification/messages.ts";
import { deservesAnotherRound, type Rounds } from "../../verification/rounds.ts";
import { createChangeTracker } from "./change-tracker.ts";
import { type Plan, planFor } from "./check-plan.ts";
import { gateCommands } from "./commands.ts";
import { claimJudged, MAX_CLAIM_CHARS } from "./ledger.ts";
import type { GateSetup } from "./options.ts";
import type { GateContext } from "./session-verdicts.ts";

interface RunState extends Rounds {
  plan?: Plan;
  isCommand?: boolean;
  tookTurn?: boolean;
  blocked?: string;
  /** Holds until the model takes another turn. */
  verification?: Verification;
}

const UNCHANGED: Verification = { verdict: "unchanged", tree: "", changed_files: [], checks: [] };
const isUnproven = ({ verdict }: Verification) => /^(failed|tests_changed|blocked)$/.test(verdict);
const loadVerdicts = () => import("./session-verdicts.ts");

/** `forChildren` hears of the calls of the session's children, whose changes are the session's too. */
export function gateExtension(host: Host, setup: GateSetup): { extension: Extension; forChildren: Extension } {
  const tracker = createChangeTracker(host, setup);
  const newRun = (): RunState => ({ rounds: 0, told: [] });
  let run = newRun();
  const freshPlan = () => planFor(setup, host.identity.cwd, tracker.unproven());
  const plan = () => (host.promptId ? (run.plan ??= freshPlan()) : freshPlan());
  const gate: GateContext = { host, setup, tracker, plan, permitted: new Set() };
  const { checks, detected } = freshPlan();
  const hasWork = () => tracker.active || tracker.unproven() !== undefined;

  async function judgeClaim(claim: string): Promise<Verification> {
    if (!setup.always && !hasWork()) {
      host.log.append(claimJudged.note({ claim: oneLine(claim, MAX_CLAIM_CHARS), verification: UNCHANGED }));
      return UNCHANGED;
    }
    const { check, recordVerdict } = await loadVerdicts();
    return recordVerdict(gate, claim, await check(gate, { due: setup.always }));
  }

  /** For a run that ended without the gate's say. Checks run only if it would otherwise count as a success. */
  async function lastVerdict({ reason }: Ending): Promise<Verification | undefined> {
    const looksFinished = reason === "completed" || reason === "stopped";
    if (!run.tookTurn && (run.isCommand || reason !== "stopped")) return undefined;
    if (run.blocked === undefined && looksFinished) return judgeClaim(`(${reason})`);
    if (run.blocked === undefined && !hasWork() && !setup.always) return UNCHANGED;
    const { recordVerdict, factsOf, unmeasured } = await loadVerdicts();
    if (run.blocked === undefined) return unmeasured(gate, `The run ended before its checks (${reason}).`);
    const standing = tracker.unproven()?.verification;
    const facts = await factsOf(gate);
    const evidence = standing?.tree === facts.tree ? standing.checks : [];
    return recordVerdict(gate, run.blocked, { verdict: "blocked", ...facts, checks: evidence, reason: run.blocked });
  }

  const reportBlocked = defineTool({
    name: "ReportBlocked",
    description: "End the run because the task cannot be done honestly. Say why, and what is needed.",
    schema: z.object({ reason: z.string().min(1) }),
    effect: "session",
    neverWrites: true,
    servesHarness: true,
    deferred: checks.length === 0,
    run({ reason }) {
      run.blocked = reason;
      host.halt("unverified", reason);
      return { content: "Reported.", final: true };
    },
  });
  const commands = gateCommands(gate, (verification) => (run.verification = verification));
  const notice = detected
    ? `After you change files, the harness may run ${commandsIn(checks)}, which must pass.`
    : `When you stop, the harness runs ${commandsIn(checks)}, which must pass. You may run that too, exactly as written.`;

  const forChildren: Extension = {
    name: "verify",
    async beforeRun(call) {
      if (!(await mayWrite(call))) return;
      await tracker.prepareToWrite();
      await tracker.begin(plan());
      tracker.noteChildWrite();
    },
  };
  const extension: Extension = {
    name: "verify",
    system: () => (checks.length > 0 ? notice : undefined),
    tools: () => [reportBlocked],
    commands: () => commands,
    onPrompt({ command }) {
      run.isCommand ??= command !== undefined;
      return undefined;
    },
    aroundModel(step, next) {
      run.tookTurn = true;
      run.verification = undefined;
      plan();
      tracker.forgetUnusedBaseline();
      return next(step);
    },
    // Judges are asked before any hook runs, and a hook can write.
    async judge(call) {
      if (host.promptId && !tracker.wrote && (await mayWrite(call))) await tracker.prepareToWrite();
      return undefined;
    },
    async beforeTool(call) {
      tracker.noteDelegation(call);
      if (host.promptId && (await mayWrite(call))) {
        await tracker.begin(plan());
        await tracker.leaveOutOthersChanges();
      }
      await tracker.noteInstalled(call);
      return undefined;
    },
    async afterTool(call) {
      if (host.promptId && (await mayWrite(call))) tracker.noteWrite();
      return undefined;
    },
    async onStop(claim) {
      const verification = await judgeClaim(claim);
      run.verification = verification;
      if (!isUnproven(verification)) return;
      const again = (setup.always || tracker.active) && deservesAnotherRound(run, verification, setup.rounds);
      if (again) host.inbox.push({ source: "gate", content: feedbackOn(verification) });
      else host.halt("unverified", verification.reason);
    },
    async onEnd(ending) {
      try {
        const verification = run.verification ?? (await lastVerdict(ending));
        const looksFinished = ending.reason === "completed" || ending.reason === "stopped";
        if (!verification || !looksFinished || !isUnproven(verification)) return verification && { verification };
        return { verification, reason: "unverified", message: verification.reason };
      } finally {
        run = newRun();
        await tracker.record().finally(tracker.reset);
      }
    },
  };
  return { extension, forChildren };
}
