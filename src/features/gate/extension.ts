// Verifies the work when the model stops, and sends the model back if the verdict is no success.
import * as z from "zod";
import type { Extension, Host } from "../../core/extension.ts";
import type { Ending } from "../../core/run/ending.ts";
import { defineTool } from "../../core/tools/tool.ts";
import type { Verification } from "../../core/verification.ts";
import { mayWrite } from "../../platform/shell/may-write.ts";
import {
  addToLedger,
  type CheckPlan,
  commandsIn,
  deservesAnotherRound,
  type Rounds,
  VERDICTS,
} from "../../verification/index.ts";
import type { ChallengeState } from "./challenger.ts";
import { createChangeTracker } from "./change-tracker.ts";
import { planFor } from "./check-plan.ts";
import { gateCommands } from "./commands.ts";
import type { GateContext } from "./context.ts";
import type { GateOptions } from "./options.ts";
import { runAsCheckFor } from "./own-runs.ts";
import { createSendBack } from "./send-back.ts";

interface RunState extends Rounds {
  plan?: CheckPlan;
  isCommand?: boolean;
  tookTurn?: boolean;
  blocked?: string;
  challenge: ChallengeState;
  /** Holds until the model takes another turn. */
  verification?: Verification;
}

const UNCHANGED: Verification = { verdict: "unchanged", tree: "", changed_files: [], checks: [] };
const isSuccess = ({ verdict }: Verification) => VERDICTS[verdict].success;
const loadVerdicts = () => import("./session-verdicts.ts");

/** `forChildren` hears of the calls of the session's children, whose changes are the session's too. */
export function gateExtension(host: Host, options: GateOptions): { extension: Extension; forChildren: Extension } {
  const tracker = createChangeTracker(host, options);
  const newRun = (): RunState => ({ rounds: 0, told: [], challenge: { timesTold: 0 } });
  let run = newRun();
  const freshPlan = () => planFor(options, host.identity.cwd, tracker.unproven());
  const plan = () => (host.promptId ? (run.plan ??= freshPlan()) : freshPlan());
  const gate: GateContext = { host, options, tracker, plan, permitted: new Set(), ownRuns: new Map() };
  const sendBack = createSendBack(host);
  options.services.runAsCheck = runAsCheckFor(gate);
  const { checks, detected } = freshPlan();
  const hasWork = () => tracker.active || tracker.unproven() !== undefined;

  /** Gives no verdict if a challenger's test has sent the model back instead. */
  async function verifyClaim(claim: string, canSendBack: boolean): Promise<Verification | undefined> {
    if (!options.always && !hasWork()) {
      addToLedger(host.log, claim, UNCHANGED);
      return UNCHANGED;
    }
    const { currentVerdict, recordVerdict } = await loadVerdicts();
    const verification = await currentVerdict(gate, { due: options.always });
    if (!isChallengeDue(verification, canSendBack)) return recordVerdict(gate, claim, verification);
    const { advanceChallenge } = await import("./challenger.ts");
    const step = await advanceChallenge(gate, run.challenge, verification, canSendBack);
    if ("challenge" in step) return recordVerdict(gate, claim, { ...verification, ...step });
    host.inbox.push({ source: "challenger", content: step.feedback });
    return undefined;
  }

  /** A challenge begins on proven work. One that found a failing test is part of every later verdict whose checks pass. */
  function isChallengeDue({ verdict, changed_files }: Verification, canSendBack: boolean): boolean {
    const { proven, acceptable } = VERDICTS[verdict];
    if (run.challenge.open) return proven || acceptable;
    return options.challenge && canSendBack && proven && tracker.active && changed_files.length > 0;
  }

  /** For a run that ended without reaching `onStop`. Checks run only if it would otherwise count as a success. */
  async function lastVerdict({ reason }: Ending): Promise<Verification | undefined> {
    const looksFinished = reason === "completed" || reason === "stopped";
    if (!run.tookTurn && (run.isCommand || reason !== "stopped")) return undefined;
    if (run.blocked === undefined && looksFinished) return verifyClaim(`(${reason})`, false);
    if (run.blocked === undefined && !hasWork() && !options.always) return UNCHANGED;
    const { recordVerdict, factsOf, verdictWithoutChecks } = await loadVerdicts();
    if (run.blocked === undefined) return verdictWithoutChecks(gate, `The run ended before its checks (${reason}).`);
    const last = tracker.unproven()?.verification;
    const facts = await factsOf(gate);
    const evidence = last?.tree === facts.tree ? last.checks : [];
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
  const disputeTest = defineTool({
    name: "DisputeTest",
    description: "Say why a challenger's test is not true to the task. The reviewer reads the test and your reason.",
    schema: z.object({ reason: z.string().min(1) }),
    effect: "session",
    neverWrites: true,
    servesHarness: true,
    run({ reason }) {
      if (!run.challenge.open) throw new Error("No challenger's test is open.");
      run.challenge.dispute = reason;
      return "Recorded. Leave the test out of the work, and finish.";
    },
  });
  const tools = options.challenge ? [reportBlocked, disputeTest] : [reportBlocked];
  const commands = gateCommands(gate, (verification) => (run.verification = verification));
  const notice = detected
    ? `After you change files, the harness may run ${commandsIn(checks)}, which must pass.`
    : `When you stop, the harness runs ${commandsIn(checks)}, which must pass. You may run that too, exactly as written.`;
  const advice =
    "As you work, run only the tests that concern your change. Work is verified only by a test that fails without the change.";

  const forChildren: Extension = {
    name: "verify",
    async beforeRun(call) {
      if (!(await mayWrite(call))) return;
      await tracker.prepareToWrite();
      await tracker.begin(plan());
      tracker.noteChildWrite();
      await tracker.noteChildCall(call, Date.now());
    },
    async afterTool(call, { durationMs }) {
      if (await mayWrite(call)) await tracker.noteChildCall(call, Date.now() - durationMs);
      return undefined;
    },
  };
  const extension: Extension = {
    name: "verify",
    system: () => (checks.length > 0 ? `${notice} ${advice}` : undefined),
    tools: () => tools,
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
    // This seam comes before the hooks, which can write too, so the baseline is taken here.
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
      const verification = await verifyClaim(claim, true);
      run.verification = verification;
      if (!verification || isSuccess(verification)) return;
      const again = (options.always || tracker.active) && deservesAnotherRound(run, verification, options.rounds);
      const feedback = again && (await sendBack(verification));
      if (feedback) host.inbox.push({ source: "gate", content: feedback });
      else host.halt("unverified", verification.reason);
    },
    async onEnd(ending) {
      try {
        const verification = run.verification ?? (await lastVerdict(ending));
        const looksFinished = ending.reason === "completed" || ending.reason === "stopped";
        if (!verification || !looksFinished || isSuccess(verification)) return verification && { verification };
        return { verification, reason: "unverified", message: verification.reason };
      } finally {
        run = newRun();
        await tracker.record().finally(tracker.reset);
      }
    },
  };
  return { extension, forChildren };
}
