// Joins the gate to a session. It follows the calls that may write, and hands the model's claims to claims.ts.
import type { Extension, Host } from "../../core/extension.ts";
import type { Call } from "../../core/tools/call.ts";
import { mayWrite } from "../../platform/shell/may-write.ts";
import { type CheckPlan, commandsIn } from "../../verification/index.ts";
import { createChangeTracker } from "./change-tracker.ts";
import { planFor } from "./check-plan.ts";
import { createClaims } from "./claims.ts";
import { gateCommands } from "./commands.ts";
import type { GateContext } from "./context.ts";
import { createNamedChecks } from "./named-checks.ts";
import type { GateOptions } from "./options.ts";
import { runAsCheckFor } from "./own-runs.ts";
import { newRun } from "./run-state.ts";
import type { SendBack } from "./send-back.ts";
import { createStrays } from "./strays.ts";
import { gateTools } from "./tools.ts";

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
  const freshPlan = () => planFor(options, host.identity.cwd, tracker.unproven());
  const plan = (): CheckPlan => (host.promptId ? (gate.run.plan ??= freshPlan()) : freshPlan());
  const strays = createStrays();
  let sendBack: SendBack | undefined;
  const gate: GateContext = {
    host,
    options,
    tracker,
    named,
    run: newRun(),
    plan,
    replan: () => (gate.run.plan = undefined),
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
  options.services.runAsCheck = runAsCheckFor(gate);
  const { checks, detected } = freshPlan();
  const tools = gateTools(gate, checks.length > 0);
  const claims = createClaims(gate);
  const { defer, onStop, onEnd } = claims;
  const commands = gateCommands(gate, { report: (verification) => (gate.run.verification = verification), defer });
  const notice = detected
    ? `After you change files, the harness may run ${commandsIn(checks)}, which must pass.`
    : `When you stop, the harness runs ${commandsIn(checks)}, which must pass. You may run that too, exactly as written.`;
  const advice =
    "As you work, run only the tests that concern your change. Work is verified only by a test that fails without the change.";

  /** A job asks whether its check may run, which is no part of the run that happens to be active. */
  const isFromBackground = (call: Call) => call.hypothetical === true && claims.background?.isPending === true;

  const forChildren: Extension = {
    name: "verify",
    async beforeRun(call) {
      if (!(await mayWrite(call))) return;
      await claims.background?.supersede();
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
      const { run } = gate;
      const { background } = claims;
      run.isCommand ??= command !== undefined;
      run.isMeanwhile ??= background?.isPending;
      // A failure waits until the user's own input has been dealt with.
      background?.holdFeedback();
      await background?.settled();
      return undefined;
    },
    aroundModel(step, next) {
      const { run } = gate;
      const { background } = claims;
      run.tookTurn = true;
      run.verification = undefined;
      run.claim = undefined;
      plan();
      tracker.forgetUnusedBaseline();
      if (background?.isPending) run.isMeanwhile = true;
      return background ? background.duringRequest(() => next(step)) : next(step);
    },
    // This seam comes before the hooks, which can write too, so the baseline is taken here.
    async judge(call) {
      if (!host.promptId || tracker.wrote || isFromBackground(call) || !(await mayWrite(call))) return undefined;
      await claims.background?.settled();
      await tracker.prepareToWrite();
      return undefined;
    },
    async aroundAsk(question, next) {
      const answer = await next(question);
      if (question.kind === "approval" && answer.allow) gate.consent.approvedCalls.add(question.callId);
      return answer;
    },
    async beforeRun(call) {
      if (claims.background?.isPending && (await mayWrite(call))) await claims.background.supersede();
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
    onStop,
    onEnd,
    // Its verdict would be about files that are gone, or would send the model back to work that it no longer sees.
    beforeRewind: async () => void (await claims.background?.stop()),
    afterRun: () => claims.background?.afterRun(),
    close: async () => void (await claims.background?.stop()),
  };
  return { extension, forChildren };
}
