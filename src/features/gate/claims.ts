// What becomes of the model's claim that it is done: a verdict, another round, or checks in the background.
import type { Extension } from "../../core/extension.ts";
import type { Ending } from "../../core/run/ending.ts";
import type { Verification } from "../../core/verification.ts";
import { addToLedger, deservesAnotherRound, VERDICTS } from "../../verification/index.ts";
import type { Background } from "./background.ts";
import type { OpenClaim } from "./background-job.ts";
import type { GateContext } from "./context.ts";
import { hasJustRunChecks } from "./own-runs.ts";
import { newRun } from "./run-state.ts";
import type { Occasion } from "./session-verdicts.ts";

const UNCHANGED: Verification = { verdict: "unchanged", tree: "", changed_files: [], checks: [] };
const isSuccess = ({ verdict }: Verification) => VERDICTS[verdict].success;
const loadVerdicts = () => import("./session-verdicts.ts");
const looksFinished = (reason: Ending["reason"]) => reason === "completed" || reason === "stopped";

export function createClaims(gate: GateContext) {
  const { host, options, tracker, plan } = gate;
  let background: Background | undefined;
  /** Where checks are left to the background, a person waits for the prompt, and no check changes a file meanwhile. */
  const withFewScans = <Result>(seam: "onStop" | "onEnd", work: () => Promise<Result>) =>
    options.background ? tracker.withOneScan(work, seam === "onEnd") : work();
  const hasWork = () => tracker.active || tracker.unproven() !== undefined;
  const answersForWork = () => options.always || tracker.active || gate.run.wasSentBack === true;
  /** Such a run claims nothing about the files, and leaves the checks of the earlier claim alone. */
  const onlyTalksMeanwhile = () => gate.run.isMeanwhile === true && !tracker.wrote;

  /** Gives no verdict if the checks are left to the background, or a challenger's test has sent the model back. */
  async function verifyClaim(claim: string, canSendBack: boolean): Promise<Verification | undefined> {
    const due = await isDue();
    if (!due && !hasWork()) {
      addToLedger(host.log, claim, UNCHANGED);
      return UNCHANGED;
    }
    const { currentVerdict, knownVerdict, recordVerdict } = await loadVerdicts();
    const isChallenged = gate.run.challenge.open || (options.challenge && canSendBack && tracker.active);
    const challenge = isChallenged ? gate.run.challenge : undefined;
    if (options.background && plan().checks.length > 0) {
      const known = await knownVerdict(gate, { due });
      const isSettled = known && known.tree !== "" && !(known.verdict === "unchecked" && gate.run.wasSentBack);
      if (isSettled) return recordVerdict(gate, claim, known);
      const rounds = canSendBack && answersForWork() ? { rounds: gate.run.rounds, told: gate.run.told } : undefined;
      await defer(claim, { due, hasJustRun: hasJustRunChecks(gate) }, { rounds, challenge });
      return undefined;
    }
    const verification = await currentVerdict(gate, { due });
    if (!challenge) return recordVerdict(gate, claim, verification);
    const { withChallenge } = await import("./challenger.ts");
    const judgement = await withChallenge(gate, challenge, verification, () => canSendBack);
    if ("verification" in judgement) return recordVerdict(gate, claim, judgement.verification);
    host.inbox.push({ source: "challenger", content: judgement.feedback });
    return undefined;
  }

  /** In the background, a mere question does not have files checked that have a verdict already. */
  async function isDue(): Promise<boolean> {
    if (!options.always || !options.background || tracker.wrote) return options.always;
    const standing = await (await import("./actions.ts")).proof(gate);
    const wasStopped = tracker.unproven()?.verification?.verdict === "unchecked";
    return (standing === "stale" || standing === "unchecked") && !wasStopped;
  }

  async function defer(
    text: string,
    occasion: Occasion,
    progress?: Pick<OpenClaim, "rounds" | "challenge">,
  ): Promise<void> {
    const { createBackground } = await import("./background.ts");
    background ??= createBackground(gate, (spent) => {
      Object.assign(gate.run, spent, { wasSentBack: true, isMeanwhile: false });
    });
    gate.background = background;
    if (tracker.active) await tracker.begin(plan());
    await background.open({ text, occasion, ...progress, plan: plan(), hasWork: tracker.active });
  }

  /** For a run that `onStop` left without a verdict. Checks run only if it would otherwise count as a success. */
  async function lastVerdict({ reason }: Ending): Promise<Verification | undefined> {
    const { run } = gate;
    if (run.claim !== undefined) return verifyClaim(run.claim, reason === "completed");
    if (!run.tookTurn && (run.isCommand || reason !== "stopped")) return undefined;
    if (run.blocked !== undefined) await background?.drop();
    else if (background?.isPending || onlyTalksMeanwhile()) return undefined;
    if (run.blocked === undefined && looksFinished(reason)) return verifyClaim(`(${reason})`, false);
    if (run.blocked === undefined && !hasWork() && !options.always) return UNCHANGED;
    const { recordVerdict, factsOf, verdictWithoutChecks } = await loadVerdicts();
    if (run.blocked === undefined) return verdictWithoutChecks(gate, `The run ended before its checks (${reason}).`);
    const last = tracker.unproven()?.verification;
    const facts = await factsOf(gate);
    const evidence = last?.tree === facts.tree ? last.checks : [];
    return recordVerdict(gate, run.blocked, { verdict: "blocked", ...facts, checks: evidence, reason: run.blocked });
  }

  async function onStop(claim: string): Promise<void> {
    const { run } = gate;
    if (onlyTalksMeanwhile()) return background?.sendFeedback();
    // Only an earlier verdict can send the model back without a check. Any other claim waits for the end of the run,
    // and shares the scan that logs what the run leaves.
    if (options.background && (tracker.wrote || !tracker.unproven()?.verification)) {
      run.claim = claim;
      return;
    }
    const verification = await withFewScans("onStop", () => verifyClaim(claim, true));
    run.verification = verification;
    if (!verification || isSuccess(verification)) return;
    const again = answersForWork() && deservesAnotherRound(run, verification, options.rounds);
    const feedback = again && (await gate.sendBack(verification));
    if (feedback) host.inbox.push({ source: "gate", content: feedback });
    else host.halt("unverified", verification.reason);
  }

  const onEnd: Extension["onEnd"] = (ending) =>
    withFewScans("onEnd", async () => {
      const brokeOff = ending.reason === "aborted" || (gate.run.tookTurn && ending.reason !== "completed");
      if (brokeOff) background?.keepModelIdle();
      try {
        const verification = gate.run.verification ?? (await lastVerdict(ending));
        // The user may have interrupted the scan.
        if (host.signal.aborted) background?.keepModelIdle();
        if (!verification) return undefined;
        if (!looksFinished(ending.reason) || isSuccess(verification)) return { verification };
        return { verification, reason: "unverified" as const, message: verification.reason };
      } finally {
        gate.run = newRun();
        await tracker.record().finally(tracker.reset);
      }
    });

  return {
    defer,
    onStop,
    onEnd,
    /** Set once checks have gone to the background. */
    get background() {
      return background;
    },
  };
}
