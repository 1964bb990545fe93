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
  feedbackOn,
  type Rounds,
  VERDICTS,
} from "../../verification/index.ts";
import { createChangeTracker } from "./change-tracker.ts";
import { planFor } from "./check-plan.ts";
import { gateCommands } from "./commands.ts";
import type { GateOptions } from "./options.ts";
import type { GateContext } from "./session-verdicts.ts";

interface RunState extends Rounds {
  plan?: CheckPlan;
  isCommand?: boolean;
  tookTurn?: boolean;
  blocked?: string;
  /** Holds until the model takes another turn. */
  verification?: Verification;
}

const UNCHANGED: Verification = { verdict: "unchanged", tree: "", changed_files: [], checks: [] };
const isSuccess = ({ verdict }: Verification) => VERDICTS[verdict].success;
const loadVerdicts = () => import("./session-verdicts.ts");

/** `forChildren` hears of the calls of the session's children, whose changes are the session's too. */
export function gateExtension(host: Host, options: GateOptions): { extension: Extension; forChildren: Extension } {
  const tracker = createChangeTracker(host, options);
  const newRun = (): RunState => ({ rounds: 0, told: [] });
  let run = newRun();
  const freshPlan = () => planFor(options, host.identity.cwd, tracker.unproven());
  const plan = () => (host.promptId ? (run.plan ??= freshPlan()) : freshPlan());
  const gate: GateContext = { host, options, tracker, plan, permitted: new Set() };
  const { checks, detected } = freshPlan();
  const hasWork = () => tracker.active || tracker.unproven() !== undefined;

  async function verifyClaim(claim: string): Promise<Verification> {
    if (!options.always && !hasWork()) {
      addToLedger(host.log, claim, UNCHANGED);
      return UNCHANGED;
    }
    const { currentVerdict, recordVerdict } = await loadVerdicts();
    return recordVerdict(gate, claim, await currentVerdict(gate, { due: options.always }));
  }

  /** For a run that ended without reaching `onStop`. Checks run only if it would otherwise count as a success. */
  async function lastVerdict({ reason }: Ending): Promise<Verification | undefined> {
    const looksFinished = reason === "completed" || reason === "stopped";
    if (!run.tookTurn && (run.isCommand || reason !== "stopped")) return undefined;
    if (run.blocked === undefined && looksFinished) return verifyClaim(`(${reason})`);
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
      const verification = await verifyClaim(claim);
      run.verification = verification;
      if (isSuccess(verification)) return;
      const again = (options.always || tracker.active) && deservesAnotherRound(run, verification, options.rounds);
      if (again) host.inbox.push({ source: "gate", content: feedbackOn(verification) });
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
