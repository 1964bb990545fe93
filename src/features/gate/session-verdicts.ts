// A session's verdicts: what it has changed, what the checks say of that, and the record of both.
import { messageOf } from "../../core/errors.ts";
import type { Host } from "../../core/extension.ts";
import { oneLine } from "../../core/util/text.ts";
import type { CheckResult, Verification } from "../../core/verification.ts";
import type { Trees } from "../../platform/git/trees/index.ts";
import { without } from "../../platform/globs.ts";
import { ignoreFor } from "../../verification/checks/measure.ts";
import { passed, type Runner, runCheck } from "../../verification/checks/run-check.ts";
import { ignoredEdits } from "../../verification/ignored-files/edits.ts";
import { failureOf } from "../../verification/messages.ts";
import type { ChangeTracker } from "./change-tracker.ts";
import { obstacleTo, type Plan } from "./check-plan.ts";
import { checkEnded, checkStarted, claimJudged, ledgerOf, MAX_CLAIM_CHARS } from "./ledger.ts";
import type { GateSetup } from "./options.ts";

export interface GateContext {
  host: Host;
  setup: GateSetup;
  tracker: ChangeTracker;
  plan(): Plan;
  /** The runs whose detected command was permitted, so that no later round asks again. */
  permitted: Set<string>;
}

/** Runs the checks if they are due. `asked` means that the user typed /verify. */
export async function check(
  gate: GateContext,
  { due, asked = false }: { due: boolean; asked?: boolean },
): Promise<Verification> {
  const { host, setup, tracker } = gate;
  const plan = gate.plan();
  const hasWork = tracker.active || tracker.unproven() !== undefined;
  const baseline = await tracker.latestBaseline();
  if ("problem" in baseline) return checkBlind(gate, baseline.problem, asked);

  if (!due || plan.checks.length === 0 || tracker.unproven()?.verification) {
    const facts = await factsOf(gate);
    const standing = standingVerdict(gate, facts);
    const isIdle = !due && !tracker.wrote;
    if (standing && (isIdle || (standing.verdict === "tests_changed" && isSettled(gate, standing) && !asked)))
      return standing;
    if (facts.changed_files.length === 0 && !due && !standing) return { verdict: "unchanged", ...facts };
    // Someone who only asked a question is not asked again about checks that they have let pass.
    if (isIdle && host.attended && !tracker.active)
      return unchecked(facts, "Earlier changes are not checked. /verify does it.");
  }
  await tracker.begin(plan);
  const obstacle = await obstacleOnce(gate, asked);
  if (obstacle) return unmeasured(gate, obstacle);

  const { verify } = await import("../../verification/verify.ts");
  const { trees, base, since } = baseline;
  const { state, ignore, testFiles, allowTestChanges } = setup;
  return verify({
    ...runnerOf(gate),
    processes: setup.processes,
    confined: setup.confined(),
    trees,
    state,
    ignore,
    testFiles,
    allowTestChanges,
    since,
    checks: plan.checks,
    base: hasWork ? base : undefined,
    earlier: ledgerOf(host.log.entries).map((row) => row.verification),
    compareFailures: plan.detected,
    ...(hasWork && (await editsSinceProof(host, trees))),
  });
}

/** The verdict when no check is run. A failure on these very files still stands. */
export async function unmeasured(gate: GateContext, reason: string): Promise<Verification> {
  const facts = await factsOf(gate);
  const isUnchanged = facts.tree !== "" && facts.changed_files.length === 0;
  return standingVerdict(gate, facts) ?? (isUnchanged ? { verdict: "unchanged", ...facts } : unchecked(facts, reason));
}

export async function factsOf(gate: GateContext): Promise<Omit<Verification, "verdict">> {
  const baseline = await gate.tracker.latestBaseline();
  if ("problem" in baseline) return { tree: "", changed_files: [], checks: [] };
  const { trees, base, start } = baseline;
  const ignore = ignoreOf(gate, trees);
  const tree = await without(trees, gate.tracker.active ? await trees.snapshot() : start, ignore);
  const changes = await trees.changes(await without(trees, base, ignore), tree);
  return { tree, changed_files: changes.map(({ path }) => path), checks: [], ...(ignore.length > 0 && { ignore }) };
}

/** Signs a `verified` result, and enters the claim in the ledger. */
export async function recordVerdict(
  { host, setup, tracker }: GateContext,
  claim: string,
  result: Verification,
): Promise<Verification> {
  const verification = { ...result };
  if (result.verdict === "verified" && setup.state.durable) {
    try {
      const { attest } = await import("../../verification/attestation/store.ts");
      const trees = await tracker.trees();
      verification.attestation = (await attest(result, setup.state, trees.root, trees)).path;
    } catch (error) {
      host.emit({ type: "notice", level: "warning", text: `The result could not be signed: ${messageOf(error)}` });
    }
  }
  host.log.append(claimJudged.note({ claim: oneLine(claim, MAX_CLAIM_CHARS), verification }));
  return verification;
}

function editsSinceProof({ log: { entries }, identity }: Host, trees: Trees) {
  const proof = entries.findLastIndex((entry) => claimJudged.read(entry)?.verification.verdict === "verified");
  return ignoredEdits(entries.slice(proof + 1), trees, identity.cwd);
}

const ignoreOf = ({ host, setup, plan }: GateContext, trees: Trees) =>
  ignoreFor(trees.root, host.identity.cwd, plan().checks, setup.ignore);

const unchecked = (facts: Omit<Verification, "verdict">, reason: string): Verification => ({
  verdict: "unchecked",
  ...facts,
  reason,
});

function standingVerdict(
  { tracker, setup }: GateContext,
  { tree }: Pick<Verification, "tree">,
): Verification | undefined {
  const last = tracker.unproven()?.verification;
  const stands = last?.verdict === "failed" || (last?.verdict === "tests_changed" && !setup.allowTestChanges);
  return stands && last.tree === tree && setup.checks !== false ? last : undefined;
}

/** Whether a verdict came from the checks that apply now, and nothing was done since. */
function isSettled({ host, plan }: GateContext, { checks }: Verification): boolean {
  const { entries } = host.log;
  const since = entries.slice(entries.findLastIndex((entry) => claimJudged.read(entry)));
  const commands = (list: readonly { command: string }[]) => list.map(({ command }) => command).join("\0");
  return (
    commands(checks) === commands(plan().checks) && !since.some(({ type }) => type === "intent" || type === "terminal")
  );
}

async function obstacleOnce(
  { host, setup, plan, permitted }: GateContext,
  asked: boolean,
): Promise<string | undefined> {
  const key = `${host.promptId} ${plan().checks[0]?.command}`;
  const obstacle = permitted.has(key) ? undefined : await obstacleTo(plan(), host, setup, asked);
  if (!obstacle) permitted.add(key);
  return obstacle;
}

/** With no fingerprint a failure is still a failure, but a pass is bound to nothing. */
async function checkBlind(gate: GateContext, problem: string, asked: boolean): Promise<Verification> {
  const { tracker, plan, setup } = gate;
  if (tracker.unproven() && setup.checks !== false) throw new Error(`Unproven work cannot be judged: ${problem}`);
  const checks: CheckResult[] = [];
  const due = (await obstacleOnce(gate, asked)) ? [] : plan().checks;
  for (const one of due) checks.push(await runCheck(runnerOf(gate), one, "work"));
  const facts = { tree: "", changed_files: [], checks };
  const failures = checks.filter((result) => !passed(result));
  if (failures.length > 0) return { verdict: "failed", ...facts, reason: failures.map(failureOf).join(" ") };
  return unchecked(facts, `The files could not be fingerprinted, so nothing is proven. ${problem}`);
}

function runnerOf({ host, setup }: GateContext): Runner {
  return {
    processes: setup.confined(),
    cwd: host.identity.cwd,
    signal: host.signal,
    onCheck: ({ command, name }, purpose, result) =>
      host.emit(result ? checkEnded.note({ ...result, purpose }) : checkStarted.note({ command, name, purpose })),
  };
}
