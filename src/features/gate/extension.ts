// Verifies the work when the model stops, and sends the model back if the verdict is no success.
import * as z from "zod";
import type { Extension, Host } from "../../core/extension.ts";
import type { Ending } from "../../core/run/ending.ts";
import type { Call } from "../../core/tools/call.ts";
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
import type { Background } from "./background.ts";
import type { ChallengeState } from "./challenger.ts";
import { createChangeTracker } from "./change-tracker.ts";
import { planFor } from "./check-plan.ts";
import { gateCommands } from "./commands.ts";
import type { GateContext } from "./context.ts";
import { createNamedChecks } from "./named-checks.ts";
import type { GateOptions } from "./options.ts";
import { hasJustRunChecks, runAsCheckFor } from "./own-runs.ts";
import type { SendBack } from "./send-back.ts";
import type { Occasion } from "./session-verdicts.ts";
import { createStrays } from "./strays.ts";

interface RunState extends Rounds {
  plan?: CheckPlan;
  isCommand?: boolean;
  tookTurn?: boolean;
  blocked?: string;
  challenge: ChallengeState;
  /** It began while an earlier claim was being checked in the background. */
  isMeanwhile?: boolean;
  /** A failure from the background has reached the model, so it is a further round of that work. */
  wasSentBack?: boolean;
  /** Holds until the model takes another turn. */
  verification?: Verification;
}

const UNCHANGED: Verification = { verdict: "unchanged", tree: "", changed_files: [], checks: [] };
const isSuccess = ({ verdict }: Verification) => VERDICTS[verdict].success;
const loadVerdicts = () => import("./session-verdicts.ts");

/** `forChildren` hears of the calls of the session's children, whose changes are the session's too. */
export function gateExtension(host: Host, given: GateOptions): { extension: Extension; forChildren: Extension } {
  const named = createNamedChecks(host, given);
  const options: GateOptions = {
    ...given,
    get checks() {
      return named.current();
    },
  };
  const tracker = createChangeTracker(host, options);
  const newRun = (): RunState => ({ rounds: 0, told: [], challenge: { timesTold: 0 } });
  let run = newRun();
  const freshPlan = () => planFor(options, host.identity.cwd, tracker.unproven());
  const plan = () => (host.promptId ? (run.plan ??= freshPlan()) : freshPlan());
  const strays = createStrays();
  let sendBack: SendBack | undefined;
  const gate: GateContext = {
    host,
    options,
    tracker,
    named,
    plan,
    replan: () => (run.plan = undefined),
    async sendBack(...args) {
      const { createSendBack } = await import("./send-back.ts");
      sendBack ??= createSendBack(host, strays);
      return sendBack(...args);
    },
    strays,
    permitted: new Set(),
    ownRuns: new Map(),
    unfinishedRuns: new Set(),
    consent: { approvedCalls: new Set(), isPostponed: false },
  };
  let background: Background | undefined;
  options.services.runAsCheck = runAsCheckFor(gate);
  const { checks, detected } = freshPlan();
  const hasWork = () => tracker.active || tracker.unproven() !== undefined;
  const answersForWork = () => options.always || tracker.active || run.wasSentBack === true;
  /** Such a run claims nothing about the files, and leaves the checks of the earlier claim alone. */
  const onlyTalksMeanwhile = () => run.isMeanwhile === true && !tracker.wrote;

  /** Gives no verdict if the checks are left to the background, or a challenger's test has sent the model back. */
  async function verifyClaim(claim: string, canSendBack: boolean): Promise<Verification | undefined> {
    const due = await isDue();
    if (!due && !hasWork()) {
      addToLedger(host.log, claim, UNCHANGED);
      return UNCHANGED;
    }
    const { currentVerdict, knownVerdict, recordVerdict } = await loadVerdicts();
    if (options.background && plan().checks.length > 0) {
      const known = await knownVerdict(gate, { due });
      const isSettled = known && known.tree !== "" && !(known.verdict === "unchecked" && run.wasSentBack);
      if (isSettled) return recordVerdict(gate, claim, known);
      const rounds = canSendBack && answersForWork() ? { rounds: run.rounds, told: run.told } : undefined;
      await defer(claim, { due, hasJustRun: hasJustRunChecks(gate) }, rounds);
      return undefined;
    }
    const verification = await currentVerdict(gate, { due });
    if (!isChallengeDue(verification, canSendBack)) return recordVerdict(gate, claim, verification);
    const { advanceChallenge } = await import("./challenger.ts");
    const step = await advanceChallenge(gate, run.challenge, verification, canSendBack);
    if ("challenge" in step) return recordVerdict(gate, claim, { ...verification, ...step });
    host.inbox.push({ source: "challenger", content: step.feedback });
    return undefined;
  }

  /** In the background, a mere question does not have files checked that have a verdict already. */
  async function isDue(): Promise<boolean> {
    if (!options.always || !options.background || tracker.wrote) return options.always;
    const standing = await (await import("./actions.ts")).proof(gate);
    const wasStopped = tracker.unproven()?.verification?.verdict === "unchecked";
    return (standing === "stale" || standing === "unchecked") && !wasStopped;
  }

  async function defer(text: string, occasion: Occasion, rounds?: Rounds): Promise<void> {
    const { createBackground } = await import("./background.ts");
    background ??= createBackground(gate, (spent) => {
      Object.assign(run, spent, { wasSentBack: true, isMeanwhile: false });
    });
    gate.background = background;
    if (tracker.active) await tracker.begin(plan());
    await background.open({ text, occasion, rounds, plan: plan(), hasWork: tracker.active });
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
    if (run.blocked !== undefined) await background?.drop();
    else if (background?.isPending || onlyTalksMeanwhile()) return undefined;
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
  const commands = gateCommands(gate, { report: (verification) => (run.verification = verification), defer });
  const notice = detected
    ? `After you change files, the harness may run ${commandsIn(checks)}, which must pass.`
    : `When you stop, the harness runs ${commandsIn(checks)}, which must pass. You may run that too, exactly as written.`;
  const advice =
    "As you work, run only the tests that concern your change. Work is verified only by a test that fails without the change.";

  /** A job asks whether its check may run, which is no part of the run that happens to be active. */
  const isFromBackground = (call: Call) => call.hypothetical === true && background?.isPending === true;

  const forChildren: Extension = {
    name: "verify",
    async beforeRun(call) {
      if (!(await mayWrite(call))) return;
      await background?.supersede();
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
    async onPrompt({ command }) {
      run.isCommand ??= command !== undefined;
      run.isMeanwhile ??= background?.isPending;
      // A failure waits until the user's own input has been dealt with.
      background?.holdFeedback();
      await background?.settled();
      return undefined;
    },
    aroundModel(step, next) {
      run.tookTurn = true;
      run.verification = undefined;
      plan();
      tracker.forgetUnusedBaseline();
      if (background?.isPending) run.isMeanwhile = true;
      return background ? background.duringRequest(() => next(step)) : next(step);
    },
    // This seam comes before the hooks, which can write too, so the baseline is taken here.
    async judge(call) {
      if (!host.promptId || tracker.wrote || isFromBackground(call) || !(await mayWrite(call))) return undefined;
      await background?.settled();
      await tracker.prepareToWrite();
      return undefined;
    },
    async aroundAsk(question, next) {
      const answer = await next(question);
      if (question.kind === "approval" && answer.allow) gate.consent.approvedCalls.add(question.callId);
      return answer;
    },
    async beforeRun(call) {
      if (background?.isPending && (await mayWrite(call))) await background.supersede();
    },
    async beforeTool(call) {
      if (isFromBackground(call)) return undefined;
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
      if (onlyTalksMeanwhile()) return background?.sendFeedback();
      const verification = await verifyClaim(claim, true);
      run.verification = verification;
      if (!verification || isSuccess(verification)) return;
      const again = answersForWork() && deservesAnotherRound(run, verification, options.rounds);
      const feedback = again && (await gate.sendBack(verification));
      if (feedback) host.inbox.push({ source: "gate", content: feedback });
      else host.halt("unverified", verification.reason);
    },
    async onEnd(ending) {
      const brokeOff = ending.reason === "aborted" || (run.tookTurn && ending.reason !== "completed");
      if (brokeOff) background?.keepModelIdle();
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
    // Its verdict would be about files that are gone, or would send the model back to work that it no longer sees.
    beforeRewind: async () => void (await background?.stop()),
    afterRun: () => background?.afterRun(),
    close: async () => void (await background?.stop()),
  };
  return { extension, forChildren };
}
