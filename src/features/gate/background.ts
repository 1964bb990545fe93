// Decides when a claim's checks start, stop and are recorded, while the conversation goes on.
//
// At most one claim is open, and at most one job works on it. The job starts when the claim's run has ended. A call that
// may write drops the claim, and its own run then makes a new one.
import { messageOf } from "../../core/errors.ts";
import { emitWarning } from "../../core/extension.ts";
import { unlessAborted } from "../../core/util/abort.ts";
import type { Verification } from "../../core/verification.ts";
import { filesRestored } from "../../platform/checkpoints/topics.ts";
import { deservesAnotherRound, feedbackOn, keepUnjudged, VERDICTS } from "../../verification/index.ts";
import { jobContext, measureClaim, type OpenClaim } from "./background-job.ts";
import type { Judgement } from "./challenger.ts";
import type { GateContext } from "./context.ts";
import type { Progress } from "./run-state.ts";
import { factsOf, recordVerdict, verdictWithoutChecks } from "./session-verdicts.ts";
import { backgroundChecks } from "./topics.ts";
import { createWaitingFailure, mentionFailure } from "./waiting-failure.ts";

export type Background = ReturnType<typeof createBackground>;

interface Job {
  claim: OpenClaim;
  stop: AbortController;
  done: Promise<void>;
  isAsking?: boolean;
}

const STOPPED = "The checks were stopped. /verify runs them.";

/** `onSentBack` is called as a failure reaches the model, with what the work has spent so far. */
export function createBackground(gate: GateContext, onSentBack: (progress: Progress) => void) {
  const { host, options, tracker } = gate;
  let claim: OpenClaim | undefined;
  /** The length of the log when the latest claim was made. */
  let claimedAt = 0;
  let job: Job | undefined;
  const failure = createWaitingFailure(host, onSentBack);
  /** Each removes a note that makes unjudged work follow its files. */
  const unjudged: (() => void)[] = [];
  /** The names of the pauses that last until each is ended by name, or the claim is dropped. */
  const pauses = new Set<string>();
  let isInRequest = false;
  let recording: Promise<unknown> | undefined;
  let onQuiet = () => {};

  const announce = (running: boolean, final?: Verification) => host.emit(backgroundChecks.note({ running, final }));

  function start(): boolean {
    if (!claim || job || pauses.size > 0) return false;
    const stop = new AbortController();
    const done = work(claim, stop.signal)
      .catch((error) => {
        if (stop.signal.aborted) return undefined;
        claim = undefined;
        emitWarning(host, `The checks gave no verdict. ${messageOf(error)}`);
        return undefined;
      })
      .then((final) => {
        job = undefined;
        announce(false, final);
        if (!host.promptId) failure.send();
      });
    job = { claim, stop, done };
    return true;
  }

  const startIfIdle = () => !host.promptId && start();

  /** Returns the verdict, unless it goes back to the model. */
  async function work(open: OpenClaim, signal: AbortSignal): Promise<Verification | undefined> {
    const own = jobContext(gate, open, signal);
    const onAsking = (isAsking: boolean) => {
      if (job) job.isAsking = isAsking;
      announce(!isAsking);
    };
    // A job that is ended half-way must leave the challenge as it was.
    const challenge = open.challenge && { ...open.challenge };
    let judgement: Judgement;
    announce(true);
    try {
      const measured = await measureClaim(own, open, challenge, { onAsking, stop: endJob, resume: startIfIdle });
      while (!isQuiet()) await unlessAborted(new Promise<void>((resolve) => (onQuiet = resolve)), signal);
      signal.throwIfAborted();
      judgement = await exclusively(() => closeClaim(own, open, measured));
    } catch (error) {
      // A run that has begun to write will log the tree that it leaves itself.
      if (tracker.untouched) await exclusively(own.tracker.record);
      throw error;
    }
    announce(false);
    const content = signal.aborted ? undefined : await feedbackFor(open, judgement, signal);
    const { rounds } = open;
    const verification = "verification" in judgement ? judgement.verification : undefined;
    if (content && rounds && !signal.aborted) {
      failure.keep(verification ? "gate" : "challenger", content, { ...rounds, ...(challenge && { challenge }) });
      return undefined;
    }
    if (content && !signal.aborted) mentionFailure(host, content);
    return verification;
  }

  /** Work that fails a challenger's test stays without a verdict, until the model has answered that. */
  async function closeClaim(own: GateContext, { text }: OpenClaim, judgement: Judgement): Promise<Judgement> {
    claim = undefined;
    if ("feedback" in judgement) return own.tracker.record().then(() => judgement);
    const verification = await recordVerdict(own, text, judgement.verification);
    for (const forget of unjudged.splice(0)) forget();
    await own.tracker.record();
    return { verification };
  }

  /**
   * Whether a verdict can be logged now. A proof ends the work, and evidence about later work is sought only in the
   * entries after it. So it must not come between a call and the write that the call makes.
   */
  const isQuiet = () => tracker.untouched && (!host.promptId || isInRequest);

  /** A run waits for `write`, by `settled`, before it does anything that may change files. */
  function exclusively<Result>(write: () => Promise<Result>): Promise<Result> {
    const result = write();
    recording = result.catch(() => {});
    return result;
  }

  /** What the model is to hear, if anything. */
  async function feedbackFor({ rounds }: OpenClaim, judgement: Judgement, signal: AbortSignal) {
    if ("feedback" in judgement) return judgement.feedback;
    const { verification } = judgement;
    if (VERDICTS[verification.verdict].success) return undefined;
    if (!rounds) return feedbackOn(verification);
    return deservesAnotherRound(rounds, verification, options.rounds) ? gate.sendBack(verification, signal) : undefined;
  }

  /** Ends the job and its processes, and leaves the claim open. Returns whether there was a job. */
  async function endJob(): Promise<boolean> {
    const running = job;
    running?.stop.abort();
    await running?.done;
    return running !== undefined;
  }

  /** Returns the claim that was open. */
  async function drop(): Promise<OpenClaim | undefined> {
    const dropped = claim;
    claim = undefined;
    pauses.clear();
    failure.discard();
    await endJob();
    return dropped;
  }

  /** Whether the claim was about files that have since been put back. */
  const isUndone = () => host.log.entries.slice(claimedAt).some((entry) => filesRestored.read(entry));

  return {
    drop,
    holdFeedback: failure.hold,
    sendFeedback: failure.send,
    /** A job that has its verdict runs no check any more. To end it would lose a failure that is yet to go back. */
    async pause(name?: string): Promise<boolean> {
      if (claim && name) pauses.add(name);
      if (claim) return (await endJob()) || pauses.size > 0;
      await recording;
      return false;
    },
    settled: () => recording,
    /** Whether a claim has yet to get its verdict, or that verdict has yet to be acted on. */
    get isPending() {
      return Boolean(claim ?? job) || failure.exists;
    },
    get isChecking() {
      return Boolean(claim && job && !job.isAsking);
    },
    get awaitsPermission() {
      return job?.isAsking === true;
    },
    /** Its checks start when the run has ended. */
    async open(next: OpenClaim): Promise<void> {
      const earlier = await drop();
      if (next.hasWork) unjudged.push(...(await followFiles(gate)));
      // /verify must not give a verdict without the challenge that the work still has to meet.
      claim =
        next.occasion.asked && earlier?.challenge ? { ...earlier, plan: next.plan, occasion: next.occasion } : next;
      claimedAt = host.log.entries.length;
    },
    /** Before a call that may write. */
    async supersede(): Promise<void> {
      const wasChecking = this.isChecking;
      await drop();
      if (wasChecking)
        host.emit({ type: "notice", level: "info", text: "The checks are stopped, as files may change." });
    },
    /** At the user's wish, or as the session closes. The ledger says that the claim went unchecked. */
    async stop(): Promise<boolean> {
      const dropped = await drop();
      if (dropped && tracker.untouched) {
        const own = jobContext(gate, dropped, host.lifetime);
        await exclusively(async () => recordVerdict(own, dropped.text, await verdictWithoutChecks(own, STOPPED)));
      }
      return dropped !== undefined;
    },
    resume(name?: string): boolean {
      if (name) pauses.delete(name);
      else pauses.clear();
      return startIfIdle();
    },
    /** The checks, or the permission to run them, have changed. */
    async restart(): Promise<boolean> {
      claim &&= { ...claim, plan: gate.plan() };
      failure.discard();
      await endJob();
      return startIfIdle();
    },
    /** The user interrupted a run, or it broke off. The checks go on, and a failure no longer sets the model to work. */
    keepModelIdle(): void {
      const open = claim ?? job?.claim;
      if (open) open.rounds = undefined;
      const feedback = failure.discard();
      if (feedback) mentionFailure(host, feedback);
    },
    async duringRequest<Reply>(request: () => Promise<Reply>): Promise<Reply> {
      // Text that is typed during /undo joins its run, and so comes before `afterRun`.
      if (this.isPending && isUndone()) await drop();
      isInRequest = true;
      onQuiet();
      try {
        return await request();
      } finally {
        isInRequest = false;
        await recording;
      }
    },
    afterRun(): void {
      if (!this.isPending) return;
      if (isUndone()) return void drop();
      onQuiet();
      start();
      failure.send();
    },
  };
}

/** If the session ends before the verdict, a weakened test must not become the original of the next session. */
async function followFiles(gate: GateContext): Promise<(() => void)[]> {
  const { tree, changed_files } = await factsOf(gate);
  const baseline = await gate.tracker.latestBaseline();
  if ("problem" in baseline || changed_files.length === 0) return [];
  return [await keepUnjudged({ state: gate.options.state, trees: baseline.trees }, baseline.base, tree, changed_files)];
}
