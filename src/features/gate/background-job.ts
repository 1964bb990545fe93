// One try at the verdict on a claim whose run has ended. It has a signal and a change tracker of its own, so the runs
// that come and go meanwhile neither stop it nor move its base.
import { messageOf } from "../../core/errors.ts";
import type { Host } from "../../core/extension.ts";
import { unlessAborted } from "../../core/util/abort.ts";
import type { CheckPlan, Rounds } from "../../verification/index.ts";
import type { Judgement } from "./challenger.ts";
import { createChangeTracker } from "./change-tracker.ts";
import { readCheckChoice, storeCheckChoice } from "./check-choice.ts";
import { whyChecksCannotRun } from "./check-plan.ts";
import type { GateContext } from "./context.ts";
import type { ChallengeState } from "./run-state.ts";
import { currentVerdict, factsOf, type Occasion, verdictWithoutChecks } from "./session-verdicts.ts";

/** A claim that awaits its verdict. */
export interface OpenClaim {
  text: string;
  plan: CheckPlan;
  occasion: Occasion;
  /** Whether its run may have changed files. What the checks change then belongs to that turn too. */
  hasWork: boolean;
  /** What the work has spent so far. Absent if a failure is not to go back to the model. */
  rounds?: Rounds;
  /** Set if the work is to be challenged, or has been. */
  challenge?: ChallengeState;
}

export interface JobListener {
  onAsking(isAsking: boolean): void;
  /** Something is about to put files back. It waits until this has stopped the job. */
  stop(): Promise<unknown>;
  /** The files have been written, and the claim may still be open. */
  resume(): void;
}

const AUTO = "After each change";
const MANUAL = "Only on /verify";

export function jobContext(session: GateContext, { plan }: OpenClaim, signal: AbortSignal): GateContext {
  const host: Host = Object.create(session.host, { signal: { value: signal } });
  const tracker = createChangeTracker(host, session.options);
  return { ...session, host, tracker, plan: () => plan, inBackground: true };
}

/** Throws if the job's signal fires. It brings `challenge` up to date, which is the job's own copy of the claim's. */
export async function measureClaim(
  job: GateContext,
  claim: OpenClaim,
  challenge: ChallengeState | undefined,
  listener: JobListener,
): Promise<Judgement> {
  const { host, options } = job;
  try {
    const refusal = await unlessAborted(whyNotPermitted(job, claim, listener), host.signal);
    if (refusal) return { verification: await verdictWithoutChecks(job, refusal) };
    await waitForOwnRuns(job);
    const end = await options.services.checkpoints?.beginChecks(listener, claim.hasWork);
    try {
      return await runChecks(job, claim, challenge);
    } finally {
      await end?.();
    }
  } catch (error) {
    host.signal.throwIfAborted();
    return { verification: await verdictWithoutChecks(job, `The checks could not run. ${messageOf(error)}`) };
  }
}

async function runChecks(job: GateContext, claim: OpenClaim, challenge?: ChallengeState): Promise<Judgement> {
  if (claim.hasWork) await job.tracker.prepareToWrite();
  const before = await factsOf(job);
  const measure = () => currentVerdict(job, { ...claim.occasion, due: true, isPermitted: true });
  const canSendBack = () => claim.rounds !== undefined;
  try {
    const verification = await measure();
    if (!challenge) return { verification };
    const { withChallenge } = await import("./challenger.ts");
    const challenged = await factsOf(job);
    const judgement = await withChallenge(job, challenge, verification, canSendBack);
    if ("feedback" in judgement || (await factsOf(job)).tree === challenged.tree) return judgement;
    // A file was saved while the challenger worked, so the verdict is about files that are no longer there.
    return await withChallenge(job, challenge, await measure(), canSendBack);
  } finally {
    job.strays.note(before.changed_files, (await factsOf(job)).changed_files);
  }
}

/** Two runs of a suite in one checkout can spoil each other. */
async function waitForOwnRuns({ host, unfinishedRuns }: GateContext): Promise<void> {
  if (unfinishedRuns.size === 0) return;
  const text = "The checks wait for the run that was sent to the background. /bashes can stop it.";
  host.emit({ type: "notice", level: "info", text });
  await unlessAborted(Promise.allSettled(unfinishedRuns), host.signal);
}

/** The user is asked about a detected check only if its command could not run without a question. */
async function whyNotPermitted(job: GateContext, { plan, occasion }: OpenClaim, listener: JobListener) {
  const { host, options, consent } = job;
  const { asked = false } = occasion;
  const command = plan.checks[0]?.command;
  if (command !== undefined && plan.detected && !asked && !readCheckChoice(options.state)) {
    const { decision } = await host.judge("Bash", { command });
    if (decision === "open" && wasApproved(job, command)) return undefined;
    if (decision === "open" || decision === "ask") {
      const choice = consent.isPostponed ? undefined : await askWhenToRun(host, command, listener);
      consent.isPostponed = !choice;
      if (!choice) return `\`${command}\` has not been allowed. /verify runs it, and "/checks auto" after each change.`;
      storeCheckChoice(options.state, choice);
    }
  }
  return whyChecksCannotRun(plan, host, options, asked);
}

const wasApproved = ({ ownRuns, consent }: GateContext, command: string): boolean =>
  [...ownRuns].some(([callId, ran]) => ran === command && consent.approvedCalls.has(callId));

async function askWhenToRun(host: Host, command: string, listener: JobListener) {
  const question = `This project's check is \`${command}\`. When should it run?`;
  const options = [{ label: AUTO, description: "a failure sends the model back to work" }, { label: MANUAL }];
  host.signal.throwIfAborted();
  listener.onAsking(true);
  const asking = { kind: "choice" as const, choices: [{ question, options }], background: true as const };
  const { allow, answers } = await host.ask(asking, host.signal);
  host.signal.throwIfAborted();
  listener.onAsking(false);
  const answer = allow ? answers?.[question] : undefined;
  if (answer === AUTO) return "auto";
  return answer === MANUAL ? "manual" : undefined;
}
